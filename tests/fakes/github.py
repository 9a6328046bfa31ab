"""A stateful GitHub: one repository, whose pull requests are branches of a real git repository."""

import itertools
import os
import re
import time
from dataclasses import dataclass, field
from urllib.parse import urlencode

from tests.fakes import github_graphql, openapi
from tests.fakes.git_host import is_git, serve_git
from tests.fakes.github_actions import Actions, stamp
from tests.fakes.github_app import App, Token, pem
from tests.fakes.github_checks import REPO, Checks
from tests.fakes.github_desk import Desk
from tests.fakes.github_lookups import Lookups
from tests.fakes.listings import Listed
from tests.fakes.repository import OnRepository
from tests.fakes.server import RefusalError, reply, route
from tests.fakes.signin import GitHubSignIn

BY_ID = "/repositories/4242"
NOT_REST = re.compile("/graphql$|/_services/|/login/oauth/|(/organizations/[^/]+)?/settings/")
AS_APP = re.compile("/app(/|$|-manifests/)|/repos/[^/]+/[^/]+/installation$")  # these take no ordinary token
MAX_BODY = 65_536
MAX_FILES = 3_000
STATUSES = {"A": "added", "D": "removed", "M": "modified", "R": "renamed", "T": "changed"}


@dataclass
class Pull(Listed):
    number: int
    branch: str
    base: str
    title: str
    body: str | None
    fork: str | None = None
    merged_as: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    reviews: list = field(default_factory=list)
    review_comments: list = field(default_factory=list)
    resolved: dict = field(default_factory=dict)  # the id of a thread's first comment -> who resolved it


