"""The real `whyred correlate` and `whyred serve`, among fakes of a forge, Jira, Confluence, Sentry and Figma."""

import json
import re
from contextlib import ExitStack

import pytest

from tests.bot.review.samples import check, failure
from tests.conftest import leave_ci
from tests.e2e.forges import GitHubJob, GitLabJob
from tests.e2e.shop import FILE, RED, SECRET, Shop
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab
from tests.fakes.jira import FakeJira


@pytest.fixture(scope="module", params=[(FakeGitHub, "cloud"), (FakeGitLab, "data-center")], ids=["github", "gitlab"])
def shop(request, tmp_path_factory):
    with ExitStack() as stack:
        leave_ci(stack.enter_context(pytest.MonkeyPatch.context()))
        yield Shop(tmp_path_factory.mktemp("correlation"), stack, *request.param)


@pytest.fixture(params=["terminal", "api"])
def correlate(request, shop):
    return getattr(shop, request.param)


def path_to(chain, kind):
    """The labels from the start to the first hop of that kind."""
    hops = {hop["id"]: hop for hop in chain["hops"]}
    hop, labels = next((each for each in hops.values() if each["kind"] == kind), None), []
    assert hop, chain
    while hop:
        labels.insert(0, hop["label"])
        hop = hops.get(hop.get("parent"))
    return labels


def stops(chain):
    return {(stop["kind"], stop["cause"]) for stop in chain["breaks"]}


def test_an_error_leads_to_its_commit_change_ticket_page_and_frame(shop, correlate):
    chain = correlate("WEB-1")
    behind = ["WEB-1", shop.commit, shop.name(shop.pull), "SHOP-42"]
    assert path_to(chain, "page") == [*behind, "confluence:65601"]
    assert path_to(chain, "frame") == [*behind, f"figma:{FILE}/1:2"]
    hops = {hop["kind"]: hop for hop in chain["hops"]}
    titles = [hops[kind]["title"] for kind in ("error", "task", "page", "frame")]
    assert titles == ["TypeError: zebra", "Round zebra totals", "Zebra rounding rules", "Zebra checkout"]
    assert hops["task"]["why"] == "named in the branch"
    assert all(hop["why"] for hop in chain["hops"][1:])
    assert chain["breaks"] == []


def test_either_edition_of_jira_serves_either_forge(shop):
    with FakeJira("data-center" if shop.jira.cloud else "cloud") as other:
        other.add_issue("SHOP-42", "From the other edition", f"See {shop.page} and {shop.frame}")
        chain = shop.terminal("WEB-1", env={"WHYRED_JIRA_EMAIL": ""} | other.bot_environment())
    assert [hop["title"] for hop in chain["hops"] if hop["kind"] == "task"] == ["From the other edition"]
    assert path_to(chain, "page")[:-1] == path_to(chain, "frame")[:-1] == path_to(chain, "task")


def test_where_sentry_suspects_nothing_the_release_is_ranked(shop, correlate):
    assert path_to(correlate("WEB-2"), "task") == ["WEB-2", shop.commit, shop.name(shop.pull), "SHOP-42"]


def test_a_failing_test_leads_to_its_commit_change_and_ticket(shop, correlate):
    if correlate == shop.terminal:
        assert not shop.repo.report("--base", shop.start)["ok"]
    behind = ["test_cart.py::test_total", shop.commit, shop.name(shop.pull), "SHOP-42"]
    assert path_to(correlate("test_total"), "task") == behind


def test_a_ticket_leads_to_its_failing_checks(shop):
    shop.jira.add_issue("SHOP-50", "Zebra discounts")
    red, other = shop.open("feature/SHOP-50"), shop.open("shop-500")
    shop.watch(shop.forge.finish_run(red, {"lint": None, "test": RED}))
    shop.forge.finish_run(other, {"types": "error"})
    for chain in (shop.terminal("SHOP-50"), stored := shop.api("SHOP-50")):
        assert path_to(chain, "run")[:2] == ["SHOP-50", shop.name(red)]
        assert [hop["title"] for hop in chain["hops"] if hop["kind"] == "run"] == ["test"]
    assert path_to(stored, "failure") == ["SHOP-50", shop.name(red), "test_cart.py::test_total"]


@pytest.mark.parametrize(
    ("env", "options", "stop", "kept"),
    [
        ({"WHYRED_JIRA_TOKEN": ""}, [], ("task", "missing"), "change"),
        ({"WHYRED_FIGMA_TOKEN": "expired"}, [], ("frame", "auth"), "page"),
        ({}, ["--depth", "3"], ("page", "limit"), "task"),
    ],
    ids=["missing", "auth", "limit"],
)
def test_a_stop_has_its_cause_and_the_rest_stands(shop, env, options, stop, kept):
    chain = shop.terminal("WEB-1", *options, env=env)
    assert stop in stops(chain)
    assert {cause for _, cause in stops(chain)} == {stop[1]}
    assert path_to(chain, kept)[0] == "WEB-1"


