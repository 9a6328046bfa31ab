"""What a walk reads of the fake GitHub: commits, issues, runs by commit, and search."""

import re
from base64 import encodebytes
from dataclasses import dataclass, field

from tests.fakes.github_checks import REPO
from tests.fakes.server import FakeServer, RefusalError, reply, route


@dataclass
class Issue:
    number: int
    title: str
    body: str | None
    comments: list = field(default_factory=list)
    author: str = "contributor"
    closed: bool = False


class Lookups(FakeServer):
    def __init__(self):
        super().__init__()
        self.issues = {}
        self.twins = []

    def add_issue(self, title, body=None, *, number=None):
        issue = Issue(number or max(self.issues, default=11) + 1, title, body)
        self.issues[issue.number] = issue
        return issue

    @route("GET", f"{REPO}/commits/<sha>")
    def get_commit(self, request, sha, **_):
        self._require_commit(sha)
        sha, name, date, message = self._commit_fields(sha)
        return reply({"sha": sha, "commit": {"message": message, "author": {"name": name, "date": date}}})

    @route("GET", f"{REPO}/contents")
    def get_top_folder(self, request, **_):
        return self.get_content(request, "")

    @route("GET", f"{REPO}/contents/<path:path>")
    def get_content(self, request, path, **_):
        found = self._content(request.args.get("ref"), path)
        if found is None:
            raise RefusalError(404, "Not Found")
        if isinstance(found, dict):
            return reply([{"name": name, "type": "dir" if folder else "file"} for name, folder in found.items()])
        content = encodebytes(found).decode() if len(found) <= 2**20 else ""
        return reply({"name": path.rpartition("/")[2], "type": "file", "size": len(found), "content": content})

    @route("GET", f"{REPO}/issues/<int:number>")
    def get_issue(self, request, number, **_):
        found = self.issues.get(number) or self._pull(number)
        issue = {"number": number, "title": found.title, "body": found.body, "state": "open"}
        issue |= {"user": {"login": "contributor"}, "repository_url": f"{self.url}/repos/{self.repository}"}
        return reply(issue | ({} if number in self.issues else {"pull_request": {"url": self._describe(found)["url"]}}))

    @route("GET", f"{REPO}/pulls/<int:number>/reviews")
    def list_reviews(self, request, number, **_):
        return self._page(request, self._pull(number).reviews)

    @route("GET", f"{REPO}/actions/runs")
    def list_runs(self, request, **_):
        runs = [run.record for run in self.runs.values() if request.args.get("head_sha") in (None, run.commit)]
        runs = [run for run in runs if request.args.get("branch") in (None, run["head_branch"])]
        runs = [run for run in runs if run["created_at"] >= request.args.get("created", "").removeprefix(">=")]
        return self._page(request, runs[::-1][:1000], "workflow_runs")

    @route("GET", "/<any(orgs, users):kind>/<login>/repos")
    def list_repositories(self, request, kind, login):
        if not self.repository.startswith(f"{login}/"):
            raise RefusalError(404, "Not Found")
        listed = [] if kind == "users" and self.private else [self._summary(self.repository)]
        return self._page(request, [each | {"default_branch": "main"} for each in listed])

    @route("GET", f"{REPO}/actions/jobs/<int:id>")
    def get_job(self, request, id, **_):
        for job in (job for run in self.runs.values() for job in run.jobs if job["id"] == id):
            return reply(job)
        raise RefusalError(404, "Not Found")

    def search(self, _, query, type, first):
        """GraphQL's. Places add up, so a second `repo:` widens a search. Branch names are not searched."""
        terms = re.findall(r'"[^"]*"|\S+', query.lower())
        words = [term.strip('"') for term in terms if term.startswith('"') or ":" not in term]
        places = {term.partition(":")[2] for term in terms if term.startswith(("repo:", "user:", "org:"))}
        if places and not places & {self.repository.lower(), self.repository.lower().partition("/")[0]}:
            return {"nodes": []}
        things = [
            *([] if "is:issue" in terms else self.pulls.values()),
            *([] if "is:pr" in terms else self.issues.values()),
        ]
        found = [it for it in things if all(word in f"{it.title} {it.body or ''}".lower() for word in words)]
        found = [it for it in found if "is:open" not in terms or self._node(it)["state"] == "OPEN"]
        return {"nodes": [self._node(it) for it in found[::-1][:first]]}

    def _node(self, it):
        node = {"__typename": "Issue", "number": it.number, "title": it.title, "body": it.body or "", "state": "OPEN"}
        node["author"] = {"login": "contributor"}
        node["repository"] = {"nameWithOwner": self.repository, "isPrivate": self.private}
        if isinstance(it, Issue):
            return node
        head = {"headRefName": it.branch, "headRefOid": self._sha(it.branch)}
        return node | head | {"__typename": "PullRequest", "state": "MERGED" if it.merged_as else "OPEN"}