class FakeGitHub(Actions, App, Checks, Desk, Lookups, GitHubSignIn, OnRepository):
    """GitHub's REST API for the git repository at `path`.

        with FakeGitHub(repo.path) as github:            # serves acme/shop at github.url
            pull = github.open_pull("cart", title="Round totals")
            ...                                          # use github.url, github.TOKEN and github.event(pull)
            assert len(pull.comments) == 1               # also pull.reviews, pull.review_comments: API objects
            assert len(github.writes) == 2               # of github.requests

    A pull request follows its branch, so a commit there is a push. `fail` injects faults.
    When WHYRED_TEST_GITHUB_OPENAPI names GitHub's OpenAPI description, a request that breaks it fails the test.
    So does a query that breaks GitHub's GraphQL schema.
    """

    TOKEN = "fake-actions-token"
    READ_ONLY_TOKEN = "fake-fork-token"
    COMMENTING_TOKEN = "fake-commenting-token"
    PERSONAL_TOKEN = "fake-personal-token"
    APP_TOKEN = "fake-app-token"
    BOT_TOKEN = "fake-bot-token"
    # Read on import, because each test starts without WHYRED_* variables.
    DESCRIPTION = os.environ.get("WHYRED_TEST_GITHUB_OPENAPI")

    def __init__(self, path, repository="acme/shop"):
        super().__init__()
        self.path = path
        self.repository = repository
        self.private = True
        self.shows_checks = True  # a fine-grained token cannot read them
        self.pulls = {}
        self.refused_lines = set()  # (path, line) that the diff shows, and that a review may not use all the same
        self._former_names = set()
        self.tokens = {
            self.TOKEN: Token("github-actions[bot]", installation=True),
            self.READ_ONLY_TOKEN: Token("github-actions[bot]", installation=True, writes=False, resolves=False),
            self.COMMENTING_TOKEN: Token("github-actions[bot]", installation=True, resolves=False),
            self.APP_TOKEN: Token("shop-checks[bot]", installation=True),
            self.PERSONAL_TOKEN: Token("maintainer", installation=False),
            self.BOT_TOKEN: Token("whyred-bot", installation=False),
        }
        self._description = openapi.load(self.DESCRIPTION) if self.DESCRIPTION else None
        self._ids = itertools.count(1001)

    def __exit__(self, *error):
        for seen in list(self.requests) if self.DESCRIPTION else ():  # not earlier, as the schema is slow to load
            if seen.path.endswith("/graphql") and seen.status == 200:
                self.violations += github_graphql.violations(self.DESCRIPTION, seen.body["query"])
        super().__exit__(*error)

    @property
    def writes(self):
        return [seen for seen in super().writes if not (is_git(seen) or seen.path.endswith("/access_tokens"))]

    def bot_environment(self, *, app=False):
        """The variables that connect a bot, with a token or as the App."""
        credential = {"APP_ID": str(self.app["id"]), "PRIVATE_KEY": pem()} if app else {"TOKEN": self.BOT_TOKEN}
        settings = {"URL": self.url, "WEBHOOK_SECRET": self.WEBHOOK_SECRET} | credential
        return {f"WHYRED_GITHUB_{name}": value for name, value in settings.items()}

    # What a test does as a person would.

    def open_pull(self, branch, base="main", *, number=None, title="A change", body=None, fork=None):
        """With `fork`, such as "someone/shop", the branch stands for that repository's."""
        pull = Pull(number or max(self.pulls, default=30) + 1, branch, base, title, body, fork)
        self.pulls[pull.number] = pull
        return pull

    def mark_merged(self, pull, *shas):
        """Record the commits that merging it put on the base branch, oldest first."""
        pull.merged_as = list(shas)

    def add_comment(self, pull, body, login="contributor"):
        pull.comments.append(self._authored(login, body))
        return pull.comments[-1]

    def reply_to(self, pull, comment, body, login="contributor"):
        pull.review_comments.append(comment | self._authored(login, body) | {"in_reply_to_id": comment["id"]})

    def rename(self, repository):
        self._former_names.add(self.repository)
        self.repository = repository

    def event(self, pull):
        """The payload of its `pull_request` event, as of now."""
        described = self._describe(pull)
        return {
            "action": "synchronize",
            "number": pull.number,
            "pull_request": described,
            "repository": described["base"]["repo"] | {"private": self.private},
        }

    # The API.

    def admit(self, request):
        # Enterprise Server has the same API under /api/v3, with GraphQL beside it.
        _move(request, re.sub("^/api(/v3)?", "", request.path))
        if NOT_REST.match(request.path) or is_git(request):
            return
        if f"{request.path}/".startswith(f"{BY_ID}/"):
            _move(request, request.path.replace(BY_ID, f"/repos/{self.repository}"))
        if self._description:
            self.violations += self._description.violations(request)
        if AS_APP.match(request.path):
            return
        token = self._token(request)
        for name in self._former_names:
            if f"{request.path}/".startswith(f"/repos/{name}/"):
                moved = RefusalError(301 if request.method == "GET" else 307, "Moved Permanently")
                moved.response.location = request.url.replace(f"/repos/{name}", BY_ID)
                raise moved
        if request.path.startswith("/repos/") and not f"{request.path}/".startswith(f"/repos/{self.repository}/"):
            raise RefusalError(404, "Not Found")
        if (request.method != "GET" and not token.writes) or not token.permits(request.method, request.path):
            raise RefusalError(403, "Resource not accessible by integration")

    @route("GET", "/<owner>/<name>/info/refs")
    def advertise(self, request, owner, name):
        if f"{owner}/{name.removesuffix('.git')}" != self.repository:
            raise RefusalError(404, "Repository not found.")
        valid = [text for text, token in self.tokens.items() if token.expires > time.time()]
        writers = [text for text in valid if self.tokens[text].writes]
        return serve_git(
            request, self.path, valid, writers=writers, protected=self.protected, guarded=".github/workflows"
        )

    @route("POST", "/<owner>/<name>/git-receive-pack")
    def receive_pack(self, request, owner, name):
        return self.advertise(request, owner, name)

    @route("POST", "/<owner>/<name>/git-upload-pack")
    def upload_pack(self, request, owner, name):
        return self.advertise(request, owner, name)

    @route("GET", REPO)
    def get_repository(self, request, **_):
        return reply(self._summary(self.repository) | {"default_branch": "main"})

    @route("GET", f"{REPO}/compare/<span>")
    def compare(self, request, span, **_):
        if not (sha := self._git("merge-base", *span.split("..."), check=False).strip()):
            raise RefusalError(404, "No common ancestor")
        return reply({"merge_base_commit": {"sha": sha}})

    @route("GET", "/user")
    def get_user(self, request):
        token = self._token(request)
        if token.installation:
            raise RefusalError(403, "Resource not accessible by integration")
        return reply(_user(token.login))

    @route("POST", "/graphql")
    def graphql(self, request):
        return reply(github_graphql.answer(self, self._token(request), request.get_json(force=True)))

    @route("GET", f"{REPO}/pulls")
    def list_pulls(self, request, **_):
        state, head = request.args.get("state", "open"), request.args.get("head", "")
        pulls = [pull for pull in map(self._describe, self.pulls.values()) if state in ("all", pull["state"])]
        # A `head` without an owner filters nothing.
        return self._page(request, [pull for pull in pulls if ":" not in head or pull["head"]["label"] == head])

    @route("GET", f"{REPO}/pulls/<int:number>")
    def get_pull(self, request, number, **_):
        return reply(self._describe(self._pull(number)))

    @route("GET", f"{REPO}/pulls/<int:number>/files")
    def list_files(self, request, number, **_):
        pull = self._pull(number)
        return self._page(request, self._files(pull, pull.branch)[:MAX_FILES])

    @route("GET", f"{REPO}/commits/<sha>/pulls")
    def list_pulls_of_commit(self, request, sha, **_):
        self._require_commit(sha)
        known = [pull for pull in self.pulls.values() if pull.merged_as or not pull.fork]
        pulls = [pull for pull in known if sha in (pull.merged_as or self._commits(pull))]
        return self._page(request, [self._describe(pull) for pull in pulls])

    @route("GET", f"{REPO}/issues/<int:number>/comments")
    def list_comments(self, request, number, **_):
        comments = (self.issues.get(number) or self._pull(number)).comments
        return self._page(request, [each for each in comments if each["updated_at"] >= request.args.get("since", "")])

    @route("POST", f"{REPO}/issues/<int:number>/comments")
    def create_comment(self, request, number, **_):
        body = _body(_fields(request.get_json(force=True), "body"))
        token = self._token(request)
        if number in self.issues and token.permissions and token.permissions.get("issues") != "write":
            raise RefusalError(403, "Resource not accessible by integration")
        return reply(self.add_comment(self.issues.get(number) or self._pull(number), body, token.login), 201)

    @route("DELETE", f"{REPO}/<any(issues, pulls):kind>/comments/<int:id>")
    def delete_comment(self, request, kind, id, **_):
        comments, comment = self._comment(kind, id)
        comments.remove(comment)
        return reply(None, 204)

    @route("PATCH", f"{REPO}/<any(issues, pulls):kind>/comments/<int:id>")
    def update_comment(self, request, kind, id, **_):
        # Write access is enough to edit anyone's comment.
        _, comment = self._comment(kind, id)
        comment["body"] = _body(_fields(request.get_json(force=True), "body"))
        return reply(comment)

    @route("GET", f"{REPO}/pulls/<int:number>/comments")
    def list_review_comments(self, request, number, **_):
        return self._page(request, self._pull(number).review_comments)

    @route("POST", f"{REPO}/pulls/<int:number>/reviews")
    def create_review(self, request, number, **_):
        pull, login = self._pull(number), self._token(request).login
        sent = _fields(request.get_json(force=True), "commit_id", "event", "body", "comments")
        commit = sent.get("commit_id") or self._sha(pull.branch)
        if commit not in self._commits(pull):
            raise _unprocessable("The commitOID is not part of the pull request")
        if "event" not in sent and any(review["state"] == "PENDING" for review in pull.reviews):
            raise _unprocessable("User can only have one pending review per pull request")
        if sent.get("event", "COMMENT") != "COMMENT":
            raise _unprocessable("GitHub Actions is not permitted to approve pull requests.")
        patches = {file["filename"]: file.get("patch", "") for file in self._files(pull, commit)}
        for comment in sent.get("comments", []):
            _body(_fields(comment, "path", "body", "line", "side", "start_line", "start_side"))
            _check_anchor(comment, patches)
            if (comment["path"], comment["line"]) in self.refused_lines:
                raise _unprocessable("Line could not be resolved")
        review = self._authored(login, _body(sent) if "event" in sent else sent.get("body", ""))
        review |= {"commit_id": commit, "state": "COMMENTED" if "event" in sent else "PENDING"}
        pull.reviews.append(review)
        if "event" in sent:
            shared = {"side": "RIGHT", "commit_id": commit, "pull_request_review_id": review["id"]}
            pull.review_comments += [self._authored(login, "") | shared | each for each in sent.get("comments", [])]
        return reply(review)

    def _sent_body(self, request):
        return _body(request.get_json(force=True))

    def _personal_token(self, login):
        return Token(login, installation=False, writes=False)

    def _token(self, request):
        token = self.tokens.get(request.headers.get("Authorization", "").partition(" ")[2])
        if token and token.expires > time.time():
            return token
        raise RefusalError(401, "Bad credentials")

    def _pull(self, number):
        if number not in self.pulls:
            raise RefusalError(404, "Not Found")
        return self.pulls[number]

    def _authored(self, login, body):
        id = next(self._ids)
        return {"id": id, "node_id": f"C_{id}", "user": _user(login), "body": body, "updated_at": stamp(0)}

    def _comment(self, kind, id):
        for pull in self.pulls.values():
            comments = pull.comments if kind == "issues" else pull.review_comments
            for comment in comments:
                if comment["id"] == id:
                    return comments, comment
        raise RefusalError(404, "Not Found")

    def _require_commit(self, sha):
        if not self._git("rev-parse", "--verify", "--quiet", f"{sha}^{{commit}}", check=False):
            raise RefusalError(422, f"No commit found for SHA: {sha}")

    def _describe(self, pull):
        return {
            "number": pull.number,
            "url": f"{self.url}/repos/{self.repository}/pulls/{pull.number}",
            "state": "closed" if pull.merged_as else "open",
            "title": pull.title,
            "user": _user("contributor"),
            "body": pull.body,
            "merged_at": "2027-01-01T12:00:00Z" if pull.merged_as else None,
            "merge_commit_sha": pull.merged_as[-1] if pull.merged_as else None,
            "head": self._side(pull.fork or self.repository, pull.branch),
            "base": self._side(self.repository, pull.base),
        }

    def _side(self, full_name, branch):
        owner, name = full_name.split("/")
        repository = {"full_name": full_name, "name": name, "owner": _user(owner), "default_branch": "main"}
        repository["fork"] = full_name != self.repository
        return {"label": f"{owner}:{branch}", "ref": branch, "sha": self._sha(branch), "repo": repository}

    def _page(self, request, items, key=None):
        size, page = min(request.args.get("per_page", 30, int), 100), request.args.get("page", 1, int)
        following = f'<{self.url}{request.path}?{urlencode(request.args.to_dict() | {"page": page + 1})}>; rel="next"'
        headers = {"Link": following} if page * size < len(items) else {}
        shown = items[(page - 1) * size : page * size]
        return reply({"total_count": len(items), key: shown} if key else shown, headers=headers)

    def _files(self, pull, head):
        span = f"{pull.base}...{head}"
        names = iter(self._git("diff", "-M", "--name-status", "-z", span, "--").split("\0"))
        files = []
        for diff in re.split(r"(?m)^diff --git ", self._git("diff", "-M", span, "--"))[1:]:
            file = {"status": STATUSES[next(names)[0]]}
            if file["status"] == "renamed":
                file["previous_filename"] = next(names)
            file["filename"] = next(names)
            if "\n@@" in diff:
                file["patch"] = diff[diff.index("\n@@") + 1 :].removesuffix("\n")
            files.append(file)
        return files


