"""A pipeline and its child pipelines, which are one run."""

from dataclasses import dataclass, field

from bot.errors import ProviderError
from bot.providers.gitlab.api import Api
from bot.providers.gitlab.records import ENDED, Job, Pipeline


@dataclass
class Family:
    root: Pipeline
    pipelines: list[Pipeline] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)  # the latest of each; a child's are named `bridge / job`
    retries: int = 0

    @property
    def ended(self) -> bool:
        return all(pipeline.status in ENDED for pipeline in self.pipelines)


def family_of(api: Api, pipeline: Pipeline) -> Family:
    """A child does not name its parent, so that is looked for among the commit's pipelines."""
    roots = [pipeline]
    if pipeline.source == "parent_pipeline":
        listed = api.get_all(f"{pipeline.project}/pipelines", list[Pipeline], sha=pipeline.sha)
        roots = [api.get(each.path, Pipeline) for each in listed if each.id < pipeline.id]  # a list leaves out `tag`
    for root in roots:
        family = Family(root)
        _gather(api, family, root)
        if any(each.id == pipeline.id for each in family.pipelines):
            return family
    raise ProviderError("missing", f"Pipeline {pipeline.id} is a child that its parent has replaced.")


def attempt(api: Api, family: Family) -> int:
    """GitLab counts no attempts, so each retry is one. A retried bridge shows only by the child that it left behind."""
    root, ids = family.root, {pipeline.id for pipeline in family.pipelines}
    if len(ids) == 1:
        return 1 + family.retries
    children = api.get_all(f"{root.project}/pipelines", list[Pipeline], sha=root.sha, source="parent_pipeline")
    left = [each for each in children if each.id not in ids and root.id < each.id < max(ids) and each.ref == root.ref]
    return 1 + family.retries + sum(1 + _latest_jobs(api, each)[1] for each in left)


def _gather(api: Api, family: Family, pipeline: Pipeline, prefix: str = "", may_fail: bool = False) -> None:
    jobs, retries = _latest_jobs(api, pipeline)
    family.pipelines.append(pipeline)
    family.retries += retries
    for job in jobs:
        name, allowed, child = prefix + job.name, may_fail or job.allow_failure, job.downstream_pipeline
        before = len(family.jobs)
        if child and child.source == "parent_pipeline":
            _gather(api, family, child, f"{name} / ", allowed)
        below = {each.outcome for each in family.jobs[before:]}
        # A bridge gives way to its child's jobs, unless that would hide its failure.
        if not below or (job.status == "failed" and not allowed and below <= {"passed", "skipped"}):
            family.jobs.append(job.model_copy(update={"name": name, "allow_failure": allowed}))


def _latest_jobs(api: Api, pipeline: Pipeline) -> tuple[list[Job], int]:
    """And how many retries led to them."""
    listed = api.get_all(f"{pipeline.path}/jobs", list[Job], include_retried="true")
    listed += api.get_all(f"{pipeline.path}/bridges", list[Job])
    tried = {job.id: job for job in listed}  # a job that is added meanwhile shifts the pages
    latest = {job.name: job for _, job in sorted(tried.items())}
    return list(latest.values()), len(tried) - len(latest)
