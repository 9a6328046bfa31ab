"""What the bot may rely on from any forge's Host."""

from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import jwt
import pytest

from bot.errors import ProviderError
from bot.providers.host import ForgedError, RunEnded
from bot.review.marks import SummaryMark, summary_key
from bot.review.writes import SummaryWrite
from checks.report import Check, Report
from tests.fakes import issuer
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab
from tests.fakes.jobs import FakeJob

AUDIENCE = "https://whyred.example.com"
JUNIT = '<testsuite><testcase classname="cart" name="total"><failure>9 is not 10</failure></testcase></testsuite>'


@pytest.fixture(params=[FakeGitHub, FakeGitLab], ids=["github", "gitlab"])
def fake(request, repo):
    repo.commit("Start", {"cart.py": "total = 10\n"})
    repo.git("switch", "-qc", "cart")
    repo.commit("Round totals", {"cart.py": "total = 9\n"})
    with request.param(repo.path) as fake:
        yield fake


@pytest.fixture
def host(fake):
    return connect(fake)


def connect(fake, **changed):
    prefix, package = f"WHYRED_{fake.NAME.upper()}_", f"bot.providers.{fake.NAME}"
    fields = {name.removeprefix(prefix).lower(): value for name, value in fake.bot_environment().items()}
    return import_module(f"{package}.host").connect(import_module(f"{package}.settings").Settings(**fields | changed))


def deliver(host, headers, body):
    return host.webhook({name.lower(): value for name, value in headers.items()}, body)


def read(host, ended):
    return host.run("acme/shop", str(ended.id))


def summary(job):
    key = summary_key(Report(ok=True, checks=[Check(name="test", status="passed")]), job)
    return f"{SummaryMark(key, True, 'c0ffee', 1, 1)}\n1 failure"


def test_webhook_says_where_to_look_and_makes_no_request(fake, host):
    ended = fake.finish_run("main", {"test": "boom"})
    assert deliver(host, *fake.webhook(ended)).event == RunEnded(repository="acme/shop", run=str(ended.id))
    assert not fake.requests


def test_only_a_redelivery_has_the_same_id(fake, host):
    ended = fake.finish_run("main", {"test": None})
    first, second = fake.webhook(ended), fake.webhook(ended)
    assert deliver(host, *first).id == deliver(host, *first).id != deliver(host, *second).id


@pytest.mark.parametrize("secret", ["another", "sécret", None])
def test_webhook_is_refused_without_the_shared_secret(fake, secret):
    headers, body = fake.webhook(fake.finish_run("main", {"test": None}))
    for sent in (headers, {}):
        with pytest.raises(ForgedError):
            deliver(connect(fake, webhook_secret=secret), sent, body)


def test_push_is_the_branchs_own_code(fake, host, repo):
    run = read(host, fake.finish_run("main", {"test": None}))
    assert (run.repository, run.branch, run.default_branch) == ("acme/shop", "main", "main")
    assert (run.commit, run.change) == (repo.git("rev-parse", "main"), None)
    assert (run.own_code, run.ended, run.fork, run.run.attempt) == (True, True, False, 1)
    assert run.started.tzinfo


def test_run_is_public_only_where_anyone_may_read_it(fake, host):
    ended = fake.finish_run("main", {"test": None})
    fake.private, fake.visibility = True, "internal"
    assert not read(host, ended).public
    fake.private, fake.visibility = False, "public"
    assert read(host, ended).public


def test_changes_run_names_it_and_is_no_evidence(fake, host, repo):
    run = read(host, fake.finish_run(fake.open_pull("cart", title="Round", body="SHOP-42"), {"test": "boom"}))
    assert run.change in ("acme/shop#31", "acme/shop!31")
    assert (run.commit, run.base) == (repo.git("rev-parse", "cart"), repo.git("rev-parse", "main"))
    assert (run.branch, run.base_branch, run.own_code) == ("cart", "main", False)
    assert run.description.split() == ["Round", "SHOP-42"]


def test_push_to_a_changes_branch_names_the_change(fake, host):
    fake.open_pull("cart")
    assert read(host, fake.finish_run("cart", {"test": "boom"})).change in ("acme/shop#31", "acme/shop!31")


