"""A stateful GitLab: one project, whose merge requests are branches of a real git repository."""

import re
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import sha1
from urllib.parse import quote, unquote, urlencode, urlsplit

from werkzeug import Request
from werkzeug.serving import make_server

from tests.fakes import gitlab_contracts, gitlab_diffs, gitlab_quick_actions
from tests.fakes.git_host import is_git, serve_git
from tests.fakes.gitlab_desk import MERGE, Desk, account
from tests.fakes.gitlab_lookups import Lookups, searched
from tests.fakes.gitlab_pipelines import PROJECT, Pipelines, one, refusal, without
from tests.fakes.gitlab_statuses import Statuses
from tests.fakes.listings import GitLabListings, Listed
from tests.fakes.repository import OnRepository
from tests.fakes.server import RefusalError, _Quiet, reply, route
from tests.fakes.signin import GitLabSignIn

MAX_BODY = 1_000_000
JOB_TOKEN_READS = (
    r"/api/v4/projects/[^/]+/(repository/commits/\w+(/merge_requests)?|merge_requests(/\d+(/notes(/\d+)?)?)?"
    r"|jobs/\d+/artifacts|jobs/artifacts/[^/]+/download)"
)
FOR_TESTS = ("user", "path", "line")  # a note's keys that are named as in FakeGitHub, and that the API leaves out


@dataclass(frozen=True)
class Token:
    login: str
    writes: bool = True
    job: bool = False
    expires_at: str | None = None


@dataclass
class Pull(Listed):
    number: int
    branch: str
    base: str
    title: str
    body: str | None
    fork: bool = False
    versions: list = field(default_factory=list)  # newest first
    merged_as: list = field(default_factory=list)
    squashed: bool = False  # and fast-forwarded, which makes no merge commit
    discussions: list = field(default_factory=list)
    preparing: float = 0  # how many more reads find no `diff_refs`

    @property
    def notes(self):
        return sorted((note for each in self.discussions for note in each["notes"]), key=lambda note: note["id"])

    @property
    def comments(self):
        return [note for note in self.notes if not note["system"] and "position" not in note]

    @property
    def review_comments(self):
        return [note for note in self.notes if not note["system"] and "position" in note]

    @property
    def resolved(self):
        """The id of a thread's first comment -> who resolved it."""
        firsts = (each["notes"][0] for each in self.discussions)
        return {note["id"]: note["resolved_by"]["username"] for note in firsts if note.get("resolved_by")}


