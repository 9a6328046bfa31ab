"""What a walk reads of the fake GitLab: issues, and searches of a project or a group."""

from dataclasses import dataclass, field
from urllib.parse import unquote

from werkzeug import Response

from tests.fakes import gitlab_graphql
from tests.fakes.gitlab_desk import account
from tests.fakes.gitlab_pipelines import PROJECT, one
from tests.fakes.server import FakeServer, RefusalError, reply, route


@dataclass
class Issue:
    number: int
    title: str
    body: str | None
    confidential: bool
    discussions: list = field(default_factory=list)
    author: str = "contributor"
    closed: bool = False

    @property
    def comments(self):
        return [note for each in self.discussions for note in each["notes"]]


class Lookups(FakeServer):
    def __init__(self):
        super().__init__()
        self.issues = {}
        self.twins = []
        features = ("repository", "merge_requests", "issues", "builds")
        self.features = {f"{name}_access_level": "enabled" for name in features} | {"public_jobs": True}

    def add_issue(self, title, body=None, *, number=None, confidential=False):
        issue = Issue(number or max(self.issues, default=11) + 1, title, body, confidential)
        self.issues[issue.number] = issue
        return issue

    @route("GET", f"{PROJECT}/repository/files/<file>/raw")
    def get_file(self, request, file, **_):
        if not isinstance(found := self._content(request.args.get("ref"), unquote(file)), bytes):
            raise RefusalError(404, "404 File Not Found")
        return Response(found, mimetype="text/plain")

    @route("GET", f"{PROJECT}/repository/tree")
    def list_tree(self, request, **_):
        if not isinstance(found := self._content(request.args.get("ref"), request.args.get("path", "")), dict):
            raise RefusalError(404, "404 Tree Not Found")
        return self._page(request, [{"name": name, "type": "tree" if it else "blob"} for name, it in found.items()])

    @route("GET", f"{PROJECT}/issues")
    def list_issues(self, request, **_):
        found = searched(request, map(self._describe_issue, reversed(self.issues.values())))
        found = [it for it in found if request.args.get("state") in (None, "all", it["state"])]
        return self._page(
            request, [it for it in found if request.args.get("author_id", type=int) in (None, it["author"]["id"])]
        )

    @route("GET", f"{PROJECT}/issues/<int:iid>")
    def get_issue(self, request, iid, **_):
        return reply(self._describe_issue(self._issue(iid)))

    @route("GET", f"{PROJECT}/issues/<int:iid>/discussions")
    def list_discussions_of_issue(self, request, iid, **_):
        return self._page(request, self._issue(iid).discussions)

    @route("GET", "/api/v4/groups/<group>/<any(issues, merge_requests):kind>")
    def list_in_group(self, request, group, kind):
        if not self.repository.startswith(f"{unquote(group)}/"):
            raise RefusalError(404, "404 Group Not Found")
        request.project_id = self.PROJECT_ID
        return self.list_issues(request) if kind == "issues" else self.list_merge_requests(request)

    @route("GET", "/api/v4/groups/<group>/projects")
    def list_projects_of_group(self, request, group):
        if not self.repository.startswith(f"{unquote(group)}/"):
            raise RefusalError(404, "404 Group Not Found")
        project = self._project(self.PROJECT_ID) | {"visibility": self.visibility} | self.features
        return self._page(request, [project | {"path_with_namespace": it} for it in (self.repository, *self.twins)])

    @route("POST", "/api/graphql")
    def graphql(self, request):
        self._token(request)
        return reply(gitlab_graphql.answer(self, request.get_json()["query"]))

    def _issue(self, iid):
        return one((issue for issue in self.issues.values() if issue.number == iid), "Issue")

    def _describe_issue(self, issue):
        return {
            "iid": issue.number,
            "title": issue.title,
            "description": issue.body,
            "state": "closed" if issue.closed else "opened",
            "confidential": issue.confidential,
            "author": account(issue.author),
            "references": {"full": f"{self.repository}#{issue.number}"},
        }


def searched(request, items):
    """Titles and descriptions are searched, and branch names are not."""
    words = request.args.get("search", "").lower().split()
    return [it for it in items if all(word in f"{it['title']} {it['description'] or ''}".lower() for word in words)]
