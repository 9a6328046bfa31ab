"""Jira with state: `FakeJira("cloud")` or `FakeJira("data-center")`."""

import json
import re
from zlib import crc32

from tests.fakes import jql
from tests.fakes.atlassian import FakeAtlassian, matches
from tests.fakes.server import RefusalError, reply, route

_API = "/rest/api/<any('2', '3'):version>"
_CATEGORIES = {"To Do": "new", "Done": "done"}


class FakeJira(FakeAtlassian):
    """Text is given plain or as wiki markup. Version 3 serves it as a document, each address a smart link.

    A dict is served as it is.
    """

    def __init__(self, edition="cloud"):
        super().__init__(edition)
        self.issues = {}
        self.projects = set()
        self.people = []
        self.transitions = [("Reopen", "To Do"), ("Start", "In Progress"), ("Finish", "Done")]  # with their targets
        self.lagging = False  # what is made meanwhile is left out of searches, until `unindexed` is cleared
        self.unindexed = set()
        self._moved = {}

    def bot_environment(self):
        """Lists the projects that exist by now."""
        listed = {"WHYRED_JIRA_PROJECTS": ",".join(sorted(self.projects))} if self.projects else {}
        return self.variables("WHYRED_JIRA") | listed

    def add_issue(
        self, key, summary, description=None, *, status="In Progress", type="Bug", priority="High", assignee=None
    ):
        """Gives its link."""
        self.projects.add(key.rpartition("-")[0])
        self.issues[key] = {
            "id": str(10_000 + len(self.issues)),
            "comments": [],
            "links": [],
            "fields": {
                "summary": summary,
                "description": description,
                "status": _status(status),
                "issuetype": {"name": type},
                "priority": priority and {"name": priority},
                "assignee": assignee and self._user(assignee),
            },
        }
        return f"{self.url}/browse/{key}"

    def add_person(self, name, email):
        """One who can be assigned. Cloud hides the address, but finds by it."""
        person = {"displayName": name, self._id: f"person{len(self.people)}"}
        self.people.append((person | {"emailAddress": None if self.cloud else email}, email))

    def add_comment(self, key, body, author="Reporter", *, role=None):
        comment = {"author": self._user(author), "body": body, "created": "2031-03-04T09:30:00.000+0000"}
        self.issues[key]["comments"].append(comment | ({"visibility": {"type": "role", "value": role}} if role else {}))

    def add_remote_link(self, key, url, title="Page"):
        links = self.issues[key]["links"]
        links.append({"id": len(links) + 1, "object": {"url": url, "title": title}})

    def move(self, key, to):
        self.projects.add(to.rpartition("-")[0])
        self.issues[to], self._moved[key] = self.issues.pop(key), to

    def admit(self, request):
        self.signed_in(request)
        if request.path.startswith("/rest/api/3/"):
            if not self.cloud:
                raise RefusalError(404, "Not Found")
            if not request.path.endswith("/assignable/search"):  # which was trimmed from the contract
                self.check(request, "jira/openapi-v3.trimmed.json")

    @route("GET", f"{_API}/myself")
    def myself(self, request, version):
        if not self.signed_in(request):
            raise RefusalError(401, "Client must be authenticated to access this resource.")
        return reply(self._user("whyred"))

    @route("GET", f"{_API}/issue/<key>")
    def issue(self, request, version, key):
        return reply(self._shown(self._visible(request, key), version, request.args.get("fields", "*all")))

    @route("GET", f"{_API}/issue/<key>/remotelink")
    def remote_links(self, request, version, key):
        return reply(self.issues[self._visible(request, key)]["links"])

    @route("POST", f"{_API}/issue")
    def create(self, request, version):
        fields = request.json["fields"]
        project, summary, labels = fields["project"]["key"], fields["summary"], fields.get("labels", [])
        wrong = {
            "project": project not in self.projects or not self.signed_in(request),
            "issuetype": fields["issuetype"]["name"] not in ("Bug", "Task"),
            "summary": not re.fullmatch(r"[^\r\n]{1,255}", summary),
            "labels": any(" " in label for label in labels),
            "description": isinstance(fields["description"], dict) != (version == "3")
            or '"text": ""' in json.dumps(fields["description"])
            or len(json.dumps(fields["description"], ensure_ascii=False)) > 32_767,
        }
        if any(wrong.values()):
            raise RefusalError(400, "Bad Request", errors={name: "Not valid." for name in wrong if wrong[name]})
        key = f"{project}-{max((int(each.rpartition('-')[2]) for each in self.issues), default=0) + 1}"
        self.add_issue(key, summary, fields["description"], status="To Do", type=fields["issuetype"]["name"])
        self.issues[key]["fields"]["labels"] = labels
        if self.lagging:
            self.unindexed.add(key)
        return reply({"id": self.issues[key]["id"], "key": key}, 201)

    @route("GET", f"{_API}/issue/<key>/transitions")
    def list_transitions(self, request, version, key):
        return reply({"transitions": self._transitions(self._visible(request, key))})

    @route("POST", f"{_API}/issue/<key>/transitions")
    def transition(self, request, version, key):
        key = self._visible(request, key)
        offered = {each["id"]: each["to"] for each in self._transitions(key)}
        if request.json["transition"]["id"] not in offered:
            raise RefusalError(400, "Bad Request", errorMessages=["The transition is not valid for this issue."])
        self.issues[key]["fields"]["status"] = offered[request.json["transition"]["id"]]
        return reply(None, 204)

    @route("GET", f"{_API}/user/assignable/search")
    def assignable(self, request, version):
        self._visible(request, request.args["issueKey"])
        start = request.args["query" if self.cloud else "username"].lower()
        names = [(it, [email, it["displayName"], *it["displayName"].split()]) for it, email in self.people]
        return reply([it for it, known in names if any(name.lower().startswith(start) for name in known)])

    @route("PUT", f"{_API}/issue/<key>/assignee")
    def assign(self, request, version, key):
        fields = self.issues[self._visible(request, key)]["fields"]
        if not (found := [it for it, _ in self.people if request.json == {self._id: it[self._id]}]):
            raise RefusalError(400, "Bad Request", errors={"assignee": "The user cannot be assigned."})
        fields["assignee"] = found[0]
        return reply(None, 204)

    def _transitions(self, key):
        every = [{"id": str(n), "name": name, "to": _status(to)} for n, (name, to) in enumerate(self.transitions, 11)]
        return [each for each in every if each["to"] != self.issues[key]["fields"]["status"]]

    @route("GET", f"{_API}/search")
    def old_search(self, request, version):
        if self.cloud:
            raise RefusalError(410, "Gone", errorMessages=["The requested API has been removed."])
        found = self._search(request, version, "*all")
        return reply({"startAt": 0, "total": len(found), "issues": found})

    @route("GET", f"{_API}/search/jql")
    def search(self, request, version):
        if not self.cloud:
            raise RefusalError(404, "Not Found")
        return reply({"issues": self._search(request, version, ""), "isLast": True})

    def _search(self, request, version, default_fields):
        if "assignee = " in (query := request.args.get("jql", "")):
            self.queries.append(query)
            found = jql.select(query, self.issues if self.signed_in(request) else {}, "whyred")
            found = found[: int(request.args.get("maxResults", 50))]
            return [self._shown(key, version, request.args.get("fields", default_fields)) for key in found]
        query, only_open = re.subn(" AND statusCategory != Done", "", query)
        clauses = self.clauses(query, ("project", "text", "labels"))
        if self.cloud and not clauses:
            raise RefusalError(400, "Bad Request", errorMessages=["Unbounded JQL queries are not allowed here."])
        visible = self.projects if self.signed_in(request) else set()
        asked = set(clauses.get("project", visible))
        if not self.cloud and asked - visible and request.args.get("validateQuery") != "false":
            raise RefusalError(400, "Bad Request", errorMessages=["The value does not exist for the field 'project'."])
        keys = [key for key in self.issues if key.rpartition("-")[0] in asked & visible and key not in self.unindexed]
        for label in clauses.get("labels", []):
            keys = [key for key in keys if label in self.issues[key]["fields"].get("labels", [])]
        if only_open:
            keys = [key for key in keys if self.issues[key]["fields"]["status"]["statusCategory"]["key"] != "done"]
        found = [key for key in keys if matches(clauses, self._indexed(key))][: int(request.args.get("maxResults", 50))]
        return [self._shown(key, version, request.args.get("fields", default_fields)) for key in found]

    def _indexed(self, key):
        issue = self.issues[key]
        texts = [issue["fields"]["summary"], issue["fields"]["description"], *(c["body"] for c in issue["comments"])]
        return " ".join(text if isinstance(text, str) else json.dumps(text) for text in texts if text)

    def _visible(self, request, key):
        key = self._moved.get(key.upper(), key.upper())
        if key not in self.issues or not self.signed_in(request):
            said = "Issue does not exist or you do not have permission to see it."
            raise RefusalError(404, "Not Found", errorMessages=[said])
        return key

    def _shown(self, key, version, wanted):
        issue, rich = self.issues[key], _document if version == "3" else lambda text: text
        if not wanted:
            return {"id": issue["id"]}
        comments = [each | {"body": rich(each["body"])} for each in issue["comments"]]
        fields = issue["fields"] | {
            "description": rich(issue["fields"]["description"]),
            "comment": {"comments": comments[:100] if self.cloud else comments, "total": len(comments)},
        }
        chosen = {name: value for name, value in fields.items() if wanted == "*all" or name in wanted.split(",")}
        return {"id": issue["id"], "key": key, "fields": chosen}

    def _user(self, name):
        return {"displayName": name, self._id: name.lower()}

    @property
    def _id(self):
        return "accountId" if self.cloud else "name"


def _status(name):
    category = {"key": _CATEGORIES.get(name, "indeterminate")}
    return {"id": str(crc32(name.encode())), "name": name, "statusCategory": category}


def _document(text):
    if not isinstance(text, str):
        return text
    lines = [[_inline(part) for part in re.split(r"(https?://\S*[^\s.,])", line) if part] for line in text.split("\n")]
    return {"type": "doc", "version": 1, "content": [{"type": "paragraph", "content": line} for line in lines]}


def _inline(part):
    is_link = re.match("https?://", part)
    return {"type": "inlineCard", "attrs": {"url": part}} if is_link else {"type": "text", "text": part}
