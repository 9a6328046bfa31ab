"""Masks for values that differ between two runs of one failure.

`Failure.id` is stored and hashes their output, so they must not change. Add new masks to `normalization`.
"""

import re

# What differs from one run to the next. Plain numbers stay: `9 == 10` is another failure than `8 == 10`.
# Each opens with a literal, which the regex engine finds fast.
_VOLATILE = [
    (re.compile(pattern), mask)
    for pattern, mask in [
        (
            r"/(?:private/)?(?:tmp|var/folders/[^/]+/[^/]+/T|_temp)/(?:pytest-of-[^/]+/pytest-\d+(?:/popen-gw\d+)?|[\w.-]+)",
            "/TMP",
        ),
        (r"\\+Temp\\+(?:pytest-of-[^\\]+\\+pytest-\d+|[\w.-]+)", "/TMP"),
        (r"0x(?:(?<= at 0x)[0-9a-fA-F]+|[0-9a-f]{10,12}\b)", "ADDRESS"),
        (r"\.\.\.x?(?=[0-9a-f]*\d)[0-9a-f]{8,12}>", "...ADDRESS>"),  # in a shortened repr
        (r"environ\(\{.*", "environ"),  # pytest prints all of it to explain a look-up
        (r" id='\d+'>", ">"),  # a mock's address
        (r"@(?<=\w@)[0-9a-f]{6,8}\b", "@ADDRESS"),  # a JVM object's
        (r"-(?<=[0-9a-f]{8}-)[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}", "\0UUID"),
        (r"[0-9a-f]{8}(?=\0UUID)", ""),
        (r"(?:localhost|127\.0\.0\.1|::1\]?)(?::|', |', port=)[3-6]\d{4}\b", "PORT"),
        (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[.,](?!0+\b)\d+", "NOW"),
        (r"(?:took|elapsed|time|duration):? \d[\d.]* ?(?:[mµn]?s|secs?|seconds?)\b", " TIME"),
        # `retry in 5s` was set, not measured.
        (r"(?:[ (]in|after) \d+(?:\.\d+ ?(?:[mµn]?s|secs?|seconds?)| ?[mµn]s)\b", " TIME"),
        (r"\(\d[\d.]* ?m?s\)", "TIME"),
        (r"(\.(?!(?:com|org|net|io|dev|test|local)\b)[a-z]{1,5})(?::\d+(?::\d+)?|\"?,? line \d+)", r"\1:N"),
        (r"(pid|PID|goroutine)[ =]\d+", r"\1 N"),
    ]
]
# Python follows a module's name with its file: an installed copy's on the change, and the source's in a rerun.
_MODULE_FILE = re.compile(r"(<module '[\w.]+'|cannot import name .{1,300}?) (?:from '[^'\n]*'>|\((?:/|\w:\\).*\))")
_LINE = re.compile(r"line \d+")  # a diagnostic's is a place in the source; a test's may be the value under test
# A bare decimal is a timing only in a failure that names a clock and compares with a limit.
_CLOCK = re.compile(r"elapsed|duration|latency|took|perf_counter|monotonic|time\(\)|\.now\(\)")
_LIMIT = re.compile(r" [<>]=? |(?:less|greater) than")
_READING = re.compile(r"\d+\.\d{4,}(?:e-\d+)?")


def mask_line_numbers(text: str) -> str:
    """For diagnostics only."""
    return _LINE.sub("line N", text)


def mask_volatile_values(text: str) -> str:
    if "<module " in text or "cannot import " in text:
        text = _MODULE_FILE.sub(r"\1", text)
    if any(map(str.isdigit, set(text))) or "tmp" in text.lower() or "temp" in text.lower():
        for pattern, mask in _VOLATILE:
            text = pattern.sub(mask, text)
        if _LIMIT.search(text) and _CLOCK.search(text):
            text = _READING.sub("TIME", text)
    return text