def test_each_provider_stops_for_its_own_cause_in_one_walk(shop):
    broken, closed, busy = (shop.confluence.add_page(id, "Zebra") for id in (701, 702, 703))
    for id, status in ((701, 400), (702, 403), (703, 429)):
        shop.confluence.fail("GET", f"/{id}$", status, headers={"Retry-After": "3600"} if status == 429 else {})
    pull = shop.open("many-ends", body=f"SHOP-404 and SHOP-42. {broken} {closed} {busy}")
    for chain in (shop.terminal(shop.name(pull)), shop.api(shop.name(pull))):
        causes = {stop["label"].removeprefix("confluence:"): stop["cause"] for stop in chain["breaks"]}
        assert causes.items() >= {"SHOP-404": "empty", "701": "refused", "702": "auth", "703": "limit"}.items()
        assert path_to(chain, "frame") == [shop.name(pull), "SHOP-42", f"figma:{FILE}/1:2"]


def test_only_the_keys_of_known_projects_are_tickets(shop):
    for key in ("UTF-8", "SHA-256", "CVE-2031"):  # Jira would answer for these, if it were asked
        shop.jira.add_issue(key, "Of another team")
    pull = shop.open("utf-8", title="Use UTF-8 and SHA-256", body="It closes CVE-2031-1, as asked in SHOP-42.")
    chain = shop.api(shop.name(pull))
    tasks = [(each["label"], each["why"]) for each in chain["hops"] + chain["breaks"] if each["kind"] == "task"]
    assert tasks == [("SHOP-42", "named in the description")]
    assert not [seen.path for seen in shop.jira.requests if "/issue/" in seen.path and "/SHOP-" not in seen.path]


def test_an_unknown_reference_lists_the_forms(shop):
    done = shop.repo.whyred("correlate", "UTF-8", env=shop.environment)
    answer = shop.bot.get("/api/v1/correlate", shop.token, ref="UTF-8")
    assert (done.returncode, answer.status_code) == (2, 400)
    assert all(form in text for form in ("SHOP-42", "figma:") for text in (done.stderr, answer.text))


def test_a_token_without_the_trackers_scope_gets_keys_and_costs_trackers_nothing(shop):
    pull = shop.open("shop-42-again", body=links_with_titles(shop))
    asked = [len(fake.requests) for fake in shop.trackers]
    chain = shop.api(shop.name(pull), shop.plain_token)
    assert path_to(chain, "task") == [shop.name(pull), "SHOP-42"]
    assert SECRET not in json.dumps(chain).lower()
    assert [len(fake.requests) for fake in shop.trackers] == asked


def links_with_titles(shop):
    by_title = f"{shop.confluence.site}/display/ENG/Zebra+rounding+rules"
    return f"{shop.page} {by_title} {shop.frame} {shop.error['permalink']}"


def everything_shown(shop, folder, branch):
    """What the bot and a CI job put before the readers of the repository, by where."""
    pull = shop.open(branch, body=links_with_titles(shop))
    shop.watch(shop.forge.finish_run(pull, {"test": RED}))
    shown = {"the bot's review": "\n".join(each["body"] for each in pull.comments + pull.review_comments)}

    pull = shop.open(f"{branch}-in-ci", body=links_with_titles(shop))
    job = (GitHubJob if shop.sign == "#" else GitLabJob)(shop.repo, shop.forge, folder, pull)
    trackers = {name: value for name, value in shop.environment.items() if shop.forge.NAME.upper() not in name}
    head, summary = shop.repo.git("rev-parse", pull.branch), folder / f"{branch}.md"
    suspect = {"sha": head, "subject": "Work", "confidence": "likely", "reason": "changed total()"}
    suspect |= {"change": shop.name(pull), "tickets": ["SHOP-42"]}
    ci = trackers | {"GITHUB_STEP_SUMMARY": str(summary), "CI_PROJECT_VISIBILITY": shop.forge.visibility}
    log = job.publish(check(failure(line=2, suspects=[suspect])), ticket_projects=["SHOP"], env=ci)
    shown["the step's review"] = "\n".join(each["body"] for each in pull.comments + pull.review_comments)
    shown["the step's log"] = log + (summary.read_text(encoding="utf-8") if summary.exists() else "")

    ci |= job.variables(pull, "checks", 77, 1, shop.forge.TOKEN)
    shown["correlate in a job"] = json.dumps(shop.terminal(shop.name(pull), env=ci))

    error = shop.sentry.add_issue(f"WEB-{pull.number}", "OSError: zebra", release="1.1", suspect=shop.sha)
    assert shop.bot.post("sentry", *shop.sentry.webhook(error)).status_code == 202
    shop.bot.settle()
    shown["the change behind an error"] = "\n".join(each["body"] for each in shop.pull.comments)
    return shown


def test_a_public_repository_shows_keys_and_no_words_of_any_tracker(shop, tmp_path):
    with shop.public():
        shown = everything_shown(shop, tmp_path, "shop-42-public")
    assert not re.findall(rf"(?is).{{0,200}}(?:{SECRET}|WEB-).{{0,200}}", json.dumps(shown))
    for place in ("the bot's review", "the step's review", "correlate in a job"):
        assert "SHOP-42" in shown[place], (place, shown[place])

    shown = everything_shown(shop, tmp_path, "shop-42-private")  # the same steps do tell a private one
    for place in ("the bot's review", "correlate in a job", "the change behind an error"):
        assert SECRET in shown[place].lower(), (place, shown[place])
    stored = shop.bot.get("/api/v1/reports", shop.plain_token, repository="acme/shop").text
    assert "SHOP-42" in stored
    assert SECRET not in stored.lower()
