"""RSpec's `json` formatter."""

import re
from collections import Counter
from collections.abc import Iterable

from checks.parsers.frames import frames
from checks.parsers.namesakes import Namesakes
from checks.parsers.node import Node
from checks.parsers.results import Results


def recognises(record: Node) -> bool:
    return record["examples"][0].has("full_description") or record["summary"].has("example_count")


def parse(records: Iterable[Node], results: Results) -> bool:
    complete = [_report(report, results) for report in records]
    return all(complete)


def _get_discriminators(report: Node) -> dict[int, str]:
    """By index in the report, which may be in random order. An id such as `a_spec.rb[1:2]` gives definition order."""
    examples = []
    for index, example in enumerate(report["examples"]):
        position = [int(number) for number in re.findall(r"\d{1,9}", example["id"].text.rpartition("[")[2])]
        key = example["file_path"].text, example["full_description"].text
        examples.append((position, index, key, example["status"].text == "failed"))
    examples.sort()
    namesakes = Namesakes((key, failed) for _, _, key, failed in examples)
    return {index: namesakes.pop_discriminator(key) for _, index, key, failed in examples if failed}


def _report(report: Node, results: Results) -> bool:
    seen = Counter(example["status"].text for example in report["examples"])
    discriminators = _get_discriminators(report) if seen["failed"] else {}
    for index, example in enumerate(report["examples"]):
        if example["status"].text == "failed":
            error = example["exception"]
            results.failed_test(
                example["full_description"].text,
                error["message"].text or error["class"].text,
                error["backtrace"].texts,
                file=example["file_path"].text or None,
                joiner=" › ",
                line=example["line_number"].number,
                records=["\n".join([error["class"].text, *error["backtrace"].texts])],
                discriminator=discriminators[index],
            )
    summary = report["summary"]
    outside = summary["errors_outside_of_examples_count"].number or 0
    described = [text.strip() for text in report["messages"].texts if "error occurred" in text][:outside]
    for text in described:
        lines = text.split("\n")
        file = next((frame.file for frame in frames(lines)), None)
        results.failed_test("", text.partition("\n# ")[0], lines, file=file, joiner="")
    unseen = max((summary["failure_count"].number or 0) - seen["failed"], 0) + outside - len(described)
    results.count(passed=seen["passed"], skipped=seen["pending"])
    results.count_undescribed("rspec", unseen)
    return not outside and seen["passed"] + seen["pending"] + seen["failed"] == summary["example_count"].number