class FakeGitLab(Pipelines, Statuses, Desk, Lookups, GitLabListings, GitLabSignIn, OnRepository):
    """GitLab's REST API for the git repository at `path`, used as FakeGitHub is.

        with FakeGitLab(repo.path) as gitlab:            # serves acme/shop at gitlab.api_url
            pull = gitlab.open_pull("cart", title="Round totals")
            ...                                          # run with gitlab.ci_environment(pull)
            assert len(pull.comments) == 1               # also pull.review_comments and pull.discussions
            assert not gitlab.quick_actions              # the commands that notes have run

    `prefix` puts the instance under a sub-path, and `tls`, a certificate and its key for localhost, behind HTTPS.
    """

    NAME = "gitlab"
    TOKEN = "fake-project-token"
    READ_ONLY_TOKEN = "fake-read-api-token"
    PERSONAL_TOKEN = "fake-personal-token"
    JOB_TOKEN = "fake-job-token"

    def __init__(self, path, repository="acme/shop", *, prefix="", tls=None):
        super().__init__()
        self.path, self.repository = path, repository
        self.pulls, self.quick_actions = {}, []
        self.visibility = "private"
        self.members = {"project_42_bot": 30, "project_42_reader": 20, "maintainer": 40}  # their access levels
        self.tokens = {
            self.TOKEN: Token("project_42_bot"),
            self.READ_ONLY_TOKEN: Token("project_42_reader", writes=False),
            self.PERSONAL_TOKEN: Token("maintainer"),
            self.JOB_TOKEN: Token("contributor", writes=False, job=True),
        }
        self.refused_lines = set()  # (path, line) that the diff shows, and that takes no comment all the same
        self.max_patch_bytes = 200_000
        self.notes_left = float("inf")  # before the limit on new notes is reached
        self._prefix, self._tls, self._former_names = prefix, tls, []

    def __enter__(self):
        application = Request.application(self._serve)
        self._server = make_server("127.0.0.1", 0, application, True, request_handler=_Quiet, ssl_context=self._tls)
        self.url = (
            f"{'https://localhost' if self._tls else 'http://127.0.0.1'}:{self._server.server_port}{self._prefix}"
        )
        self.api_url = f"{self.url}/api/v4"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    # What a test does as a person would.

    def open_pull(self, branch, base="main", *, number=None, title="A change", body=None, preparing=0, fork=False):
        pull = Pull(number or max(self.pulls, default=30) + 1, branch, base, title, body, fork, preparing=preparing)
        self.pulls[pull.number] = pull
        self._discuss(pull, "contributor", "requested review from @maintainer", system=True)
        return pull

    def mark_merged(self, pull, *shas):
        """Record the commits that merging it put on the target branch, oldest first."""
        pull.merged_as = list(shas)

    def add_comment(self, pull, body, login="contributor"):
        return self._discuss(pull, login, body)["notes"][0]

    def reply_to(self, pull, comment, body, login="contributor"):
        discussion = self._holding(pull, comment["id"])
        shared = {key: comment[key] for key in ("position", "path", "line", "resolved") if key in comment}
        discussion["notes"].append(self._note(login, body) | shared)
        discussion["individual_note"] = False
        return discussion["notes"][-1]

    def rename(self, repository):
        self._former_names.append(self.repository)
        self.repository = repository

    def bot_environment(self):
        named = {"URL": self.api_url, "TOKEN": self.TOKEN, "WEBHOOK_SECRET": self.webhook_secret}
        return {f"WHYRED_GITLAB_{name}": value for name, value in named.items()}

    def ci_environment(
        self, pull=None, kind="detached", *, branch="main", source="push", job="whyred", token=TOKEN, fork=False, **ids
    ):
        """A job's variables: in a `detached`, `merged_result` or `merge_train` pipeline of `pull`, else of `branch`.

        The merged kinds make their merge commit: check out CI_COMMIT_SHA. `ids` may hold `pipeline_id` and `job_id`.
        """
        project, id = (self.FORK, self.FORK_ID) if fork else (self.repository, self.PROJECT_ID)
        pipeline_id, job_id = ids.get("pipeline_id", 77), ids.get("job_id", next(self._ids))
        variables = {
            "SERVER_URL": self.url,
            "API_V4_URL": self.api_url,
            "PROJECT_ID": id,
            "PROJECT_PATH": project,
            "PROJECT_URL": f"{self.url}/{project}",
            "DEFAULT_BRANCH": "main",
            "PIPELINE_ID": pipeline_id,
            "PIPELINE_URL": f"{self.url}/{project}/-/pipelines/{pipeline_id}",
            "JOB_ID": job_id,
            "JOB_URL": f"{self.url}/{project}/-/jobs/{job_id}",
            "JOB_NAME": job,
            "JOB_TOKEN": self.JOB_TOKEN,
        }
        variables |= self._merge_variables(pull, kind, id) if pull else self._branch_variables(branch, source)
        environment = {f"CI_{name}": str(value) for name, value in variables.items()}
        return environment | {"CI": "true", "GITLAB_CI": "true"} | ({"WHYRED_GITLAB_TOKEN": token} if token else {})

    def _branch_variables(self, branch, source):
        before = self._git("rev-parse", "--verify", "--quiet", f"{branch}^", check=False).strip()
        return {
            "PIPELINE_SOURCE": source,
            "COMMIT_SHA": self._sha(branch),
            "COMMIT_BEFORE_SHA": before if before and source == "push" else "0" * 40,
            "COMMIT_BRANCH": branch,
            "COMMIT_REF_NAME": branch,
        }

    def _merge_variables(self, pull, kind, source_project):
        refs = self._refs(pull)
        tested, head, target = refs["head_sha"], refs["head_sha"], refs["start_sha"]
        merged = kind != "detached"
        if merged:
            tree = self._git("merge-tree", "--write-tree", target, head).strip()
            tested = self._git("commit-tree", tree, "-p", target, "-p", head, "-m", "Merge").strip()
        ref = f"refs/merge-requests/{pull.number}/" + {"merged_result": "merge", "merge_train": "train"}.get(
            kind, "head"
        )
        self._git("update-ref", ref, tested)
        about = {
            "IID": pull.number,
            "ID": pull.number + 9000,
            "EVENT_TYPE": kind,
            "REF_PATH": ref,
            "TITLE": pull.title,
            "DESCRIPTION": pull.body or "",
            "PROJECT_ID": self.PROJECT_ID,
            "PROJECT_PATH": self.repository,
            "PROJECT_URL": f"{self.url}/{self.repository}",
            "SOURCE_PROJECT_ID": source_project,
            "SOURCE_BRANCH_NAME": pull.branch,
            "SOURCE_BRANCH_SHA": head if merged else "",
            "TARGET_BRANCH_NAME": pull.base,
            "TARGET_BRANCH_SHA": target if merged else "",
            "DIFF_BASE_SHA": refs["base_sha"],
        }
        return {f"MERGE_REQUEST_{name}": value for name, value in about.items()} | {
            "PIPELINE_SOURCE": "merge_request_event",
            "COMMIT_SHA": tested,
            "COMMIT_BEFORE_SHA": "0" * 40,
            "COMMIT_REF_NAME": pull.branch,
        }

    # The API.

    def admit(self, request):
        path = urlsplit(request.environ["RAW_URI"]).path
        if not path.startswith(f"{self._prefix}/"):
            raise RefusalError(404, "404 Not Found")
        path = request.environ["PATH_INFO"] = path.removeprefix(self._prefix)  # still encoded: %2F is no separator
        if is_git(request) or not path.startswith("/api/v4/"):
            return
        self.violations += gitlab_contracts.violations(request, path)
        token = self._token(request)
        if token.job and not (request.method == "GET" and re.fullmatch(JOB_TOKEN_READS, path)):
            raise RefusalError(401, "401 Unauthorized")
        if project := re.match(r"/api/v4/projects/([^/]+)", path):
            self._find_project(request, unquote(project[1]), path[project.end() :])
        if request.method != "GET" and not token.writes:
            raise refusal(403, {"error": "insufficient_scope", "scope": "api"})

    def _find_project(self, request, name, rest):
        if name in self._former_names and request.method == "GET":
            moved = f"{self.api_url}/projects/{self.PROJECT_ID}{rest}?{request.query_string.decode()}"
            raise refusal(301, {"message": "This resource has been moved permanently"}, {"Location": moved})
        if name in self._former_names:
            raise RefusalError(405, "Non GET methods are not allowed for moved projects")
        if name not in (self.repository, str(self.PROJECT_ID), self.FORK, str(self.FORK_ID)):
            raise RefusalError(404, "404 Project Not Found")
        request.project_id = self.FORK_ID if name in (self.FORK, str(self.FORK_ID)) else self.PROJECT_ID
        if request.project_id == self.FORK_ID and rest.startswith("/merge_requests/"):
            raise RefusalError(404, "404 Not found")  # a merge request belongs to its target
        if self.members.get(self._token(request).login, 0) == 10 and rest.startswith(("/pipelines", "/jobs")):
            raise RefusalError(403, "403 Forbidden")

    @route("GET", "/<path:name>.git/info/refs")
    def advertise_refs(self, request, name):
        if name not in (self.repository, self.FORK):
            raise RefusalError(404, "404 Project Not Found")
        writers = [text for text, token in self.tokens.items() if token.writes and name == self.repository]
        return serve_git(request, self.path, self.tokens, writers=writers, protected=self.protected)

    @route("POST", "/<path:name>.git/git-receive-pack")
    def receive_pack(self, request, name):
        return self.advertise_refs(request, name)

    @route("POST", "/<path:name>.git/git-upload-pack")
    def upload_pack(self, request, name):
        return self.advertise_refs(request, name)

    @route("GET", "/api/v4/personal_access_tokens/self")
    def get_token(self, request):
        token = self._token(request)
        return reply(
            {"active": True, "scopes": ["api" if token.writes else "read_api"], "expires_at": token.expires_at}
        )

    @route("GET", "/api/v4/projects")
    def list_projects(self, request):
        if person := self._person_of(request):
            return self._projects_of(request, person)
        level = self.members.get(self._token(request).login, 0)
        found = level >= request.args.get("min_access_level", 0, int)
        found = found and request.args.get("visibility") in (None, self.visibility)
        project = self._project(self.PROJECT_ID) | {"visibility": self.visibility} | self.features
        return self._page(request, [project] if found else [])

    @route("GET", f"{PROJECT}/members/all/<int:id>")
    def get_member(self, request, id, **_):
        members = (account(login) | {"access_level": level} for login, level in self.members.items())
        return reply(one((each for each in members if each["id"] == id), "Member"))

    @route("GET", "/api/v4/user")
    def get_user(self, request):
        login = self._token(request).login
        return reply(account(login) | {"bot": login.startswith("project_")})

    @route("GET", PROJECT)
    def get_project(self, request, **_):
        upstream = {"forked_from_project": self._project(self.PROJECT_ID)} if request.project_id == self.FORK_ID else {}
        return reply(self._project(request.project_id) | {"visibility": self.visibility} | self.features | upstream)

    @route("GET", f"{PROJECT}/merge_requests")
    def list_merge_requests(self, request, **_):
        asked = {key: request.args[key] for key in ("state", "source_branch") if key in request.args}
        pulls = map(self._describe, reversed(self.pulls.values())) if request.project_id == self.PROJECT_ID else []
        return self._page(request, [each for each in searched(request, pulls) if asked.items() <= each.items()])

    @route("GET", f"{MERGE}/versions")
    def list_versions(self, request, iid, **_):
        return self._page(request, self._pull(iid).versions)

    @route("GET", f"{MERGE}/pipelines")
    def list_pipelines_of_merge_request(self, request, iid, **_):
        ours = f"refs/merge-requests/{self._pull(iid).number}/"
        found = [each for each in self._listed() if each["ref"].startswith(ours)]
        return self._page(request, found)

    @route("GET", MERGE)
    def get_merge_request(self, request, iid, **_):
        pull = self._pull(iid)
        refs = None if pull.preparing else self._refs(pull)
        pull.preparing = max(pull.preparing - 1, 0)
        return reply(self._describe(pull) | {"diff_refs": refs})

    @route("GET", f"{MERGE}/diffs")
    def list_diffs(self, request, iid, **_):
        pull = self._pull(iid)
        files = [] if pull.preparing else self._files(self._refs(pull))
        hidden = {"diff": "", "too_large": True}
        return self._page(request, [f | hidden if len(f["diff"]) > self.max_patch_bytes else f for f in files])

    @route("GET", f"{MERGE}/notes")
    def list_notes(self, request, iid, **_):
        notes = [_public(note) for note in self._pull(iid).notes]
        return self._page(request, notes if request.args.get("sort") == "asc" else notes[::-1])

    @route("POST", f"{MERGE}/notes")
    def create_note(self, request, iid, **_):
        pull = self._pull(iid)
        self._count_note()
        return reply(_public(self.add_comment(pull, self._body(request), self._token(request).login)), 201)

    @route("GET", f"{PROJECT}/issues/<int:iid>/notes")
    def list_notes_of_issue(self, request, iid, **_):
        notes = [_public(note) for note in self._issue(iid).comments]
        return self._page(request, notes if request.args.get("sort") == "asc" else notes[::-1])

    @route("POST", f"{PROJECT}/issues/<int:iid>/notes")
    def create_note_on_issue(self, request, iid, **_):
        issue = self._issue(iid)
        self._count_note()
        note = self.add_comment(issue, self._body(request), self._token(request).login)
        note["created_at"] = datetime.now(UTC).isoformat()
        return reply(_public(note), 201)

    @route("PUT", f"{MERGE}/notes/<int:id>")
    def update_note(self, request, iid, id, **_):
        note = self._own_note(request, iid, id)
        note["body"] = self._body(request)
        return reply(_public(note))

    @route("DELETE", f"{MERGE}/notes/<int:id>")
    def delete_note(self, request, iid, id, **_):
        pull = self._pull(iid)
        self._holding(pull, id)["notes"].remove(self._own_note(request, iid, id))
        pull.discussions[:] = [each for each in pull.discussions if each["notes"]]
        return reply(None, 204)

    @route("GET", f"{MERGE}/discussions")
    def list_discussions(self, request, iid, **_):
        return self._page(request, [_public_discussion(each) for each in self._pull(iid).discussions])

    @route("POST", f"{MERGE}/discussions")
    def create_discussion(self, request, iid, **_):
        pull, more = self._pull(iid), {"type": "DiscussionNote", "resolvable": True, "resolved": False}
        self._count_note()
        if position := _sent(request).get("position"):
            self._check_position(pull, position)
            more |= {"type": "DiffNote", "position": {"old_line": None, "new_line": None} | position}
            more |= {"path": position["new_path"], "line": position.get("new_line")}
        return reply(
            _public_discussion(self._discuss(pull, self._token(request).login, self._body(request), **more)), 201
        )

    @route("PUT", f"{MERGE}/discussions/<id>")
    def resolve_discussion(self, request, iid, id, **_):
        discussion = one((each for each in self._pull(iid).discussions if each["id"] == id), "Discussion")
        resolved = _sent(request).get("resolved")
        if resolved not in (True, False, "true", "false"):
            raise refusal(400, {"error": "resolved is missing"})
        if not discussion["notes"][0]["resolvable"]:
            raise RefusalError(403, "403 Forbidden")
        resolved = resolved in (True, "true")
        for note in discussion["notes"]:
            note |= {"resolved": resolved, "resolved_by": account(self._token(request).login) if resolved else None}
        return reply(_public_discussion(discussion))

    @route("GET", f"{PROJECT}/repository/commits/<sha>")
    def get_commit(self, request, sha, **_):
        sha, name, date, message = self._commit_fields(self._commit(sha))
        last = next((each for each in reversed(self.pipelines) if each["sha"] == sha), None)
        return reply(
            {
                "id": sha,
                "message": message,
                "author_name": name,
                "authored_date": date,
                "parent_ids": self._git("rev-parse", f"{sha}^@").split(),
                "last_pipeline": last and without(last, "tag"),
            }
        )

    @route("GET", f"{PROJECT}/repository/commits/<sha>/merge_requests")
    def list_merge_requests_of_commit(self, request, sha, **_):
        sha = self._commit(sha)
        pulls = [pull for pull in self.pulls.values() if sha in (pull.merged_as or self._commits(pull))]
        return self._page(request, [self._describe(pull) for pull in pulls])

    def _personal_token(self, login):
        return Token(login, writes=False)

    def _token(self, request):
        job = request.headers.get("Job-Token")
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        token = self.tokens.get(job or request.headers.get("Private-Token") or bearer)
        if not token or token.job != bool(job):
            raise RefusalError(401, "401 Unauthorized")
        return token

    def _pull(self, iid):
        return one((pull for pull in self.pulls.values() if pull.number == iid), "Merge request")

    def _holding(self, pull, id):
        return one((each for each in pull.discussions if any(note["id"] == id for note in each["notes"])), "Note")

    def _own_note(self, request, iid, id):
        note = one((note for note in self._pull(iid).notes if note["id"] == id), "Note")
        if note["system"] or note["author"]["username"] != self._token(request).login:
            raise RefusalError(403, "403 Forbidden")
        return note

    def _note(self, login, body):
        plain = {"type": None, "system": False, "resolvable": False, "created_at": "2027-01-01T12:00:00.000Z"}
        return plain | {"id": next(self._ids), "author": account(login), "user": {"login": login}, "body": body}

    def _discuss(self, pull, login, body, **more):
        note = self._note(login, body) | more
        id = sha1(str(note["id"]).encode()).hexdigest()
        pull.discussions.append({"id": id, "individual_note": not note["resolvable"], "notes": [note]})
        return pull.discussions[-1]

    def _count_note(self):
        if not self.notes_left:
            said = {"error": "This endpoint has been requested too many times. Try again later."}
            raise refusal(429, {"message": said}, {"Retry-After": "60"})
        self.notes_left -= 1

    def _body(self, request):
        body = _sent(request).get("body", "")
        if not body.strip() or len(body) > MAX_BODY:
            raise RefusalError(400, '400 Bad request - Note {:note=>["is blank or too long"]}')
        body, commands = gitlab_quick_actions.extract(body)
        self.quick_actions += commands
        if not body:
            raise refusal(202, {"commands_changes": {}, "summary": commands})
        return body

    def _check_position(self, pull, position):
        """Stricter than GitLab, which takes some wrong shas and then shows a thread with no code."""
        needed = ("position_type", "base_sha", "start_sha", "head_sha", "old_path", "new_path")
        if missing := [key for key in needed if not position.get(key)]:
            raise refusal(400, {"error": f"position[{missing[0]}] is missing"})
        known = position["head_sha"] in self._commits(pull) and not pull.preparing
        if not known or not self._refs(pull, position["head_sha"]).items() <= position.items():
            raise RefusalError(400, '400 Bad request - Note {:position=>["is incomplete"]}')
        paths, lines = (
            (position["old_path"], position["new_path"]),
            (position.get("old_line"), position.get("new_line")),
        )
        diff = next((f["diff"] for f in self._files(position) if (f["old_path"], f["new_path"]) == paths), "")
        refused = len(diff) > self.max_patch_bytes or (paths[1], lines[1]) in self.refused_lines
        if refused or lines not in gitlab_diffs.positions(diff):
            raise RefusalError(400, '400 Bad request - Note {:line_code=>["must be a valid line code"]}')

    def _project(self, id):
        name = self.FORK if id == self.FORK_ID else self.repository
        return {"id": id, "default_branch": "main", "path_with_namespace": name, "web_url": f"{self.url}/{name}"}

    def _describe(self, pull):
        return {
            "id": pull.number + 9000,
            "iid": pull.number,
            "references": {"full": f"{self.repository}!{pull.number}"},
            "project_id": self.PROJECT_ID,
            "source_project_id": self.FORK_ID if pull.fork else self.PROJECT_ID,
            "target_project_id": self.PROJECT_ID,
            "web_url": f"{self.url}/{self.repository}/-/merge_requests/{pull.number}",
            "state": "merged" if pull.merged_as else "opened",
            "title": pull.title,
            "description": pull.body,
            "author": account("contributor"),
            "source_branch": pull.branch,
            "target_branch": pull.base,
            "sha": self._sha(pull.branch),
            "merged_at": "2027-01-01T12:00:00.000Z" if pull.merged_as else None,
            "merge_commit_sha": pull.merged_as[-1] if pull.merged_as and not pull.squashed else None,
            "squash_commit_sha": pull.merged_as[0] if pull.squashed else None,
        }

    def _page(self, request, items):
        size, page = min(request.args.get("per_page", 20, int), 100), request.args.get("page", 1, int)
        headers = {"X-Page": page, "X-Per-Page": size, "X-Next-Page": ""}
        if page * size < len(items):
            query = urlencode(request.args.to_dict() | {"per_page": size, "page": page + 1}, quote_via=quote)
            link = f'<{self.url}{request.environ["PATH_INFO"]}?{query}>; rel="next"'
            headers |= {"Link": link, "X-Next-Page": page + 1}
        return reply(items[(page - 1) * size : page * size], headers=headers)

    def _refs(self, pull, head=None):
        start, head = self._sha(pull.base), head or self._sha(pull.branch)
        return {"base_sha": self._git("merge-base", start, head).strip(), "start_sha": start, "head_sha": head}

    def _files(self, refs):
        return gitlab_diffs.files(self._git, refs["base_sha"], refs["head_sha"])

    def _commit(self, sha):
        return one(self._git("rev-parse", "--verify", "--quiet", f"{sha}^{{commit}}", check=False).split(), "Commit")


def _sent(request):
    return request.args.to_dict() | (request.get_json() if request.is_json and request.data else request.form.to_dict())


def _public(note):
    return without(note, *FOR_TESTS)


def _public_discussion(discussion):
    return discussion | {"notes": [_public(note) for note in discussion["notes"]]}
