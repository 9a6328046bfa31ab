"""`publish` and `prepare` against a real bot."""

import pytest
from werkzeug import Response

from bot.watching.work import Uploaded, handle
from checks.report import Run
from tests.bot.cli.test_prepare import RECIPES, RESULT
from tests.bot.review.samples import check, failure, report
from tests.bot.web.live_bot import live_bot
from tests.e2e.forges import GitHubJob, GitLabJob
from tests.fakes.server import FakeServer, RefusalError, reply, route


class TokenDesk(FakeServer):
    """Where a job of GitHub Actions asks for its identity token."""

    def __init__(self, forge):
        super().__init__()
        self.forge = forge

    def variables(self, run):
        url = f"{self.url}/token/{run.id}?api-version=2.0"
        return {"ACTIONS_ID_TOKEN_REQUEST_URL": url, "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "the runner's"}

    @route("GET", "/token/<run>")
    def token(self, request, run):
        if request.headers["Authorization"] != "Bearer the runner's" or "api-version" not in request.args:
            raise RefusalError(401, "Unauthorized")
        return reply({"value": self.forge.identity_token(self.forge.runs[run], request.args["audience"])})


class NotABot(FakeServer):
    @route("POST", "/moved/api/v1/reports")
    def moved(self, request):
        return Response(status=307, headers={"Location": "/page/api/v1/reports"})

    @route("POST", "/page/api/v1/reports")
    def page(self, request):
        return Response("<h1>Sign in</h1>")


@pytest.fixture(params=[GitHubJob, GitLabJob])
def job(request, repo, tmp_path):
    repo.commit("Start", {"dsh-checks.json": RECIPES, "result.xml": RESULT})
    repo.git("switch", "-qc", "cart")
    repo.commit("Edit", {"cart.py": "x = 2\n"})
    with request.param.FAKE(repo.path) as forge:
        yield request.param(repo, forge, tmp_path)


@pytest.fixture
def bot(request, job, tmp_path):
    with live_bot(tmp_path / "bot", job.forge, knows_its_url=getattr(request, "param", True)) as bot:
        yield bot


@pytest.fixture
def identity(job, bot):
    """The variables by which a run proves itself."""
    with TokenDesk(job.forge) as desk:

        def variables(run):
            if isinstance(job, GitHubJob):
                return {"WHYRED_URL": f"{bot.url}/"} | desk.variables(run)
            return {"WHYRED_URL": bot.url, "WHYRED_ID_TOKEN": job.forge.identity_token(run, [bot.url, "whyred"])}

        yield variables


@pytest.mark.parametrize("bot", [True, False], indirect=True, ids=["own audience", "default audience"])
def test_the_job_leaves_the_review_to_the_bot_and_still_writes_its_summary(job, bot, identity, tmp_path):
    run, page = job.forge.finish_run(job.pull, {"test": None}), tmp_path / "summary.md"
    page.touch()
    log = job.publish(check(failure()), run=run.id, env=identity(run) | {"GITHUB_STEP_SUMMARY": str(page)})
    assert "It will review acme/shop" in log
    assert "1 failure is from this change" in log + page.read_text(encoding="utf-8")
    assert ([each.source for each in bot.stored], bot.queued, job.forge.writes) == (["uploaded"], 1, [])

    handle(bot.service, job.forge.NAME, Uploaded(repository="acme/shop", run=str(run.id)))
    assert "1 failure is from this change" in job.summary


def test_a_job_that_had_to_post_keeps_its_summary_up_to_date(job, bot, identity):
    run = job.forge.finish_run(job.pull, {"test": None})
    log = job.publish(check(failure()), run=run.id, env={"WHYRED_URL": bot.url})
    assert "WHYRED_TOKEN" in log
    assert "Publishing from this job instead" in log
    assert "1 failure is from this change" in job.summary

    assert "already keeps a summary" in job.publish(check(), run=run.id, env=identity(run))
    handle(bot.service, job.forge.NAME, Uploaded(repository="acme/shop", run=str(run.id)))
    assert "from this change" not in job.summary


def test_the_job_posts_when_the_bot_takes_its_report_for_an_outsiders(job, bot):
    log = job.publish(check(failure()), run=999999, env={"WHYRED_URL": bot.url, "WHYRED_TOKEN": bot.token()})
    assert "no forge that the bot serves confirms its run" in log
    assert "1 failure is from this change" in job.summary


def test_the_bots_evidence_excuses_a_failure_and_is_kept_once(repo, job, bot, identity, tmp_path):
    push, change = (job.forge.finish_run(on, {"test": None}) for on in ("main", job.pull))
    repo.git("switch", "-q", "main")
    on_main = job.variables(None, "test", push.id, 1, "") | identity(push) | {"WHYRED_DATA_DIR": str(tmp_path / "far")}
    repo.whyred("run", f"--output={tmp_path / 'main.json'}", env=on_main)
    assert "evidence about main" in repo.whyred("publish", tmp_path / "main.json", "--expect=1", env=on_main).stdout

    repo.git("switch", "-q", "cart")
    environ = job.variables(job.pull, "test", change.id, 1, "") | identity(change)
    for _ in range(2):
        assert "the bot has 1 report of main" in repo.whyred("prepare", env=environ).stderr
    assert len(list((repo.path / ".git/whyred/history").iterdir())) == 1
    [found] = repo.report(env=environ)["checks"][0]["failures"]
    assert (found["verdict"], found["evidence"]["url"]) == ("preexisting", bot.stored[0].report.run.url)


@pytest.mark.parametrize("job", [GitHubJob], indirect=True)
def test_legs_keep_their_projects_and_variants_and_a_missing_one_is_uploaded(job, bot, identity, whyred, tmp_path):
    run = job.forge.finish_run(job.pull, {"test": None})
    for project in ("api", "web"):
        leg = report(check(variant="linux"), project=project, commit=run.commit, run=Run(id=run.id))
        (tmp_path / f"{project}.json").write_text(leg.model_dump_json())
    environ = job.variables(job.pull, "review", run.id, 1, "") | identity(run)
    assert whyred("publish", "api.json", "web.json", "--expect=3", cwd=tmp_path, env=environ).returncode == 0
    kept = [(each.report.project, [(c.name, c.variant) for c in each.report.checks]) for each in bot.stored]
    assert kept == [("api", [("test", "linux"), ("missing", "")]), ("web", [("test", "linux")])]


@pytest.fixture
def publish(whyred, tmp_path):
    (tmp_path / "red.json").write_text(report(check(failure())).model_dump_json())

    def run(url, token, *args):
        return whyred("publish", "red.json", *args, cwd=tmp_path, env={"WHYRED_URL": url, "WHYRED_TOKEN": token})

    return run


def test_outside_ci_a_report_is_uploaded_unless_it_is_a_dry_run(publish, tmp_path):
    with live_bot(tmp_path / "bot") as bot:
        assert "Would upload" in publish(bot.url, bot.token(), "--dry-run").stdout
        assert bot.stored == []
        refused = publish(bot.url, "whyred_revoked")
        assert (refused.returncode, "whyred token create" in refused.stderr) == (2, True)
        done = publish(bot.url, f"{bot.token()}\r\n")
        assert (done.returncode, "under local as made outside CI" in done.stdout) == (0, True), done.stderr
        assert len(bot.stored) == 1


@pytest.mark.parametrize(
    ("path", "token", "words", "sent"),
    [
        ("/moved", "whyred_secret", "It redirects", 1),
        ("/page", "whyred_secret", "not a whyred bot's", 1),
        ("/nothing", "whyred_secret", "answered 404", 1),
        ("/page", "whyred_\nsecret", "is no token", 0),
        ("/page", "", "Set WHYRED_TOKEN", 0),
    ],
)
def test_outside_ci_a_failed_upload_names_the_fix(publish, path, token, words, sent):
    with NotABot() as server:
        done = publish(server.url + path, token)
    assert (done.returncode, words in done.stderr, len(server.requests)) == (2, True, sent), done.stderr
    assert "secret" not in done.stderr
