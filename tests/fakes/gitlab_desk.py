"""What comment commands use of the fake GitLab: people, reactions, protection, retries, new issues and changes."""

import json
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from hashlib import sha1
from urllib.parse import unquote

from tests.fakes import gitlab_quick_actions
from tests.fakes.gitlab_pipelines import PIPELINE, PROJECT, one
from tests.fakes.server import FakeServer, RefusalError, reply, route

MERGE = f"{PROJECT}/merge_requests/<int:iid>"
LEVELS = {"none": 0, "guest": 10, "read": 20, "triage": 20, "write": 30, "maintain": 40, "admin": 50}


class Desk(FakeServer):
    def __init__(self):
        super().__init__()
        self.protected = set()  # names or wildcards
        self.reactions = []  # (a note's id, "eyes")
        self.retried = []  # pipelines' ids
        self.blocked = set()  # logins
        self.ci_includes = []  # the local files that the configuration includes; None if it is invalid
        self._bots = set()

    def add_user(self, login, access="write", bot=False):
        """A member by any route: only `members/all` is served, which does not tell them apart."""
        self.members.pop(login, None)
        self.members |= {login: LEVELS[access]} if LEVELS[access] else {}
        self._bots |= {login} if bot else set()

    def protect(self, branch):
        self.protected.add(branch)

    def say(self, pull, login, body, in_thread=False, edited=False):
        """Adds a note, and gives its webhook. `in_thread` makes it a reply in a new inline thread."""
        if in_thread:
            inline = {"type": "DiffNote", "position": {}, "resolvable": True, "resolved": False}
            first = self._discuss(pull, "contributor", "Why this line?", **inline)["notes"][0]
            note = self.reply_to(pull, first, body, login)
            note["type"] = "DiffNote"
        else:
            note = self.add_comment(pull, body, login)
        on_change = pull.number in self.pulls
        about = {"id": note["id"], "note": body, "type": note["type"], "author_id": note["author"]["id"]}
        about |= {"action": "update" if edited else "create", "system": False, "internal": False}
        about |= {"noteable_type": "MergeRequest" if on_change else "Issue"}
        about |= {"discussion_id": self._holding(pull, note["id"])["id"]}
        about |= {"created_at": f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"}
        payload = {"object_kind": "note", "user": note["author"], "project": self._project(self.PROJECT_ID)}
        payload |= {"object_attributes": about, "merge_request" if on_change else "issue": {"iid": pull.number}}
        sent = json.dumps(payload).encode()
        return self.signed(sent, "Note Hook"), sent

    @route("GET", "/api/v4/users/<int:id>")
    def get_account(self, request, id):
        login = one((each for each in self.members if account(each)["id"] == id), "User")
        state = "blocked" if login in self.blocked else "active"
        return reply(account(login) | {"state": state, "bot": login in self._bots or login.startswith("project_")})

    @route("POST", f"{MERGE}/notes/<int:id>/award_emoji")
    def award_emoji(self, request, iid, id, **_):
        self._holding(self._pull(iid), id)
        if (award := (id, request.get_json()["name"])) in self.reactions:
            raise RefusalError(404, "404 Award Emoji Name has already been taken Not Found")
        self.reactions.append(award)
        return reply({"name": award[1]}, 201)

    @route("POST", f"{MERGE}/discussions/<id>/notes")
    def create_reply(self, request, iid, id, **_):
        pull = self._pull(iid)
        first = one((each for each in pull.discussions if each["id"] == id), "Discussion")["notes"][0]
        self._count_note()
        note = self.reply_to(pull, first, self._body(request), self._token(request).login)
        note["type"] = first["type"] or "DiscussionNote"
        return reply({"id": note["id"], "body": note["body"]}, 201)

    @route("GET", f"{PROJECT}/protected_branches")
    def list_protected_branches(self, request, **_):
        return self._page(request, [{"name": name} for name in sorted(self.protected)])

    @route("GET", f"{PROJECT}/ci/lint")
    def lint(self, request, **_):
        includes = self.ci_includes and [{"type": "local", "location": path} for path in self.ci_includes]
        return reply({"valid": includes is not None, "includes": includes})

    @route("POST", f"{PIPELINE}/retry")
    def retry_pipeline(self, request, id, **_):
        """A child's jobs are left as they are."""
        pipeline = self._pipeline(request, id)
        self._require_developer(request)
        if failed := [job for job in self._jobs(pipeline) if job["status"] in ("failed", "canceled")]:
            for job in failed:
                self.add_job(pipeline, job["name"], status="pending")
            pipeline["status"] = "running"
            self.retried.append(id)
        return reply(pipeline, 201)

    @route("POST", f"{PROJECT}/merge_requests")
    def create_merge_request(self, request, **_):
        self._require_developer(request)
        sent = request.get_json()
        branch, target = sent["source_branch"], sent["target_branch"]
        if not (self._tip(branch) and self._tip(target)):
            raise RefusalError(400, "400 Bad request - source_branch does not exist")
        if any(
            (it.branch, it.base) == (branch, target) and not (it.merged_as or it.fork) for it in self.pulls.values()
        ):
            raise RefusalError(409, "Another open merge request already exists for this source branch")
        pull = self.open_pull(branch, target, title=_title(sent), body=self._description(sent))
        pull.author = self._token(request).login
        return reply(self._describe(pull), 201)

    @route("POST", f"{PROJECT}/issues")
    def create_issue(self, request, **_):
        issue = self.add_issue(_title(request.get_json()), self._description(request.get_json()))
        issue.author = self._token(request).login
        return reply(self._describe_issue(issue), 201)

    def _is_protected(self, branch):
        return any(fnmatchcase(unquote(branch), each) for each in self.protected)

    def _description(self, sent):
        text, commands = gitlab_quick_actions.extract(sent.get("description", ""))
        self.quick_actions += commands
        return text

    def _require_developer(self, request):
        if self.members.get(self._token(request).login, 0) < 30 or request.project_id != self.PROJECT_ID:
            raise RefusalError(403, "403 Forbidden")


def account(login):
    return {"id": int(sha1(login.encode()).hexdigest()[:6], 16), "username": login, "name": login}


def _title(sent):
    if not 0 < len(sent["title"].strip()) <= 255:
        raise RefusalError(400, "400 Bad request - title is blank or too long")
    return sent["title"]
