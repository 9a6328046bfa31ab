"""What comment commands use of the fake GitHub: people, reactions, protection, reruns, new issues and pulls."""

import json
from fnmatch import fnmatchcase
from zlib import crc32

from tests.fakes.github_actions import ACTIONS, stamp
from tests.fakes.github_checks import REPO
from tests.fakes.server import FakeServer, RefusalError, reply, route

BASE_ROLES = {"maintain": "write", "triage": "read"}
REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")


class Desk(FakeServer):
    def __init__(self):
        super().__init__()
        self.protected = set()  # names or patterns, by any means
        self.rulesets = set()  # those of them that a ruleset protects
        self.reactions = []  # (a comment's id, "eyes")
        self.retried = []  # runs' ids
        self._roles = {"maintainer": ("admin", "admin")}
        self._bots = set()

    def add_user(self, login, access="write", bot=False, *, role=None):
        """`role` names a custom role that is built on `access`."""
        self._roles[login] = (BASE_ROLES.get(access, access), role or access)
        self._bots |= {login} if bot else set()

    def protect(self, branch, *, ruleset=False):
        self.protected.add(branch)
        self.rulesets |= {branch} if ruleset else set()

    def say(self, pull, login, body, in_thread=False, edited=False):
        """Adds a comment, and gives its webhook. `in_thread` makes it a reply in a new inline thread."""
        payload = {"action": "edited" if edited else "created", "repository": self._summary(self.repository)}
        if in_thread:
            pull.review_comments.append(self._authored("contributor", "Why this line?"))
            self.reply_to(pull, pull.review_comments[-1], body, login)
            event, comment = "pull_request_review_comment", pull.review_comments[-1]
            payload["pull_request"] = {"number": pull.number}
        else:
            event, comment = "issue_comment", self.add_comment(pull, body, login)
            payload["issue"] = {"number": pull.number} | ({"pull_request": {}} if pull.number in self.pulls else {})
        user = self._account(login)
        payload |= {"comment": comment | {"user": user, "created_at": stamp(0)}, "sender": user}
        return self.signed(event, json.dumps(payload).encode())

    @route("GET", f"{REPO}/collaborators/<login>/permission")
    def get_permission(self, request, login, **_):
        permission, role = self._roles.get(login, ("none" if self.private else "read", ""))
        return reply({"permission": permission, "role_name": role, "user": self._account(login)})

    @route("POST", f"{REPO}/<any(issues, pulls):kind>/comments/<int:id>/reactions")
    def create_reaction(self, request, kind, id, **_):
        self._comment(kind, id)
        if (content := request.get_json()["content"]) not in REACTIONS:
            raise RefusalError(422, "Validation Failed")
        if (id, content) in self.reactions:
            return reply({"content": content})
        self.reactions.append((id, content))
        return reply({"content": content}, 201)

    @route("POST", f"{REPO}/pulls/<int:number>/comments/<int:id>/replies")
    def create_reply(self, request, number, id, **_):
        pull, (_, first) = self._pull(number), self._comment("pulls", id)
        if "in_reply_to_id" in first:
            raise RefusalError(422, "Replies to replies are not supported.")
        self.reply_to(pull, first, self._sent_body(request), self._token(request).login)
        return reply(pull.review_comments[-1], 201)

    @route("GET", f"{REPO}/branches/<path:branch>")
    def get_branch(self, request, branch, **_):
        if not self._tip(branch):
            raise RefusalError(404, "Branch not found")
        return reply({"name": branch, "protected": _matches(branch, self.protected - self.rulesets)})

    @route("GET", f"{REPO}/rules/branches/<path:branch>")
    def list_rules(self, request, branch, **_):
        return self._page(request, [{"type": "pull_request"}] if _matches(branch, self.rulesets) else [])

    @route("POST", f"{ACTIONS}/runs/<id>/rerun-failed-jobs")
    def rerun_failed_jobs(self, request, id, **_):
        if id not in self.runs:
            raise RefusalError(404, "Not Found")
        record = self.runs[id].record
        if record["status"] != "completed":
            raise RefusalError(403, "This workflow is already running")
        if record["conclusion"] == "success":
            raise RefusalError(403, "This workflow run cannot be retried")
        record |= {"status": "queued", "conclusion": None, "run_attempt": record["run_attempt"] + 1}
        self.retried.append(id)
        return reply({}, 201)

    @route("POST", f"{REPO}/pulls")
    def create_pull(self, request, **_):
        sent = request.get_json()
        head, base = sent["head"], sent["base"]
        if not (self._tip(head) and self._tip(base) and self._git("rev-list", f"{base}..{head}", "--")):
            raise RefusalError(422, "Validation Failed", errors=[{"message": f"No commits between {base} and {head}"}])
        if any((it.branch, it.base) == (head, base) and not (it.merged_as or it.fork) for it in self.pulls.values()):
            raise RefusalError(422, "Validation Failed", errors=[{"message": "A pull request already exists"}])
        pull = self.open_pull(head, base, title=_title(sent), body=sent.get("body"))
        pull.author = self._token(request).login
        return reply(self._describe(pull), 201)

    @route("GET", f"{REPO}/issues")
    def list_issues(self, request, **_):
        """Pull requests are among them."""
        listed = [_issue(it, "closed" if it.closed else "open") for it in self.issues.values()]
        listed += [_issue(it, self._describe(it)["state"]) | {"pull_request": {}} for it in self.pulls.values()]
        listed = [it for it in listed if request.args.get("state", "open") in ("all", it["state"])]
        return self._page(request, [it for it in listed if request.args.get("creator") in (None, it["user"]["login"])])

    @route("POST", f"{REPO}/issues")
    def create_issue(self, request, **_):
        token = self._token(request)
        if token.permissions and token.permissions.get("issues") != "write":
            raise RefusalError(403, "Resource not accessible by integration")
        issue = self.add_issue(_title(request.get_json()), self._sent_body(request))
        issue.author = token.login
        return reply(_issue(issue, "open"), 201)

    def _account(self, login):
        bot = login in self._bots or login.endswith("[bot]")
        return {"id": crc32(login.encode()), "login": login, "type": "Bot" if bot else "User"}


def _matches(branch, patterns):
    return any(fnmatchcase(branch, each) for each in patterns)


def _title(sent):
    if not 0 < len(sent["title"].strip()) <= 256:
        raise RefusalError(422, "Validation Failed", errors=[{"message": "title is blank or too long"}])
    return sent["title"]


def _issue(it, state):
    return {"number": it.number, "title": it.title, "body": it.body, "state": state, "user": {"login": it.author}}
