"""The part of Sentry that answers for issues, events and releases, and that sends webhooks."""

import hmac
import json
import os
import re
from pathlib import Path
from uuid import uuid4

from tests.fakes import openapi
from tests.fakes.server import FakeServer, RefusalError, reply, route

CONTRACTS = os.environ.get("WHYRED_TEST_CONTRACTS")
ORG = "/api/0/organizations/acme"


def _refusal(status, detail):
    return RefusalError(status, detail, detail=detail)


def _found(thing):
    if not thing:
        raise _refusal(404, "The requested resource does not exist")
    return thing


class FakeSentryApi(FakeServer):
    """`projects` is what the bot's operator lists. The token reads every project of `acme`."""

    NAME, TOKEN, SECRET = "sentry", "sntryu_reads_everything", "the-client-secret"

    def __init__(self, projects="web=acme/shop"):
        super().__init__()
        self.projects = projects
        self.issues, self.events, self.releases, self.commits, self.suspects = {}, {}, {}, {}, {}
        self.members = []

    def bot_environment(self):
        ours = {"URL": f"{self.url}/api/0", "TOKEN": self.TOKEN, "WEBHOOK_SECRET": self.SECRET}
        ours |= {"ORGANIZATION": "acme", "PROJECTS": self.projects}
        return {f"WHYRED_SENTRY_{name}": value for name, value in ours.items()}

    def add_member(self, name, email, *, invited=False):
        """A member's id is not its user's."""
        user = None if invited else {"id": str(700 + len(self.members)), "name": name}
        self.members.append({"id": str(len(self.members) + 1), "name": name, "email": email, "user": user})

    def add_release(self, version, commits=(), repository="acme/shop"):
        """`commits` are shas, newest first. Add releases oldest first."""
        listed = self.commits[version] = [_commit(sha, repository) for sha in commits]
        last = next(iter(listed), None)
        self.releases[version] = {"version": version, "ref": None, "commitCount": len(listed), "lastCommit": last}

    def add_issue(self, short_id, title="TypeError: no price", *, frames=(), release=None, count=3, **event):
        """`frames` are (runtime path, line, function), oldest first. Gives the issue, whose `id` is its number."""
        number, slug = str(4_500_000_001 + len(self.issues)), short_id.rpartition("-")[0].lower()
        raised = {"filename": frames[-1][0], "function": frames[-1][2]} if frames else {}
        issue = self.issues[number] = {
            "id": number,
            "shortId": short_id,
            "title": title,
            "culprit": None,
            "permalink": f"{self.url}/organizations/acme/issues/{number}/",
            "level": "error",
            "status": "unresolved",
            "substatus": "new",
            "issueCategory": "error",
            "project": {"id": "7", "slug": slug, "name": slug},
            "metadata": raised,
            "assignedTo": None,
            "count": str(count),
            "userCount": 2,
            "firstSeen": "2031-03-01T10:00:00Z",
            "lastSeen": "2031-03-02T10:00:00Z",
            "activity": [],
        }
        self.events[number] = []
        self.add_event(issue, frames=frames, release=release, **event)
        issue["firstRelease"] = self.releases.get(release)
        return issue

    def add_event(self, issue, *, frames=(), release=None, suspect=None, repository="acme/shop", tags=None):
        """`suspect` is the sha that Sentry blames, in `repository`."""
        if release and release not in self.releases:
            self.add_release(release)
        kind, _, value = issue["title"].partition(": ")
        stack = {"frames": [_frame(*each) for each in frames]}
        exception = {"type": "exception", "data": {"values": [{"type": kind, "value": value, "stacktrace": stack}]}}
        tags = {"environment": "production"} | ({"release": release} if release else {}) | (tags or {})
        event = {
            "id": uuid4().hex,
            "entries": [exception if frames else {"type": "message", "data": {"formatted": issue["title"]}}],
            "tags": [{"key": key, "value": value} for key, value in tags.items()],
            "release": self.releases.get(release),
        }
        self.events[issue["id"]].append(event)
        if suspect:
            self.suspects[event["id"]] = _commit(suspect, repository)

    def regress(self, issue, release, **event):
        self.add_event(issue, release=release, **event)
        issue["substatus"] = "regressed"
        issue["activity"].insert(0, {"type": "set_regression", "data": {"version": release}})

    def webhook(self, issue, action="created"):
        """Its headers and body. A regression's action is `unresolved`."""
        return self.signed(json.dumps({"action": action, "data": {"issue": _brief(issue)}}).encode())

    def signed(self, body, resource="issue"):
        signature = hmac.new(self.SECRET.encode(), body, "sha256").hexdigest()
        headers = {"Sentry-Hook-Signature": signature, "Sentry-Hook-Resource": resource, "Request-ID": uuid4().hex}
        return headers | {"Content-Type": "application/json"}, body

    def admit(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.TOKEN}":
            raise _refusal(401, "Invalid token")
        if (
            CONTRACTS
            and not request.path.endswith(("/committers/", "/members/"))
            and "%2F" not in request.environ["RAW_URI"]
        ):
            problems = openapi.load(Path(CONTRACTS, "sentry/openapi.trimmed.json")).violations(request)
            # The checker takes a repeated parameter for one string, and the contract requires every field of an update.
            excused = ("is not of type 'array'", "is a required property")
            excused = excused if request.method == "PUT" else excused[0]
            self.violations += [each for each in problems if not each.endswith(excused)]

    @route("GET", f"{ORG}/shortids/<short_id>/")
    def by_short_id(self, request, short_id):
        issue = _found(next((each for each in self.issues.values() if each["shortId"] == short_id.upper()), None))
        return reply({"groupId": issue["id"], "projectSlug": issue["project"]["slug"], "group": _brief(issue)})

    @route("GET", f"{ORG}/issues/<number>/")
    def issue(self, request, number):
        return reply(_found(self.issues.get(number)))

    @route("PUT", f"{ORG}/issues/<number>/")
    def update(self, request, number):
        issue, given = _found(self.issues.get(number)), request.json
        if given.get("status", "resolved") not in ("resolved", "unresolved", "ignored"):
            raise _refusal(400, "Not a valid choice")
        if "assignedTo" in given:
            users = {f"user:{each['user']['id']}": each["user"] for each in self.members if each["user"]}
            if given["assignedTo"] not in users:
                raise _refusal(400, "User is not a member of this organization")
            issue["assignedTo"] = {"type": "user", **users[given["assignedTo"]]}
        if "status" in given:
            issue |= {"status": given["status"], "substatus": given.get("substatus")}
        return reply(issue)

    @route("GET", f"{ORG}/members/")
    def list_members(self, request):
        words = request.args.get("query", "").strip('"').lower()
        return self._page(request, [it for it in self.members if words in f"{it['name']}\n{it['email']}".lower()])

    @route("GET", f"{ORG}/issues/<number>/events/<any(latest,oldest):which>/")
    def event(self, request, number, which):
        return reply(_found(self._events(number, request))[-1 if which == "latest" else 0])

    @route("GET", f"{ORG}/issues/")
    def search(self, request):
        if (limit := int(request.args.get("limit", 100))) > 100:
            raise _refusal(400, "Invalid limit")
        found = [each for each in self.issues.values() if self._events(each["id"], request)]
        if projects := request.args.getlist("project"):
            found = [each for each in found if each["project"]["slug"] in projects]
        for phrase, term in re.findall(r'"([^"]*)"|(\S+)', request.args.get("query", "is:unresolved")):
            if term.startswith("is:"):
                found = [each for each in found if each["status"] == term.removeprefix("is:")]
            elif seen := re.fullmatch(r"firstSeen:(>=|<)(\d{4}-\d\d-\d\dT[\d:]{8}Z)", term):
                found = [each for each in found if (each["firstSeen"] < seen[2]) == (seen[1] == "<")]
            elif re.search(r'[:"()]|^(OR|AND)$', term):
                raise _refusal(400, f"Error parsing search query: {term}")
            else:
                found = [each for each in found if (phrase or term).lower() in each["title"].lower()]
        if request.args.get("sort") == "freq":
            found.sort(key=lambda each: -int(each["count"]))
        return self._page(request, list(map(_brief, found)), limit)

    @route("GET", f"{ORG}/releases/")
    def list_releases(self, request):
        return self._page(request, list(reversed(self.releases.values())))

    @route("GET", f"{ORG}/releases/<path:version>/commits/")
    def release_commits(self, request, version):
        _found(self.releases.get(version))
        return self._page(request, self.commits[version])

    @route("GET", "/api/0/projects/acme/<project>/events/<event>/committers/")
    def committers(self, request, project, event):
        return reply({"committers": [{"author": None, "commits": [_found(self.suspects.get(event))]}]})

    def _events(self, number, request):
        wanted = [{"key": "environment", "value": each} for each in request.args.getlist("environment")]
        return [each for each in self.events.get(number, ()) if not wanted or any(t in each["tags"] for t in wanted)]

    def _page(self, request, items, size=100):
        """There is always a next link, which says whether it has results."""
        start = int(request.args.get("cursor", "0:0:0").split(":")[1])
        cursor, more = f"0:{start + size}:0", json.dumps(len(items) > start + size)
        link = f'<{request.base_url}?cursor={cursor}>; rel="next"; results="{more}"; cursor="{cursor}"'
        return reply(items[start : start + size], headers={"Link": link})


def _brief(issue):
    return {key: value for key, value in issue.items() if key not in ("activity", "firstRelease")}


def _commit(sha, repository):
    return {"id": sha, "message": None, "repository": {"name": repository}}


def _frame(path, line, function):
    own = "site-packages" not in path
    return {"filename": path, "absPath": path, "lineNo": line, "function": function, "inApp": own}
