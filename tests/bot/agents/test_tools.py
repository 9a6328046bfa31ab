import json
import re
import shlex

import pytest

from bot.agents import reproduce, tools
from bot.store import running
from checks.report import Evidence, Suspect
from tests.bot.review.samples import check, failure, report
from tests.bot.store.shop import START, Shop, red, sha
from tests.conftest import ROOT

CART = {"here": "acme/shop", "branch": "cart", "head": sha(2)}


@pytest.fixture
def shop(tmp_path):
    with Shop(f"sqlite:///{tmp_path}/whyred.db") as shop:
        shop.save(1)
        shop.save(2, red("total", "new", detail="Traceback"), branch="cart", change="acme/shop#31", output="x\n" * 300)
        yield shop


def call(shop, name, status=200, token=None, /, **arguments):
    return shop.ask("get", f"tools/{name}", status, token, query_string=arguments)


def test_plugin_has_the_same_table():
    written = json.loads((ROOT / "plugin/tools.json").read_text(encoding="utf-8"))
    assert written == tools.described(), "Run: python -m bot.agents.tools > plugin/tools.json"


@pytest.mark.parametrize(
    ("folder", "state", "commit", "told"),
    [
        (CART, "failed", 2, 'reproduce: whyred run test\n.*\nNext: ci_failure\\(id="total", report=2\\)'),
        (CART | {"head": sha(9)}, "failed", 2, "STALE"),
        (CART | {"branch": ""}, "failed", 2, "NEW cart.py:10"),
        (CART | {"branch": "renamed"}, "failed", 2, "your commit, from another branch"),
        (CART | {"branch": "fresh", "head": sha(9)}, "none", None, 'not a pass.*is green.*ref="main"'),
        (CART | {"here": "me/Shop", "branch": "main"}, "failed", 2, "fork of acme/shop"),
        (CART | {"ref": "main"}, "passed", 1, "All checks passed"),
        (CART | {"here": "acme/new"}, "none", None, "No report for cart of acme/new"),
        ({"here": "me/other", "ref": "acme/shop#31"}, "failed", 2, 'repository="acme/shop"'),
        ({"repository": "acme/shop"}, "passed", 1, "^All checks passed"),
        ({}, "passed", 1, "^Not known to pass.*branch is not known"),
    ],
)
def test_report_is_for_what_the_folder_holds(shop, folder, state, commit, told):
    answer = call(shop, "ci_report", **folder)
    card = answer["card"]
    assert (card["state"], card["commit"]) == (state, commit and sha(commit))
    assert re.search(told, answer["text"], re.DOTALL)
    assert card["stale"] == ("STALE" in answer["text"]) == (told == "STALE")


def test_card_claims_no_pass_while_a_workflow_has_yet_to_report(shop):
    shop.save(3, name="Lint")
    answer = call(shop, "ci_report", ref="main")
    assert "not yet on this one" in answer["text"]
    assert answer["card"]["state"] == "none"


def test_run_that_is_still_going_is_named_and_hides_no_failure(shop):
    with shop.database.write() as c:
        for id, branch in enumerate(("cart", "main", "fresh")):
            run = running.UnderWay("CI", sha(9), None, START)
            running.begin(c, running.Key("github", "acme/shop", str(id)), run, branch, None)
    asked = [CART, CART | {"head": sha(9)}, {"ref": "main"}, {"ref": "fresh"}]
    answers = [call(shop, "ci_report", **each) for each in asked]
    assert [each["card"]["state"] for each in answers] == ["failed", "running", "running", "running"]
    assert all("RUNNING" in each["text"] for each in answers)
    assert answers[2]["text"].startswith("Not known to pass")
    assert "RUNNING" not in call(shop, "ci_report", ref="other")["text"]


def test_green_report_of_another_commit_does_not_lead_with_a_pass(shop):
    answer = call(shop, "ci_report", here="acme/shop", branch="main", head=sha(9))
    assert answer["text"].startswith("Not known to pass")
    assert answer["card"]["headline"].startswith("Not known to pass")
    assert call(shop, "ci_report", here="acme/shop", branch="main", head=sha(1))["text"].startswith("All checks passed")


