"""A repository's facts, files, logs and open changes, on any forge."""

import pytest

from bot.correlation.correlator import Correlator
from bot.correlation.facts import Audience
from checks.errors import InputError
from checks.text.redact import redactor
from tests.bot.providers.test_hosts import connect
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab

SHOP, SECRET, ODD = "acme/shop", "plum-orchard-4471-kettle", "src/a b?ref=Fix#%2e.txt"
TEAM = Audience(lambda repository: True, trackers=False)


@pytest.fixture(params=[FakeGitHub, FakeGitLab], ids=["github", "gitlab"])
def fake(request, repo):
    (repo.path / "wide.txt").write_bytes("é\r\nb".encode("utf-16"))
    files = {"src/cart.py": f"pay('{SECRET}')", ODD: "odd", "logo.png": "PNG\0", "big.txt": "x" * 500_001}
    repo.commit("Start", files)
    repo.git("switch", "-qc", "Fix/round")
    repo.commit("Round", {"src/cart.py": "total = 9"})
    with request.param(repo.path) as fake:
        fake.ask = Correlator([connect(fake).source()], ["acme"], redactor({"PAY_TOKEN": SECRET}))
        yield fake


def test_repository_shows_its_facts_folders_and_files(fake):
    def text(ref, path):
        return fake.ask.show(ref, SHOP, TEAM, path=path).text

    shown = fake.ask.show(SHOP, None, TEAM)
    assert (shown.hop.kind, shown.hop.meta) == ("repository", "private · default branch main")
    assert shown.text.endswith("src/\nbig.txt\nlogo.png\nwide.txt")
    assert fake.ask.show(f"{shown.hop.url}.git", None, TEAM) == shown
    assert text(SHOP, "./src/").splitlines() == [ODD.removeprefix("src/"), "cart.py"]
    assert (text(SHOP, ODD), text(SHOP, "wide.txt")) == ("odd", "é\nb")
    assert text(SHOP, "src/cart.py").startswith("pay(")
    assert SECRET not in text(SHOP, "src/cart.py")
    fake.open_pull("Fix/round")
    for ref in (f"{SHOP}@Fix/round", fake._sha("Fix/round"), "31"):
        assert text(ref, "src\\cart.py") == "total = 9"
    for path, why in [("logo.png", "binary"), ("big.txt", "larger than 500 kB"), ("%2e%2e/x", "There is no")]:
        shown = fake.ask.show(SHOP, None, TEAM, path=path)
        assert (shown.text, why in shown.breaks[0].reason) == ("", True)


def test_files_stay_within_the_repository_and_the_audience(fake):
    for path in ("../../other/contents", "src\\..\\..", "a\nb"):
        with pytest.raises(InputError, match="from the top"):
            fake.ask.show(SHOP, None, TEAM, path=path)
    assert not fake.ask.show(SHOP, None, Audience(lambda name: False, trackers=True), path="src").text
    assert fake.requests == []
    shown = fake.ask.show(SHOP, None, Audience(lambda name: True, trackers=False, public=True), path="src")
    assert (shown.hop, shown.text) == (None, "")


def test_log_is_cut_to_what_explains_it_and_redacted(fake):
    noise = "".join(f"compiling part {n}\n" for n in range(500))
    run = fake.finish_run("main", {"test": f"{noise}\x1b[31mError: refused {SECRET}\x1b[0m", "lint": None})
    text = fake.ask.show(f"{SHOP} run {run.id}", None, TEAM, "log").text
    assert "Error: refused" in text
    assert len(text.splitlines()) < 100
    assert not any(each in text for each in (SECRET, "\x1b", "lint: "))
    job = text.partition(")")[0].rpartition("/")[2]
    assert fake.ask.show(f"job {job}", SHOP, TEAM, "log").text == text


def test_search_with_no_words_lists_open_changes(fake):
    fake.add_issue("Totals are off")
    fake.open_pull("Fix/round", title="Open")
    fake.mark_merged(fake.open_pull("main", title="Merged"), fake._sha("main"))
    assert [hop.title for hop in fake.ask.search(" ", [], TEAM).hops] == ["Open"]
    with pytest.raises(InputError, match="Give some words"):
        fake.ask.search("", ["task"], TEAM)
