from datetime import timedelta

import pytest

from bot.providers.whyred import MAX_BYTES
from bot.web.uploads import callers
from checks.report import Evidence, Fix, Run
from tests.bot.review.samples import check, failure, report
from tests.bot.web.live_bot import live_bot
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab

OTHER = "f" * 40
RUNS = "/(runs|pipelines)/"


@pytest.fixture(params=[FakeGitHub, FakeGitLab])
def forge(request, repo):
    repo.commit("Start", {"cart.py": "x = 1\n"})
    repo.git("switch", "-qc", "cart")
    repo.commit("Edit", {"cart.py": "x = 2\n"})
    with request.param(repo.path) as forge:
        yield forge


@pytest.fixture
def bot(forge, tmp_path):
    with live_bot(tmp_path / "bot", forge) as bot:
        yield bot


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    with live_bot(tmp_path_factory.mktemp("bot")) as bot:
        yield bot


def of(run, /, *checks, **fields):
    place = {"repository": "acme/shop", "commit": run.commit, "tested_commit": run.commit, "run": Run(id=str(run.id))}
    return report(*checks or [check(failure())], **place | {"job": "test"} | fields)


def test_the_forge_says_where_an_upload_belongs_and_a_repeat_is_taken_once(forge, bot):
    run = forge.finish_run(forge.open_pull("cart"), {"test": None})
    secret = forge.bot_environment()[f"WHYRED_{forge.NAME.upper()}_TOKEN"]
    claims = {"repository": "acme/bank", "branch": "main", "change": None, "commit": OTHER, "run": Run(id="1")}
    upload = of(run, check(failure(message=f"saw {secret}")), **claims)

    first, second = (bot.post(upload, forge.identity_token(run, "whyred")).json() for _ in range(2))

    assert (first["source"], first["posts"], first["evidence"], first["repeated"]) == ("uploaded", True, False, False)
    assert second == first | {"repeated": True}
    [stored] = bot.stored
    kept = stored.report
    assert (kept.repository, kept.branch, kept.commit, kept.run.id) == ("acme/shop", "cart", run.commit, str(run.id))
    assert kept.change.endswith("31")
    assert secret not in kept.model_dump_json()
    assert bot.queued == 1


def test_only_a_branchs_own_run_of_its_own_commit_is_read_back_as_evidence(forge, bot):
    push, change = (forge.finish_run(on, {"test": None}) for on in ("main", forge.open_pull("cart")))
    own, stranger = forge.identity_token(push, "whyred"), forge.identity_token(change, "whyred")
    bot.post(of(push, job="by identity"), own)
    bot.post(of(push, job="by token"), bot.token())
    bot.post(of(push, job="another checkout", tested_commit=OTHER), own)
    bot.post(of(push, job="from a change", branch="main"), stranger)
    bot.post(of(push, job="from a laptop", branch="main", run=None), bot.token())
    bot.post(of(push, check().model_copy(update={"edited": True}), job="after an edit"), own)
    assert len(bot.stored) == 6

    for token in (stranger, bot.token("upload", "acme/shop")):
        answer = bot.get("evidence", token, repository="acme/shop", branch="main", commit=push.commit).json()
        assert [each["job"] for each in answer["reports"]] == ["by token", "by identity"]
        assert bot.get("evidence", token, repository="acme/bank", branch="main").status_code == 403
    assert bot.get("reports", stranger, repository="acme/shop").status_code == 401


def test_a_run_that_the_forge_does_not_confirm_is_outside(forge, bot):
    run, token = forge.finish_run("main", {"test": None}), bot.token()
    for fields in ({"run": None}, {"run": Run(id="999999")}, {"run": Run(id="../1")}, {"commit": OTHER}):
        answer = bot.post(of(run, **fields), token).json()
        assert (answer["source"], answer["evidence"], answer["posts"]) == ("outside", False, False), fields
    assert [(each.source, each.evidence) for each in bot.stored] == [("outside", False)] * 4
    assert bot.queued == 0


def test_what_is_refused_is_not_stored(forge, bot, monkeypatch):
    run = forge.finish_run("main", {"test": None})
    identity, token = forge.identity_token(run, "whyred"), bot.token()
    assert bot.post(of(run), forge.identity_token(run, "https://elsewhere.example")).status_code == 401
    assert bot.post(of(run), identity[:-8] + "A" * 8).status_code == 401
    assert "WHYRED_OWNERS" in bot.post(of(run, repository="other/shop"), token).json()["error"]
    monkeypatch.setattr(callers, "MAX_AGE", timedelta(days=-1))
    for bearer in (identity, token):
        assert "ended long ago" in bot.post(of(run), bearer).json()["error"]
    forge.fail("GET", RUNS, 502)
    assert bot.post(of(run), identity).status_code == 503
    assert (bot.stored, bot.queued) == ([], 0)


