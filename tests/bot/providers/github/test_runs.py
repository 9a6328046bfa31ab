import pytest

from bot.providers import current_job


def test_a_push_to_the_default_branch_is_evidence_and_no_change(github, host):
    github.open_pull("main", "cart")
    run = host.run("acme/shop", github.finish_run("main", {}).id)
    assert (run.own_code, run.change, run.branch, run.default_branch, run.private) == (True, None, "main", "main", True)


def test_a_push_to_a_pull_requests_branch_is_compared_with_where_it_left_its_target(github, host, repo):
    left_at = repo.git("rev-parse", "main")
    repo.git("switch", "-q", "main")
    repo.commit("Move on")
    run = host.run("acme/shop", github.finish_run("cart", {}).id)
    assert (run.change, run.base, run.base_branch, run.own_code) == ("acme/shop#31", left_at, "main", True)


def test_a_forks_run_finds_its_own_pull_request_and_not_the_one_listed(github, host):
    github.open_pull("cart", fork="someone/another")
    pull = github.open_pull("cart", fork="someone/shop", title="Round totals", body="SHOP-42")
    ended = github.finish_run(pull, {})
    assert ended.record["pull_requests"] == [{"number": 31}]
    run = host.run("acme/shop", ended.id)
    assert (run.change, run.fork, run.description) == ("acme/shop#33", True, "Round totals\nSHOP-42")


@pytest.mark.parametrize("event", ["pull_request", "pull_request_target", "push"])
def test_a_forks_main_is_no_evidence(github, host, event):
    ended = github.finish_run(github.open_pull("main", fork="someone/shop"), {}, event=event)
    assert not host.run("acme/shop", ended.id).own_code


def test_a_deleted_fork_has_no_change(github, host):
    ended = github.finish_run(github.pulls[31], {})
    ended.record["head_repository"] = None
    run = host.run("acme/shop", ended.id)
    assert (run.change, run.fork) == (None, True)


@pytest.mark.parametrize("event", ["workflow_run", "issue_comment", "dynamic"])
def test_a_run_that_may_check_out_anything_speaks_for_no_branch_or_change(github, host, event):
    run = host.run("acme/shop", github.finish_run("cart", {}, event=event).id)
    assert (run.own_code, run.change) == (False, None)


@pytest.mark.parametrize("event", ["merge_group", "push"])
def test_a_merge_queues_run_has_a_base_and_is_no_evidence(github, host, repo, event):
    base = repo.git("rev-parse", "main")
    repo.git("branch", queue := f"gh-readonly-queue/release/2/pr-31-{base}")
    run = host.run("acme/shop", github.finish_run(queue, {}, event=event).id)
    assert (run.base, run.base_branch, run.own_code, run.change) == (base, "release/2", False, None)


def test_a_workflow_keeps_one_name_of_its_own(github, host):
    first, namesake = github.finish_run("main", {}), github.finish_run("main", {}, path=".github/workflows/docs.yml")
    first.record["name"] = "CI for Round totals"
    assert [host.run("acme/shop", run.id).name for run in (first, namesake)] == ["CI", ".github/workflows/docs.yml"]


def test_a_renamed_repository_is_known_by_its_new_name(github, host):
    ended = github.finish_run("main", {})
    github.rename("acme/store")
    ended.record["head_repository"]["full_name"] = "acme/store"
    run = host.run("acme/shop", ended.id)
    assert (run.repository, run.own_code) == ("acme/store", True)


@pytest.mark.parametrize("tag", ["main", "v1"])
def test_a_tags_run_is_no_evidence(github, host, tag):
    ended = github.finish_run("cart", {})
    ended.record["head_branch"] = tag
    assert not host.run("acme/shop", ended.id).own_code
    named = {"GITHUB_REF": f"refs/tags/{tag}", "GITHUB_REF_NAME": tag}
    job = current_job({"GITHUB_REPOSITORY": "acme/shop", "GITHUB_EVENT_NAME": "push"} | named)
    assert (job.own_code, job.branch) == (False, None)


def test_a_push_stays_evidence_when_its_branch_moves_on(github, host, repo):
    ended = github.finish_run("main", {})
    repo.git("switch", "-q", "main")
    repo.commit("Move on")
    assert host.run("acme/shop", ended.id).own_code
