"""A person's open merge requests, from the list that spans all projects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC
from functools import partial

from pydantic import AliasPath, AwareDatetime, BaseModel, Field

from bot.errors import ProviderError
from bot.providers import blocks
from bot.providers.blocks import OpenChange, Remark, Role
from bot.providers.gitlab.api import Access, Api
from bot.providers.gitlab.source import Visibility
from checks.threads import at_once, run_in_background
from digest.model import Ask

_USERNAME = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,254}"
_TROUBLES = {
    "failed": "pipeline failed",
    "requested_changes": "changes requested",
    "ci_must_pass": "pipeline has not passed",
    "need_rebase": "needs a rebase",
}
_STATES = {
    "success": "pipeline passed",
    "ci_still_running": "pipeline running",
    "not_approved": "not approved",
    "mergeable": "can be merged",
}


class _User(BaseModel):
    username: str = ""
    name: str = ""
    bot: bool = False


class _Merge(BaseModel):
    iid: int
    project_id: int
    title: str
    author: _User | None = None
    reference: str = Field(validation_alias=AliasPath("references", "full"))
    draft: bool = False
    has_conflicts: bool = False
    blocking_discussions_resolved: bool = True
    detailed_merge_status: str | None = None
    pipeline: str | None = Field(default=None, validation_alias=AliasPath("head_pipeline", "status"))

    @property
    def repository(self) -> str:
        return self.reference.partition("!")[0]

    def read(self, site: str, public: set[str]) -> OpenChange:
        words = self.pipeline, self.detailed_merge_status
        flags = {"conflicts": self.has_conflicts, "unresolved threads": not self.blocking_discussions_resolved}
        return OpenChange(
            id=self.reference,
            title=self.title,
            url=f"{site}/{self.repository}/-/merge_requests/{self.iid}",
            repository=self.repository,
            private=self.repository not in public,
            author=self.author.username if self.author else "",
            draft=self.draft,
            troubles=[_TROUBLES[each] for each in words if each in _TROUBLES] + [it for it in flags if flags[it]],
            states=[_STATES[each] for each in words if each in _STATES],
        )


class _Note(BaseModel):
    id: int
    body: str
    author: _User
    created_at: AwareDatetime
    system: bool = False
    internal: bool | None = None
    confidential: bool | None = None
    resolved: bool | None = None


@dataclass(frozen=True)
class Merges:
    site: str
    access: Access

    def open(self, ask: Ask, role: Role) -> Sequence[OpenChange]:
        return [change for _, change in self._list(ask, role)]

    def remarked(self, ask: Ask) -> Sequence[OpenChange]:
        since = f"{ask.since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
        found = self._list(ask, "author", updated_after=since)[: blocks.MAX_REMARKED]
        return [each.result() for each in at_once([partial(self._with_notes, *each) for each in found], 10)]

    def _list(self, ask: Ask, role: Role, **more: str) -> list[tuple[_Merge, OpenChange]]:
        mapped = blocks.account(ask, "gitlab", _USERNAME)
        with run_in_background(self._public) as public:
            found = self._find_merge_requests(ask, role, mapped, more)
        return [(each, each.read(self.site, public.result())) for each in found]

    def _find_merge_requests(self, ask: Ask, role: Role, mapped: str | None, more: dict[str, str]) -> list[_Merge]:
        api, name = self._api(), mapped or self._own_name()
        # Without `scope`, only those that the token's own user made are listed.
        query = {"scope": "all", "state": "opened", f"{role}_username": name, "order_by": "updated_at", "sort": "desc"}
        found: list[_Merge] = []
        for number in range(1, blocks.MAX_CHANGES // 100 + 1):
            page = api.get("/merge_requests", list[_Merge], **query, **more, per_page="100", page=str(number))
            found += [each for each in page if blocks.covers(ask, each.repository)]
            if len(page) < 100:
                break
        else:
            if len(found) <= ask.limit:
                raise blocks.too_many()
        if mapped and not found and not api.get("/users", list[_User], username=mapped):
            raise ProviderError("rejected", f"GitLab has no user {mapped}. Correct `gitlab` under [people.NAME].")
        return found

    def _own_name(self) -> str:
        if (user := self._api().get("/user", _User)).bot:
            raise blocks.not_a_person("gitlab")
        return user.username

    def _public(self) -> set[str]:
        """The list does not say whose merge requests anyone may read. A project that is not found here is private."""
        query = {"membership": "true", "visibility": "public", "order_by": "last_activity_at", "per_page": "100"}
        try:
            projects = self._api().get("/projects", list[Visibility], **query)
        except ProviderError:
            return set()
        return {each.path_with_namespace for each in projects if "change" in each.read().public}

    def _with_notes(self, merge: _Merge, change: OpenChange) -> OpenChange:
        path = f"/projects/{merge.project_id}/merge_requests/{merge.iid}/notes"
        remarks = [
            Remark(f"{it.author.username} {it.author.name}", it.body, it.created_at, f"note_{it.id}", bool(it.resolved))
            for it in self._api().get(path, list[_Note], sort="desc", per_page="100")
            if not (it.system or it.internal or it.confidential)
        ]
        return replace(change, remarks=remarks)

    def _api(self) -> Api:
        return Api(self.access).hurried()
