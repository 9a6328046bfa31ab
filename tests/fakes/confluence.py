"""Confluence with state: `FakeConfluence("cloud")` or `FakeConfluence("data-center")`."""

from urllib.parse import quote_plus

from tests.fakes.atlassian import FakeAtlassian, matches
from tests.fakes.server import RefusalError, reply, route


class FakeConfluence(FakeAtlassian):
    def __init__(self, edition="cloud"):
        super().__init__(edition)
        self.pages = {}
        self.spaces = {}  # key: id

    @property
    def site(self):
        return f"{self.url}/wiki" if self.cloud else self.url

    def bot_environment(self):
        """Lists the spaces that exist by now."""
        listed = {"WHYRED_CONFLUENCE_SPACES": ",".join(self.spaces)} if self.spaces else {}
        return self.variables("WHYRED_CONFLUENCE") | listed

    def add_page(self, id, title, body="", *, space="ENG", status="current"):
        """`body` is in the storage format. Gives the link that a browser shows, which holds the title."""
        self.spaces.setdefault(space, str(98_304 + len(self.spaces)))
        self.pages[str(id)] = {"id": str(id), "title": title, "body": body, "space": space, "status": status}
        return f"{self.site}/spaces/{space}/pages/{id}/{quote_plus(title)}"

    def admit(self, request):
        if request.path.startswith("/wiki/") != self.cloud:
            raise RefusalError(404, "Not Found")
        self.signed_in(request)
        if request.path.startswith("/wiki/rest/"):
            self.check(request, "confluence/openapi-v1.trimmed.json")

    @route("GET", "/rest/api/user/current")
    def current_user(self, request):
        known = {"type": "known", "displayName": "whyred"}
        return reply(known if self.signed_in(request) else {"type": "anonymous", "displayName": "Anonymous"})

    @route("GET", "/wiki/rest/api/user/current")
    def cloud_user(self, request):
        self._require_user(request)
        return self.current_user(request)

    @route("GET", "/rest/api/content/<int:id>")
    def content(self, request, id):
        return reply(self._content(request, self._page(request, id)))

    @route("GET", "/rest/api/content")
    def by_title(self, request):
        wanted = (request.args["spaceKey"].lower(), request.args["title"])
        found = [page for page in self._visible(request) if (page["space"].lower(), page["title"]) == wanted]
        return reply({"results": [self._content(request, page) for page in found]})

    @route("GET", "/rest/api/content/search")
    def search(self, request):
        clauses = self.clauses(request.args.get("cql", ""), ("type", "space", "text"))
        if not clauses:
            raise RefusalError(400, "cql query parameter is required")
        found = [
            self._content(request, page)
            for page in self._visible(request)
            if page["space"] in clauses.get("space", self.spaces)
            and matches(clauses, f"{page['title']} {page['body']}")
        ]
        return reply({"results": found[: int(request.args.get("limit", 25))]})

    @route("GET", "/wiki/rest/api/content/search")
    def cloud_search(self, request):
        self._require_user(request)
        return self.search(request)

    @route("GET", "/wiki/api/v2/pages/<int:id>")
    def page(self, request, id):
        return reply(self._version_2(request, self._page(request, id)))

    @route("GET", "/wiki/api/v2/pages")
    def list_pages(self, request):
        spaces, title = request.args["space-id"].split(","), request.args["title"]
        found = [p for p in self._visible(request) if self.spaces[p["space"]] in spaces and p["title"] == title]
        return reply({"results": [self._version_2(request, page) for page in found]})

    @route("GET", "/wiki/api/v2/spaces")
    def list_spaces(self, request):
        keys = request.args["keys"].split(",") if self.signed_in(request) else []
        found = [{"id": id, "key": key} for key, id in self.spaces.items() if key in keys]
        return reply({"results": found[: int(request.args.get("limit", 25))]})

    def _require_user(self, request):
        if not self.signed_in(request):
            raise RefusalError(403, "Current user not permitted to use Confluence")

    def _visible(self, request):
        return [page for page in self.pages.values() if page["status"] == "current" and self.signed_in(request)]

    def _page(self, request, id):
        if str(id) not in self.pages or not self.signed_in(request):
            raise RefusalError(404, f"No content found with id: {id}")
        return self.pages[str(id)]

    def _content(self, request, page):
        expand = request.args.get("expand", "").split(",")
        shown = _plain(page, "body.storage" in expand) | {"type": "page"}
        return shown | ({"space": {"key": page["space"]}} if "space" in expand else {})

    def _version_2(self, request, page):
        return _plain(page, request.args.get("body-format") == "storage") | {"spaceId": self.spaces[page["space"]]}


def _plain(page, with_body):
    body = {"storage": {"value": page["body"], "representation": "storage"}} if with_body else {}
    return {"id": page["id"], "status": page["status"], "title": page["title"], "body": body}
