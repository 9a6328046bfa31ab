"""Reads the job from GitLab CI's variables."""

from collections.abc import Mapping
from dataclasses import replace

from bot.git.fetch import Login
from bot.providers.ci import Job
from checks.report import Run

FILES = r".*\.gitlab-ci\.ya?ml|\.gitlab(-ci)?/.+\.ya?ml"  # that say what CI runs, unless a project names others


def job(environ: Mapping[str, str]) -> Job | None:
    ci = variables(environ)
    if "PROJECT_PATH" not in ci or not (environ.get("GITLAB_CI") or "API_V4_URL" in ci):
        return None
    server, token = ci.get("SERVER_URL"), ci.get("JOB_TOKEN")
    identity = environ.get("WHYRED_ID_TOKEN")  # its audience is fixed in the job's `id_tokens`
    job = Job(
        repository=ci["PROJECT_PATH"],
        # GitLab counts no attempts, and needs none: a job can be retried only once it has ended.
        run=Run(id=ci.get("PIPELINE_ID", ""), url=ci.get("PIPELINE_URL")),
        name=ci.get("JOB_NAME", ""),
        branch=ci.get("COMMIT_BRANCH"),  # a tag's pipeline has none
        base_branch=ci.get("DEFAULT_BRANCH"),
        login=Login(server, "gitlab-ci-token", token) if server and token else None,
        api=ci.get("API_V4_URL"),
        api_token=environ.get("GITLAB_TOKEN", "").strip() or None,
        config_file=ci.get("CONFIG_PATH"),
        private=ci.get("PROJECT_VISIBILITY") == "private",
        identify=(lambda audience: identity) if identity else None,
    )
    if iid := ci.get("MERGE_REQUEST_IID"):
        target = ci.get("MERGE_REQUEST_PROJECT_PATH", job.repository)  # a fork's pipeline runs in the fork
        return replace(
            job,
            repository=target,
            branch=ci.get("MERGE_REQUEST_SOURCE_BRANCH_NAME"),
            change=f"{target}!{iid}",
            description=f"{ci.get('MERGE_REQUEST_TITLE', '')}\n{ci.get('MERGE_REQUEST_DESCRIPTION', '')}",
            # Only merged-results and train pipelines name the two branches' commits. They check out a merge.
            head=ci.get("MERGE_REQUEST_SOURCE_BRANCH_SHA") or ci.get("COMMIT_SHA"),
            merge=ci.get("COMMIT_SHA") if "MERGE_REQUEST_SOURCE_BRANCH_SHA" in ci else None,
            base=ci.get("MERGE_REQUEST_TARGET_BRANCH_SHA") or ci.get("MERGE_REQUEST_DIFF_BASE_SHA"),
            base_branch=ci.get("MERGE_REQUEST_TARGET_BRANCH_NAME"),
        )
    job = replace(job, own_code=bool(job.branch) and runs_own_code(ci.get("PIPELINE_SOURCE")))
    # On any other branch, the push before this one is part of the same change and could excuse its faults.
    if job.branch == job.base_branch and ci.get("COMMIT_BEFORE_SHA", "").strip("0"):
        return replace(job, base=ci["COMMIT_BEFORE_SHA"])
    return job


def variables(environ: Mapping[str, str]) -> dict[str, str]:
    """The CI_* variables, without that prefix. GitLab leaves some empty where they do not apply."""
    return {name.removeprefix("CI_"): value for name, value in environ.items() if name.startswith("CI_") and value}


def runs_own_code(source: str | None) -> bool:
    """Whoever starts a pipeline in any other way can give it variables, or another branch's code."""
    return source in ("push", "schedule")
