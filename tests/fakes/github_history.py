"""A repository's commits and their check suites, as GraphQL gives them."""

from graphql import GraphQLError

TYPES = """
extend type Repository { defaultBranchRef: Ref, object(expression: String): GitObject }
type Ref { name: String! }
interface GitObject { oid: String! }
extend type Commit implements GitObject {
  oid: String!, committedDate: String!
  history(first: Int!, after: String): CommitHistory!, checkSuites(first: Int!, after: String): CheckSuites
}
type CommitHistory { nodes: [Commit], pageInfo: PageInfo! }
type CheckSuites { nodes: [CheckSuite], pageInfo: PageInfo! }
type CheckSuite { conclusion: String, createdAt: String!, updatedAt: String!, branch: Ref, workflowRun: WorkflowRun }
type WorkflowRun { databaseId: Int, event: String!, workflow: Workflow! }
type Workflow { databaseId: Int, name: String! }
"""


def repository(github, name):
    """Each of `github.twins` has the same commits and runs under its own name."""
    known = {each.lower(): each for each in [github.repository, *github.twins]}

    def commit(line):
        sha, date = line.split()
        suites = [_suite(run.record) for run in github.runs.values() if run.commit == sha]
        return {"oid": sha, "committedDate": date, "checkSuites": pager(suites)}

    def find(_, expression):
        if name.lower() not in known:
            raise GraphQLError(f"Could not resolve to a Repository with the name '{name}'.", extensions=NOT_FOUND)
        log = github._git("log", "--format=%H %cI", "main" if expression == "HEAD" else expression)
        return {"__typename": "Commit", "history": pager([commit(line) for line in log.splitlines()])}

    about = {"nameWithOwner": known.get(name.lower(), name), "isPrivate": github.private}
    return about | {"defaultBranchRef": {"name": "main"}, "object": find}


NOT_FOUND = {"type": "NOT_FOUND"}


def _suite(run):
    workflow = {"databaseId": run["workflow_id"], "name": run["name"]}
    return {
        "conclusion": run["conclusion"] and run["conclusion"].upper(),
        "createdAt": run["created_at"],
        "updatedAt": run["updated_at"],
        "branch": {"name": run["head_branch"]},
        "workflowRun": {"databaseId": run["id"], "event": run["event"], "workflow": workflow},
    }


def pager(nodes):
    def page(_, first, after=None):
        if first > 100:
            raise GraphQLError("Requesting more than 100 records exceeds the `first` limit.")
        start = int(after or 0)
        more = {"hasNextPage": start + first < len(nodes), "endCursor": str(start + first)}
        return {"nodes": nodes[start : start + first], "pageInfo": more}

    return page