def _move(request, path):
    request.path, request.environ["PATH_INFO"] = path, path.encode().decode("latin-1")  # as WSGI holds it


def _user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


def _unprocessable(error):
    return RefusalError(422, "Unprocessable Entity", errors=[error])


def _fields(sent, *known):
    if unknown := set(sent) - set(known):
        raise _unprocessable(f"Field is not defined: {', '.join(sorted(unknown))}")
    return sent


def _body(sent):
    body = sent.get("body", "")
    if not body.strip() or len(body) > MAX_BODY:
        problem = f"Body is too long (maximum is {MAX_BODY} characters)" if body.strip() else "Body cannot be blank"
        raise RefusalError(422, "Validation Failed", errors=[{"field": "body", "code": "custom", "message": problem}])
    return body


def _check_anchor(comment, patches):
    """A comment's lines lie in one hunk, on the side that it names."""
    if comment.get("path") not in patches:
        raise _unprocessable("Path could not be resolved")
    sign = {"LEFT": "-", "RIGHT": r"\+"}.get(comment.get("side", "RIGHT"))
    line = comment.get("line")
    if sign is None or line is None or comment.get("start_line", 0) >= line:
        raise _unprocessable("Line could not be resolved")
    for header in re.findall(r"(?m)^@@ (.*?) @@", patches[comment["path"]]):
        start, count = re.search(sign + r"(\d+),?(\d*)", header).groups()
        if int(start) <= comment.get("start_line", line) and line < int(start) + int(count or 1):
            return
    raise _unprocessable("Line could not be resolved")
