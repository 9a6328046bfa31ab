"""Reads the job from GitHub Actions' variables and event file."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bot.git.fetch import Login
from bot.providers.ci import Job
from bot.providers.github import workflow_run
from checks.errors import InputError
from checks.report import Run

FILES = r"\.github/(workflows|actions)/.+|(.*/)?action\.ya?ml"  # that say what CI runs


def job(environ: Mapping[str, str]) -> Job | None:
    repository = environ.get("GITHUB_REPOSITORY")
    if not repository or not any(map(environ.get, ("GITHUB_ACTIONS", "GITHUB_EVENT_PATH", "GITHUB_REF"))):
        return None
    event = read_event(environ.get("GITHUB_EVENT_PATH"))
    server = environ.get("GITHUB_SERVER_URL", "https://github.com")
    run_id, token = environ.get("GITHUB_RUN_ID", ""), environ.get("GITHUB_TOKEN")
    default_branch = event.get("repository", {}).get("default_branch")
    tag = environ.get("GITHUB_REF", "").startswith("refs/tags/")  # which may be named like a branch
    job = Job(
        repository=repository,
        run=Run(
            id=run_id,
            attempt=int(environ.get("GITHUB_RUN_ATTEMPT") or 1),
            url=f"{server}/{repository}/actions/runs/{run_id}" if run_id else None,
        ),
        name="/".join(filter(None, map(environ.get, ("GITHUB_WORKFLOW", "GITHUB_JOB", "WHYRED_STEP")))),
        branch=None if tag else environ.get("GITHUB_REF_NAME"),
        base_branch=default_branch,
        own_code=not tag and environ.get("GITHUB_EVENT_NAME") in ("push", "schedule"),
        login=Login(server, "x-access-token", token) if token else None,
        api=environ.get("GITHUB_API_URL"),
        api_token=token,
        config_file=_get_workflow_file(environ, repository),
        private=event.get("repository", {}).get("private") is True,
        outputs=environ.get("GITHUB_OUTPUT"),
        refusal=_refusal(environ.get("GITHUB_EVENT_NAME"), event, repository),
        find_history_doubt=partial(_find_history_doubt, environ),
        identify=partial(_identify, environ),
    )
    if followed := event.get("workflow_run"):
        name = f"{job.name}/{followed.get('workflow_id')}"  # one workflow may follow several
        return replace(job, name=name, origin=workflow_run.origin(followed, repository, server))
    if pull := event.get("pull_request") or _pull_of_ref(environ):
        head, base = pull.get("head", {}), pull.get("base", {})
        return replace(
            job,
            branch=head.get("ref"),
            change=f"{repository}#{pull.get('number') or event.get('number')}",
            description=f"{pull.get('title') or ''}\n{pull.get('body') or ''}",
            head=head.get("sha"),
            base=base.get("sha"),
            base_branch=base.get("ref"),
        )
    if group := event.get("merge_group"):
        return replace(
            job, base=group.get("base_sha"), base_branch=group.get("base_ref", "").removeprefix("refs/heads/")
        )
    # On any other branch, the push before this one is part of the same change and could excuse its faults.
    if job.branch == default_branch and event.get("before", "").strip("0"):
        return replace(job, base=event["before"])
    return job


def _get_workflow_file(environ: Mapping[str, str], repository: str) -> str | None:
    path = environ.get("GITHUB_WORKFLOW_REF", "").rpartition("@refs/")[0]
    return path.removeprefix(f"{repository}/") if path.startswith(f"{repository}/") else None


def _find_history_doubt(environ: Mapping[str, str], workflow: str) -> str | None:
    from bot.providers.github import workflow_file  # a green run does not read history

    has_variant = "WHYRED_VARIANT" in environ  # the Action always sets it
    return workflow_file.find_history_doubt(environ.get("GITHUB_JOB", ""), workflow, has_variant=has_variant)


def _identify(environ: Mapping[str, str], audience: str) -> str:
    from bot.providers.github import identity  # `run` loads no HTTP client

    url, token = environ.get("ACTIONS_ID_TOKEN_REQUEST_URL"), environ.get("ACTIONS_ID_TOKEN_REQUEST_TOKEN")
    return identity.token(url, token, audience)


def _refusal(trigger: str | None, event: dict[str, Any], repository: str) -> str | None:
    """These two triggers give a write token and secrets, whoever wrote the change."""
    if trigger == "pull_request_target":
        source = event.get("pull_request", {}).get("head", {}).get("repo")
    elif trigger == "workflow_run":
        source = event.get("workflow_run", {}).get("head_repository")
    else:
        return None
    if (source or {}).get("full_name", "").lower() == repository.lower():
        return None
    return (
        f"Refusing to run a fork's recipes under {trigger}, which has a write token and secrets."
        " Run them on pull_request, and post from a workflow_run workflow with `mode: publish`."
    )


def _pull_of_ref(environ: Mapping[str, str]) -> dict[str, Any]:
    """What the variables alone say of a pull request, for a job that has no event file."""
    ref = re.fullmatch("refs/pull/([0-9]+)/(?:merge|head)", environ.get("GITHUB_REF", ""))
    head, base = environ.get("GITHUB_HEAD_REF"), environ.get("GITHUB_BASE_REF")
    return {"number": ref[1], "head": {"ref": head}, "base": {"ref": base}} if ref else {}


def read_event(path: str | None) -> dict[str, Any]:
    try:
        return dict(json.loads(Path(path).read_bytes())) if path else {}
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"GITHUB_EVENT_PATH: {path} is not a readable event: {error}") from error
