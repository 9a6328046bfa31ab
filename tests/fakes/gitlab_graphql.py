"""The part of GitLab's GraphQL API that lists pipelines, run by a real GraphQL engine."""

from graphql import build_schema, graphql_sync

from tests.fakes.github_history import pager

SCHEMA = build_schema("""
type Query { project(fullPath: ID!): Project }
type Project { pipelines(ref: String, updatedAfter: String, first: Int, after: String): Pipelines }
type Pipelines { nodes: [Pipeline], pageInfo: PageInfo! }
type PageInfo { hasNextPage: Boolean!, endCursor: String }
type Pipeline { id: ID!, sha: String, ref: String, source: String, status: String!, createdAt: String!, duration: Int }
""")


def answer(gitlab, query):
    """A project that the token cannot see is null, with no error. Twins have the same pipelines."""
    if (complexity := 32 * query.count("pipelines(")) > 250:
        return {"errors": [{"message": f"Query has complexity of {complexity}, which exceeds max complexity of 250"}]}

    def pipelines(info, first, after=None, **asked):
        nodes = [
            it
            | {
                "id": f"gid://gitlab/Ci::Pipeline/{it['id']}",
                "status": it["status"].upper(),
                "createdAt": it["created_at"],
                "duration": 12,
            }
            for it in gitlab._listed(None)
            if it["project_id"] == gitlab.PROJECT_ID and asked.get("ref") in (None, it["ref"])
            if it["created_at"] >= asked.get("updatedAfter", "").removesuffix("Z")
        ]
        return pager(nodes)(info, first, after)

    def project(_, **asked):
        return {"pipelines": pipelines} if asked["fullPath"] in (gitlab.repository, *gitlab.twins) else None

    return graphql_sync(SCHEMA, query, {"project": project}).formatted
