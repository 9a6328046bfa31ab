"""The lists of changes that span repositories: GitHub's search by person, and GitLab's /merge_requests."""

from dataclasses import dataclass

from tests.fakes.server import FakeServer, reply, route

WRITTEN = "2027-01-01T12:00:00Z"  # when each comment and update was made, unless a test says otherwise


@dataclass(kw_only=True)
class Listed:
    """What those lists know of a change. A test sets these on the pull that it has opened."""

    author: str = "contributor"
    reviewers: tuple = ()
    draft: bool = False
    failing: bool = False
    updated: str = WRITTEN
    elsewhere: str | None = None  # a private repository other than the fake's own, of which only the lists know


def _open(fake):
    pulls = [pull for pull in reversed(fake.pulls.values()) if not pull.merged_as]
    return sorted(pulls, key=lambda pull: pull.updated, reverse=True)


def logins(fake):
    people = (name for pull in fake.pulls.values() for name in (pull.author, *pull.reviewers))
    return {"contributor", *people, *(token.login for token in fake.tokens.values())}


def search_github(github, token, query, first, after):
    """Of qualifiers that name places, any one is enough."""
    terms = [term.split(":", 1) for term in query.replace(":@me", f":{token.login}").split()]
    asked, places = dict(terms), {value for name, value in terms if name in ("user", "org", "repo")}
    found = [
        pull
        for pull in _open(github)
        if asked.get("author") in (None, pull.author) and asked.get("review-requested") in (None, *pull.reviewers)
        if pull.updated >= asked.get("updated", "").removeprefix(">=")
        if not places or places & {name := pull.elsewhere or github.repository, name.partition("/")[0]}
    ]
    start, end = int(after or 0), int(after or 0) + first
    nodes = [_node(github, pull) for pull in found[start:end]]
    return {"nodes": nodes, "pageInfo": {"hasNextPage": end < len(found), "endCursor": str(end)}}


def _node(github, pull):
    name = pull.elsewhere or github.repository

    def said(comments, anchor):
        return {
            "nodes": [
                {"url": f"{github.url}/{name}/pull/{pull.number}#{anchor}{each['id']}", "body": each["body"]}
                | {"author": {"login": each["user"]["login"].removesuffix("[bot]")}}
                | {"createdAt": each.get("created_at", WRITTEN)}
                for each in comments
            ]
        }

    def checks(_):
        if not github.shows_checks:
            raise PermissionError("Resource not accessible by personal access token")
        return {"state": "FAILURE" if pull.failing else "SUCCESS"}

    threads = [
        {"isResolved": each["id"] in pull.resolved, "comments": said([each], "discussion_r")}
        for each in pull.review_comments
    ]
    return {
        "__typename": "PullRequest",
        "number": pull.number,
        "title": pull.title,
        "isDraft": pull.draft,
        "updatedAt": pull.updated,
        "author": {"login": pull.author},
        "repository": {"nameWithOwner": name, "isPrivate": bool(pull.elsewhere) or github.private},
        "mergeable": "MERGEABLE",
        "commits": {"nodes": [{"commit": {"statusCheckRollup": checks}}]},
        "comments": said(pull.comments, "issuecomment-"),
        "reviews": said(pull.reviews, "pullrequestreview-"),
        "reviewThreads": {"nodes": threads},
    }


class GitLabListings(FakeServer):
    @route("GET", "/api/v4/users")
    def list_users(self, request):
        return reply([{"username": name} for name in logins(self) if name == request.args.get("username")])

    @route("GET", "/api/v4/merge_requests")
    def list_all_merge_requests(self, request):
        """Only the caller's own, unless `scope` is `all`."""
        asked, me = request.args, self._token(request).login
        found = [
            self._listing(pull)
            for pull in _open(self)
            if asked.get("scope") == "all" or pull.author == me
            if asked.get("author_username") in (None, pull.author) and pull.updated >= asked.get("updated_after", "")
            if asked.get("reviewer_username") in (None, *pull.reviewers)
        ]
        return self._page(request, found)

    def _listing(self, pull):
        return {
            "iid": pull.number,
            "project_id": 7 if pull.elsewhere else self.PROJECT_ID,
            "title": pull.title,
            "author": {"username": pull.author},
            "references": {"full": f"{pull.elsewhere or self.repository}!{pull.number}"},
            "draft": pull.draft,
            "detailed_merge_status": "ci_must_pass" if pull.failing else "mergeable",
        }