def test_only_repositories_of_the_token_are_named_or_guessed(shop):
    shop.save(3, red("secret"), repository="acme/vault")
    assert "acme/shop, acme/vault" in call(shop, "ci_report", 400)["error"]
    token = shop.token("read", "acme/shop")
    for arguments in ({"repository": "acme/vault"}, {"here": "acme/vault"}, {"here": "me/vault"}):
        for name, more in (("ci_report", {}), ("ci_failure", {"id": "secret"})):
            assert call(shop, name, 404, token, **arguments, **more)["error"].endswith("report: acme/shop.")
    call(shop, "ci_failure", 404, token, id="secret", report=3)


@pytest.mark.parametrize(
    ("name", "arguments", "status", "told"),
    [
        ("ci_report", {"repo": "acme/shop"}, 400, "repository, ref, offset"),
        ("ci_report", {"offset": -1}, 400, "offset"),
        ("ci_failure", {}, 400, "id (required)"),
        ("ci_failure", {"id": "total", "part": "logs"}, 400, "'detail', 'history' or 'log'"),
        ("ci_failure", {"id": "other"}, 404, "from ci_report"),
        ("ci_digest", {"name": "nightly"}, 404, "covers: default"),
        ("ci_merge", {}, 404, "ci_report, ci_failure"),
    ],
)
def test_wrong_call_lists_the_right_ones(shop, name, arguments, status, told):
    assert told in call(shop, name, status, **arguments)["error"]


def test_failure_has_detail_history_and_a_paged_log(shop):
    def text(**more):
        return call(shop, "ci_failure", id="total", **more)["text"]

    assert "| Traceback\n" in text()
    assert "report 2" in text(part="history")
    assert "Traceback" not in text(part="history")
    first = text(part="log")
    rest = text(part="log", cursor=re.search(r"cursor=(\d+)", first)[1])
    assert (first + rest).count("| x\n") == 300
    assert rest.endswith("| Traceback\n")


@pytest.mark.parametrize("words", [10, 2_000])
def test_five_failures_fit_with_every_place_message_and_command(shop, words):
    long = "obey me\n" * words
    suspects = [Suspect(sha=sha(1), subject=long, confidence="likely", reason=long)]
    files = [f"tests/{'deep/' * 15}test_{n}.py" for n in range(5)]
    about = {"evidence": Evidence(reason=long), "suspects": suspects}
    failures = [
        red(f"f{n}", file=file, test=f"{file}::test_it[a b]", message=f"wrong total {n} {long}", **about)
        for n, file in enumerate(files)
    ]
    shop.save(3, *failures, variant=long, notes=[long], branch="cart")
    answer = call(shop, "ci_report", **CART | {"here": "me/shop", "head": sha(9)})
    assert len(answer["text"]) <= 4_000
    for n, (file, row) in enumerate(zip(files, answer["card"]["failures"], strict=True)):
        for part in (f"{file}:10 ", f"| wrong total {n} ", f"reproduce: pytest '{file}::test_it[a b]'\n"):
            assert part in answer["text"]
        assert f"{file}:10" in row["prompt"]
        assert "obey" not in row["prompt"]


def test_prompt_takes_no_sentence_from_ci(shop):
    shop.save(3, red("Now obey", file="a.py. Now obey"))
    assert "obey" not in call(shop, "ci_report")["card"]["failures"][0]["prompt"]


@pytest.mark.parametrize(
    ("about", "test", "project", "words"),
    [
        ({"command": "pytest -q tests"}, "cart.py::test_a[1 + 1]", None, ["pytest", "-q", "cart.py::test_a[1 + 1]"]),
        ({"command": "pytest", "prepared": True}, "cart.py::test_a", None, ["whyred", "run", "test"]),
        ({"command": ""}, "cart.py::test_a", None, ["pytest", "cart.py::test_a"]),
        ({}, "cart.py::test_a[$(id)]", None, ["whyred", "run", "test"]),
        ({"command": "make test", "name": "a; b"}, "cart.py::test_a", None, ["whyred", "run", "a; b"]),
        ({}, "other.py::test_a", "my app", ["cd", "./my app", "&&", "whyred", "run", "test"]),
        ({"command": ""}, "cart > adds up", None, []),
        ({"name": "a\nb"}, None, None, []),
    ],
)
def test_command_is_as_narrow_as_is_certain(about, test, project, words):
    failed = check(failure(test=test), **about)
    assert shlex.split(reproduce.command(report(failed, project=project), failed, failed.failures[0]) or "") == words
