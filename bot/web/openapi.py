"""The OpenAPI description of /api/v1, made from the models that the routes read and answer with."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from pydantic import BaseModel, Field
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from bot.agents import cards, tools
from bot.correlation.chain import Chain
from bot.providers.whyred import BranchEvidence, Receipt
from bot.review import answers
from bot.web.answers import digests, operating, queries, status
from bot.web.answers.correlating import ShownPage
from checks.report import Report

Json = dict[str, Any]


@dataclass(frozen=True)
class Operation:
    name: str
    summary: str
    query: type[BaseModel] | None
    answer: type[BaseModel]
    scope: str = "read"
    body: type[BaseModel] | None = None
    json_only: bool = False
    errors: Mapping[int, str] = field(default_factory=lambda: {404: "It is not stored, or the token may not see it."})


class _AboutBranch(BaseModel):
    repository: str = Field(description="Such as `acme/shop`.")
    branch: str = Field(description="The base branch.")
    commit: str | None = Field(None, description="Its runs are included, however old they are.")


_ASKING = {404: "The token does not cover `repository`.", 503: "The bot is busy, or its database is down. Try again."}
OPERATIONS = {
    ("get", "/reports"): Operation(
        "listReports", "Reports, newest first. As text, those of the newest commit.", queries.ByRef, answers.Reports
    ),
    ("get", "/reports/{id}"): Operation("getReport", "One Report.", queries.OneReport, answers.StoredReport),
    ("get", "/reports/{id}/log"): Operation("getLog", "The log text of a Report.", queries.Log, answers.Excerpt),
    ("get", "/failures/{id}"): Operation(
        "getFailure", "One failure, and the runs that have it.", queries.OneFailure, answers.FailureHistory
    ),
    ("get", "/flaky"): Operation(
        "listFlakyTests", "Flaky tests, costliest first.", queries.InRepository, answers.FlakyTests
    ),
    ("get", "/health"): Operation(
        "getBranchHealth", "Whether a branch is red, and since when.", queries.Branch, answers.BranchHealth
    ),
    ("get", "/repositories"): Operation(
        "listRepositories", "The repositories that the token may see.", queries.Paged, answers.Repositories, errors={}
    ),
    ("get", "/test"): Operation("getTest", "The runs that failed one test.", queries.OneTest, answers.TestHistory),
    ("get", "/runs"): Operation(
        "listRuns", "Runs without their Reports, newest first.", queries.OfRef, answers.Runs, json_only=True
    ),
    ("get", "/branches"): Operation(
        "listBranches", "The health of each branch in use.", queries.InRepository, answers.Branches, json_only=True
    ),
    ("get", "/trends"): Operation("getTrends", "Each day's pass rate and duration.", queries.Days, answers.Trends),
    ("get", "/standings"): Operation(
        "listStandings", "Repositories with their health.", queries.Paged, answers.Standings, json_only=True, errors={}
    ),
    ("get", "/correlate"): Operation(
        "correlate", "What is behind a reference, and where each lead ends.", queries.Correlate, Chain, errors=_ASKING
    ),
    ("get", "/search"): Operation(
        "search", "Changes, tickets, errors and pages with these words.", queries.Search, Chain, errors=_ASKING
    ),
    ("get", "/show"): Operation("show", "One fact in full, a page at a time.", queries.Show, ShownPage, errors=_ASKING),
    ("get", "/digests"): Operation(
        "listDigests", "The digests, their schedules and deliveries.", queries.Query, digests.Digests, errors={}
    ),
    ("get", "/digests/{name}"): Operation(
        "previewDigest", "What a digest would say now. Nothing is posted.", queries.Query, digests.Preview
    ),
    ("get", "/status"): Operation(
        "getStatus", "The token, and whether each connection works.", queries.Query, status.Status, errors={}
    ),
    ("get", "/connections"): Operation(
        "diagnose", "What `whyred doctor` finds.", queries.Query, operating.Connections, scope="operator", errors={}
    ),
    ("get", "/deliveries"): Operation(
        "listDeliveries", "Webhooks and uploads.", operating.InState, operating.Deliveries, scope="operator", errors={}
    ),
    ("get", "/tools/{name}"): Operation(
        "callTool",
        f"Answers one of {', '.join(tools.TOOLS)}. The tool's arguments are further parameters.",
        queries.Folder,
        cards.Answer,
    ),
    ("post", "/reports"): Operation(
        "uploadReport",
        "Stores a Report. One from a change's CI run is reviewed afterwards.",
        None,
        Receipt,
        scope="upload",
        body=Report,
        errors={413: "The body is too large.", 422: "The body is JSON, and not a Report."},
    ),
    ("get", "/evidence"): Operation(
        "getEvidence", "What a branch's own runs uploaded.", _AboutBranch, BranchEvidence, scope="upload", errors={}
    ),
}
_ERRORS = {
    400: "The request is malformed.",
    401: "The token is missing, unknown or revoked.",
    403: "The token does not allow this.",
    503: "The database or a forge is down. Try again.",
}
_MODE: JsonSchemaMode = "validation"
_SCHEMAS = "#/components/schemas/{model}"


@cache
def document() -> Json:
    models = {model for each in OPERATIONS.values() for model in (each.answer, each.body, answers.Problem) if model}
    _, schemas = models_json_schema([(model, _MODE) for model in models], ref_template=_SCHEMAS)
    itself = {"summary": "This description.", "responses": {"200": {"description": "OpenAPI 3.1, as JSON."}}}
    paths: dict[str, Json] = {"/api/v1/openapi.json": {"get": itself}}
    for (method, path), operation in OPERATIONS.items():
        paths.setdefault(f"/api/v1{path}", {})[method] = _operation(path, operation)
    bearer = {"type": "http", "scheme": "bearer"}
    return {
        "openapi": "3.1.0",
        "info": {"title": "whyred", "version": "1", "description": "What failed in CI, and which change caused it."},
        "paths": paths,
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {
                "token": bearer | {"description": "From `whyred token create`."},
                "identity": bearer | {"description": "The OIDC identity token of a CI job."},
            },
        },
    }


def _operation(path: str, operation: Operation) -> Json:
    parameters = _parameters(operation.query) if operation.query else []
    if operation.json_only:
        parameters = [each for each in parameters if each["name"] != "format"]
    for name in re.findall(r"{(\w+)}", path):
        parameters.insert(0, {"name": name, "in": "path", "required": True, "schema": {"type": "string"}})
    content = _content(operation.answer)
    if any(each["name"] == "format" for each in parameters):
        content["text/plain"] = {"schema": {"type": "string"}}
    errors = {
        str(status): {"description": meaning, "content": _content(answers.Problem)}
        for status, meaning in (_ERRORS | dict(operation.errors)).items()
    }
    return {
        "operationId": operation.name,
        "summary": operation.summary,
        "security": [{"token": [operation.scope]}, *([{"identity": []}] if operation.scope == "upload" else [])],
        "parameters": parameters,
        **({"requestBody": {"required": True, "content": _content(operation.body)}} if operation.body else {}),
        "responses": {"200": {"description": operation.summary, "content": content}, **errors},
    }


def _parameters(query: type[BaseModel]) -> list[Json]:
    schema = query.model_json_schema()
    return [
        {
            "name": name,
            "in": "query",
            "required": name in schema.get("required", ()),
            "description": value.pop("description"),
            "schema": value.get("anyOf", [value])[0],  # a query has no null
        }
        for name, value in schema["properties"].items()
    ]


def _content(model: type[BaseModel]) -> Json:
    return {"application/json": {"schema": {"$ref": _SCHEMAS.format(model=model.__name__)}}}
