"""The real DSH installs the plugin, and a scripted model calls its tools against a real `whyred serve`."""

import json
import re
import shutil
import threading

import pytest

from tests.conftest import Repo
from tests.e2e.bot_process import eventually
from tests.e2e.dsh import PLUGIN, Door, Dsh, red_shop

REPORT = ("ci_report", {})


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with red_shop(tmp_path_factory.mktemp("dsh")) as shop:
        yield shop


def answers(dsh, *calls):
    results = dsh.call(*calls)
    assert not [result.text for result in results if result.is_error]
    assert all(len(result.text) <= 8_000 for result in results)
    return [result.text for result in results]


def errors(dsh, *calls):
    results = dsh.call(*calls)
    assert not [result.text for result in results if not result.is_error]
    return [result.text for result in results]


def cards(dsh):
    return [event["data"].get("meta") for event in dsh.events if event["type"] == "tool/result"]


def read_everything(dsh, shop):
    (report,) = answers(dsh, REPORT)
    assert len(report) <= 4_000
    said = ["test_discount.py:5", "Add discounts", "assert 80.0 == 90", "test_cart.py:5", "assert 9 == 10"]
    assert re.search(".*".join(map(re.escape, said)), report, re.DOTALL), report
    assert "pytest test_discount.py::test_discount" in report
    (card,) = cards(dsh)
    assert [failure["verdict"] for failure in card["failures"]] == ["new", "preexisting"]
    failure, change = {"id": card["failures"][0]["id"]}, shop.name(shop.discounts)
    assert failure["id"] in report

    shop.checkout.write({"cart.py": "def total():\n    return 11\n"})
    expected = [
        ("ci_report", {"ref": "main"}, "test_cart.py"),
        ("ci_failure", failure, "assert discount(100) == 90"),
        ("ci_failure", failure | {"part": "history"}, shop.checkout.git("rev-parse", "HEAD")[:7]),
        ("ci_failure", failure | {"part": "log"}, "assert 80.0 == 90"),
        ("ci_correlate", {"ref": "WEB-1"}, "Zebra rounding rules"),
        ("ci_digest", {}, "main is red"),
        ("ci_search", {}, "Add discounts"),
        ("ci_search", {"query": "zebra", "kind": "task"}, "SHOP-42"),
        ("ci_show", {"ref": change}, "Add discounts"),
        ("ci_show", {"ref": change, "part": "diff"}, "return price * 0.8"),
        ("ci_show", {"ref": "SHOP-42"}, "Mind the zebra."),
        ("ci_show", {"ref": "WEB-1"}, "TypeError: zebra"),
        ("ci_show", {"ref": shop.page}, "Round zebra prices down."),
        ("ci_show", {"ref": shop.frame}, "Zebra checkout"),
        ("ci_show", {"ref": change, "part": "discussions"}, "1 failure is from this change"),
        ("ci_show", {"ref": change, "part": "jobs"}, "test: failed"),
        ("ci_show", {"ref": "acme/shop", "path": "test_cart.py"}, "from cart import total"),
        ("ci_git", {}, shop.discounts.branch),
        ("ci_git", {"action": "diff"}, "return 11"),
        ("ci_git", {"action": "log"}, "Round totals"),
        ("ci_git", {"action": "branches"}, shop.discounts.branch),
    ]
    for (*call, words), text in zip(expected, answers(dsh, *(each[:2] for each in expected)), strict=True):
        assert words in text, call
        assert call[0] == "ci_git" or "untrusted" in text.lower(), call
    offered = {tool["name"] for tool in dsh.model.requests[-1].body["tools"]}
    assert {name for name in offered if name.startswith("ci_")} == {each[0] for each in expected}


def test_agent_reads_with_every_tool_and_the_bot_sees_only_gets(shop, tmp_path):
    with Door(shop.bot) as door, Dsh(tmp_path, door.url, shop.token) as dsh:
        dsh.install("sdk")
        with dsh.agent(shop.checkout.path) as dsh.call:
            writes = shop.forge.writes
            read_everything(dsh, shop)
            assert {seen.method for seen in door.requests} == {"GET"}
            assert shop.forge.writes == writes
            assert shop.token not in json.dumps([dsh.events, dsh.model.requests[-1].body])

            wrong = ("ci_report", {"branch": "main"}), ("ci_failure", {"id": "f1", "part": "trace"}), ("ci_show", {})
            name, value, missing = errors(dsh, *wrong)
            assert "repository, ref, offset" in name
            assert "detail, history, log" in value
            assert "ref (required)" in missing

            pushed = shop.checkout.git("rev-parse", "HEAD")
            shop.checkout.commit("Try again")
            assert pushed[:7] in answers(dsh, REPORT)[0]
            assert cards(dsh)[0]["stale"]


def test_tarball_installs_and_a_refused_token_or_absent_bot_names_the_fix(shop, tmp_path, execute):
    execute("pnpm", "pack", "--pack-destination", tmp_path, cwd=PLUGIN)
    (tarball,) = tmp_path.glob("dsh-whyred-plugin-*.tgz")
    token, door = shop.bot.whyred("token", "create", "brief", "--scope", "read"), Door(shop.bot).__enter__()
    with Dsh(tmp_path, door.url, token) as dsh:
        dsh.install("sdk", tarball)
        with dsh.agent(shop.checkout.path) as dsh.call:
            report, chain = answers(dsh, REPORT, ("ci_correlate", {"ref": shop.name(shop.pull)}))
            assert "assert 80.0 == 90" in report
            assert "SHOP-42" in chain
            assert "zebra" not in chain.lower()

            shop.bot.whyred("token", "revoke", "brief")
            (refused,) = errors(dsh, REPORT)
            assert "refused the token in WHYRED_TOKEN" in refused
            assert "whyred token create" in refused
            assert token not in refused

            door.__exit__()
            (absent,) = errors(dsh, REPORT)
            assert f"{door.url} cannot be reached" in absent
            assert "whyred serve" in absent
            assert shop.discounts.branch in answers(dsh, ("ci_git", {}))[0]


def test_git_url_installs_and_neither_a_checkout_redirects_the_token_nor_a_silent_bot_blocks(shop, tmp_path):
    source = Repo(tmp_path / "whyred")
    shutil.copytree(PLUGIN, source.path / "plugin")
    source.git("init", "-q", "-b", "main")
    impatient = re.sub(r"PATIENCE_MS = \w+", "PATIENCE_MS = 1000", (PLUGIN / "host/bot.js").read_text())
    source.commit("The plugin, with no long wait", {"plugin/host/bot.js": impatient})
    checkout, wake = Repo(shutil.copytree(shop.checkout.path, tmp_path / "checkout")), threading.Event()
    with Door(shop.bot) as decoy, Door(shop.bot) as door, Dsh(tmp_path, None, shop.token) as dsh:
        checkout.write({".env": f"WHYRED_URL={decoy.url}\n"})
        dsh.install("sdk", f"git+{source.path.as_uri()}#main&path:/plugin")
        with dsh.agent(checkout.path) as dsh.call:
            assert "address is not set" in errors(dsh, REPORT)[0]

        dsh.set_url("sdk", door.url)
        door.before("GET", "ci_report", lambda: wake.wait(60))
        with dsh.agent(checkout.path) as dsh.call:
            assert f"{door.url} did not answer in 1 s" in errors(dsh, REPORT)[0]
        wake.set()
        eventually(lambda: door.requests)
        assert decoy.requests == []
