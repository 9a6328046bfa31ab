"""The part of GitHub's GraphQL API that concerns review threads and search, run by a real GraphQL engine."""

from functools import cache
from pathlib import Path

from graphql import GraphQLError, build_schema, graphql_sync, parse, validate

from tests.fakes import github_history, listings

TYPES = """
type Query {
  viewer: User!
  repository(owner: String!, name: String!): Repository
  search(query: String!, type: SearchType!, first: Int!, after: String): Hits!
  user(login: String!): User
}
enum SearchType { ISSUE }
type Hits { nodes: [Hit], pageInfo: PageInfo! }
union Hit = Issue | PullRequest
type Issue { number: Int!, title: String!, body: String!, state: String!, author: User, repository: Repository! }
type Mutation {
  resolveReviewThread(input: ThreadInput!): ThreadPayload
  unresolveReviewThread(input: ThreadInput!): ThreadPayload
}
input ThreadInput { threadId: ID! }
type ThreadPayload { thread: Thread }
type User { login: String! }
type Repository { pullRequest(number: Int!): PullRequest, nameWithOwner: String!, isPrivate: Boolean! }
type PullRequest {
  number: Int!, title: String!, body: String!, state: String!, author: User, repository: Repository!
  headRefName: String!, headRefOid: String!, reviewThreads(first: Int, last: Int, after: String): Threads!
  isDraft: Boolean!, updatedAt: String!, reviewDecision: String, mergeable: String!, commits(last: Int!): Commits!
  comments(last: Int!): Comments!, reviews(last: Int!): Comments
}
type Commits { nodes: [PullRequestCommit] }
type PullRequestCommit { commit: Commit! }
type Commit { statusCheckRollup: Rollup }
type Rollup { state: String! }
type Threads { nodes: [Thread], pageInfo: PageInfo! }
type PageInfo { hasNextPage: Boolean!, endCursor: String }
type Thread { id: ID!, isResolved: Boolean!, resolvedBy: User, comments(first: Int, last: Int): Comments! }
type Comments { nodes: [Comment] }
type Comment { id: ID!, url: String!, body: String!, createdAt: String!, author: User }
"""


@cache
def schema():
    return build_schema(TYPES + github_history.TYPES)


@cache
def _published(openapi):
    """GitHub's own schema, whose package is installed beside that of its OpenAPI description."""
    return build_schema((Path(openapi).parents[2] / "graphql-schema/schema.graphql").read_text(), assume_valid=True)


@cache
def violations(openapi, query):
    return [f"GraphQL: {error.message}" for error in validate(_published(openapi), parse(query))]


def answer(github, token, sent):
    """A refusal is a list of `errors` in a reply of status 200."""

    def repository(_, owner, name):
        found = github_history.repository(github, f"{owner}/{name}")
        return found | {"pullRequest": lambda _, number: {"reviewThreads": _pager(github.pulls[number])}}

    def user(_, login):
        if login not in listings.logins(github):
            raise GraphQLError(f"Could not resolve to a User with the login of '{login}'.")
        return {"login": login}

    def search(info, query, type, first, after=None):
        if any(term.startswith(("author:", "review-requested:")) for term in query.split()):
            return listings.search_github(github, token, query, first, after)
        return github.search(info, query, type, first)

    def setter(resolved):
        def mutate(_, input):
            if not token.resolves:
                raise GraphQLError("Resource not accessible by integration")
            for pull in github.pulls.values():
                for comment in _openers(pull):
                    if _thread(pull, comment)["id"] == input["threadId"]:
                        pull.resolved.pop(comment["id"], None)
                        pull.resolved |= {comment["id"]: token.login} if resolved else {}
                        return {"thread": _thread(pull, comment)}
            raise GraphQLError(f"Could not resolve to a node with the global id of '{input['threadId']}'")

        return mutate

    root = {"viewer": {"login": token.login}, "repository": repository, "search": search, "user": user}
    root |= {"resolveReviewThread": setter(True), "unresolveReviewThread": setter(False)}
    result = graphql_sync(schema(), sent["query"], root, variable_values=sent.get("variables")).formatted
    for error in result.get("errors", []):
        error |= error.pop("extensions", {})  # GitHub puts `type` beside `message`
    return result


def _pager(pull):
    def page(_, first, after=None):
        if first > 100:
            raise GraphQLError("Requesting more than 100 records exceeds the `first` limit.")
        start, openers = int(after or 0), _openers(pull)
        nodes = [_thread(pull, comment) for comment in openers[start : start + first]]
        more = start + first < len(openers)
        return {"nodes": nodes, "pageInfo": {"hasNextPage": more, "endCursor": str(start + len(nodes))}}

    return page


def _openers(pull):
    return [comment for comment in pull.review_comments if "in_reply_to_id" not in comment]


def _thread(pull, comment):
    resolver = pull.resolved.get(comment["id"])
    author = {"login": comment["user"]["login"].removesuffix("[bot]")}
    return {
        "id": f"T_{comment['id']}",
        "isResolved": bool(resolver),
        "resolvedBy": resolver and {"login": resolver},
        "comments": {"nodes": [{"id": comment["node_id"], "author": author}]},
    }