def test_rerun_is_a_later_attempt_with_the_latest_of_each_job(fake, host):
    first = fake.finish_run("main", {"lint": None, "test": "boom"})
    run = read(host, fake.finish_run("main", {"lint": None, "test": None}, rerun_of=first))
    assert run.run.id == str(first.id)
    assert run.run.attempt > 1
    assert sorted((job.name, job.status) for job in host.jobs(run)) == [("lint", "passed"), ("test", "passed")]


def test_each_way_that_a_job_ends_is_told_apart(fake, host):
    endings = {"passed": "passed", "failed": "failed", "timeout": "timedout", "cancelled": "cancelled"}
    endings |= {"skipped": "skipped"}
    ended = fake.finish_run("main", {name: FakeJob(status=name) for name in [*endings, "lost"]})
    jobs = {job.name: job for job in host.jobs(read(host, ended))}
    assert {name: jobs[name].status for name in endings} == endings
    assert [name for name, job in jobs.items() if job.lost] == ["lost"]
    assert jobs["lost"].status in ("failed", "errored")


def test_jobs_are_read_past_the_first_page(fake, host):
    jobs = dict.fromkeys(f"shard {number}" for number in range(130))
    assert sorted(job.name for job in host.jobs(read(host, fake.finish_run("main", jobs)))) == sorted(jobs)


def test_log_and_reports_are_the_jobs_own(fake, host, tmp_path):
    jobs = {"lint": "unused import", "test": FakeJob("naïve total", reports={"junit.xml": JUNIT})}
    run = read(host, fake.finish_run("main", jobs))
    lint, test = sorted(host.jobs(run), key=lambda job: job.name)
    host.log(run, test, tmp_path / "log")
    assert "naïve total" in (tmp_path / "log").read_text(encoding="utf-8")
    assert [(job, file.read_text()) for job, file in host.reports(run, [lint, test], tmp_path)] == [(test, JUNIT)]


def test_unknown_run_is_missing(host):
    with pytest.raises(ProviderError) as raised:
        host.run("acme/shop", "999999")
    assert raised.value.cause == "missing"


def test_identity_token_gives_the_forges_record(fake, host):
    ended = fake.finish_run(fake.open_pull("cart"), {"test": "boom"})
    assert host.identify(fake.identity_token(ended, AUDIENCE), AUDIENCE) == read(host, ended)


@pytest.mark.parametrize(("changed", "key"), [({"aud": "elsewhere"}, "issuer"), ({"exp": 1}, "issuer"), ({}, "other")])
def test_identity_token_for_another_audience_time_or_key_is_forged(fake, host, changed, key):
    token = fake.identity_token(fake.finish_run("main", {"test": None}), AUDIENCE)
    claims = jwt.decode(token, options={"verify_signature": False})
    with pytest.raises(ForgedError):
        host.identify(issuer.sign(claims | changed, key), AUDIENCE)


def test_token_of_another_issuer_is_left_for_it(fake, host):
    assert host.identify(issuer.sign({"iss": f"{fake.url}/other", "aud": AUDIENCE}), AUDIENCE) is None
    assert host.identify("no token at all", AUDIENCE) is None
    assert not fake.requests


def test_login_lets_git_fetch(fake, host, repo, monkeypatch):
    run = read(host, fake.finish_run("main", {"test": None}))
    for name, value in host.login("acme/shop").environ().items():
        monkeypatch.setenv(name, value)
    assert repo.git("ls-remote", run.clone_url, "refs/heads/main").split()[0] == run.commit


def test_only_the_ci_steps_summary_silences_the_bot(fake, host):
    pull = fake.open_pull("cart")
    change = read(host, fake.finish_run(pull, {"test": "boom"})).change
    host.forge("acme/shop", change).write(SummaryWrite(summary("whyred bot")))
    fake.add_comment(pull, summary("whyred"), "stranger")
    assert not host.has_step_summary("acme/shop", change)
    connect(fake, token=fake.TOKEN).forge("acme/shop", change).write(SummaryWrite(summary("whyred")))
    assert host.has_step_summary("acme/shop", change)


def test_diagnosis_fails_only_for_a_token_that_is_refused(fake, host):
    assert {each.ok for each in host.diagnose()} == {True}
    assert any("TOKEN" in each.text for each in connect(fake, token="wrong").diagnose() if not each.ok)


def test_threads_can_share_a_host(fake, host):
    ids = [str(fake.finish_run("main", {"test": None}).id) for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda id: host.run("acme/shop", id).run.id, ids)) == ids