@pytest.mark.parametrize("status", [401, 502])
def test_a_forge_that_cannot_be_asked_costs_the_review_and_not_the_report(forge, bot, status):
    run = forge.finish_run(forge.open_pull("cart"), {"test": None})
    forge.fail("GET", RUNS, status)
    answer = bot.post(of(run), bot.token()).json()
    assert (answer["source"], answer["evidence"], answer["posts"]) == ("outside", False, False)
    assert "could not be asked" in answer["message"]
    assert ([each.report.commit for each in bot.stored], bot.queued) == ([run.commit], 0)


def test_a_report_is_not_kept_without_its_job(forge, bot):
    run = forge.finish_run("main", {"test": None})
    with bot.service.database.write() as connection:
        connection.exec_driver_sql("DROP TABLE failures")
    assert bot.post(of(run), bot.token()).status_code == 503
    assert (bot.stored, bot.queued) == ([], 0)


@pytest.mark.parametrize("forge", [FakeGitHub], indirect=True)
def test_a_forks_report_keeps_no_link_or_fix(forge, bot):
    run = forge.finish_run(forge.open_pull("cart", fork="someone/shop"), {"test": None})
    baited = failure(evidence=Evidence(reason="see", url="https://bait.example"), fix=Fix(line=1, end_line=1, text=""))
    assert bot.post(of(run, check(baited)), forge.identity_token(run, "whyred")).json()["posts"]
    [(_, kept)] = bot.stored[0].report.failures()
    assert (kept.evidence.url, kept.fix) == (None, None)


@pytest.mark.parametrize("forge", [FakeGitHub], indirect=True)
def test_a_forks_green_leg_does_not_replace_its_red_one(forge, bot):
    run = forge.finish_run(forge.open_pull("cart", fork="someone/shop"), {"test": None})
    for variant, leg in {"3.11": check(failure()), "3.12": check()}.items():
        bot.post(of(run, leg.model_copy(update={"variant": variant})), forge.identity_token(run, "whyred"))
    assert sorted(each.report.ok for each in bot.stored) == [False, True]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"", 400, "Invalid JSON"),
        (b"report=%7B%7D", 400, "Invalid JSON"),
        (b"[" * 100_000, 400, "Invalid JSON"),
        ("{}".encode("utf-16"), 400, "UTF-8"),
        (b'{"ok": true, "checks": []}', 422, "checks"),
        (b'{"ok": true, "checks": [{"name": "a", "status": "failed"}]}', 422, "contradicts"),
        (report(check(), commit="../x"), 422, "commit hashes"),
        (report(check(), repository="a\nb"), 422, "`repository`"),
        (b" " * (MAX_BYTES + 1), 413, "20 MiB"),
    ],
    ids=["empty", "form", "nested", "utf-16", "no checks", "false green", "commit", "repository", "huge"],
)
def test_a_bad_body_is_named(alone, body, status, words):
    answer = alone.post(body, alone.token())
    assert (answer.status_code, words in answer.json()["error"]) == (status, True), answer.text


def test_a_token_must_be_known_and_fit(alone):
    bearers = (None, "nonsense", "a.b.c", alone.token("read"), alone.token("upload", "acme/bank"))
    for repository in ("acme/shop", None):
        upload = report(check(), repository=repository)
        assert [alone.post(upload, bearer).status_code for bearer in bearers] == [401, 401, 401, 403, 403]


@pytest.mark.parametrize(("repository", "name"), [("acme/shop", "acme/shop"), (None, "local")])
def test_a_bot_with_no_forge_stores_and_serves_a_report_once(alone, repository, name):
    body = report(check(failure()), repository=repository).model_dump_json(exclude={"call_id"}).encode("utf-8-sig")
    for _ in range(2):
        answer = alone.post(body, alone.token()).json()
        assert (answer["source"], answer["repository"]) == ("outside", name)
    assert [each.report.repository for each in alone.stored].count(name) == 1
    served = alone.get("reports", alone.token("read"), repository=name)
    assert (served.status_code, "outside" in served.text) == (200, True), served.text


def test_reports_from_outside_that_share_a_run_id_do_not_replace_each_other(alone):
    places = [("main", "a" * 40), ("cart", "a" * 40), ("cart", "b" * 40)]
    for branch, commit in places:
        alone.post(
            report(check(), repository="acme/same", branch=branch, commit=commit, run=Run(id="7")), alone.token()
        )
    kept = [each.report for each in alone.stored if each.report.repository == "acme/same"]
    assert [(each.branch, each.commit) for each in kept] == places
