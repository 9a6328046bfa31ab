"""Checks requests against descriptions of GitLab's API, when WHYRED_TEST_CONTRACTS names a folder of them."""

import json
import os
import re
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator

# Read on import, because each test starts without WHYRED_* variables.
FOLDER = Path(named, "gitlab").resolve() if (named := os.environ.get("WHYRED_TEST_CONTRACTS")) else None

# GitLab's own description has no notes, discussions or /user, and our copy lacks /projects, issues,
# groups, trees and all by branch.
BODIES = {
    r"POST .*/notes|PUT .*/merge_requests/\d+/notes/\d+": "note_body",
    r"POST .*/discussions": "create_discussion",
    r"POST .*/discussions/\w+/notes": "note_body",
    r"PUT .*/discussions/\w+": "resolve_discussion",
    r"PUT .*/discussions/\w+/notes/\d+": "update_discussion_note",
}
UNDESCRIBED = (
    r"GET /api/v4/(users|groups|merge_requests)|"
    r"(GET|DELETE) .*/(user|projects|notes(/\d+)?|discussions(/\w+)?|jobs/artifacts/[^/]+/download|branches/[^/]+)"
    r"|GET .*/(issues(/\d+)?|groups/[^/]+/merge_requests|repository/tree|users/\d+|protected_branches|ci/lint)"
    r"|POST .*/(award_emoji|issues|merge_requests)"
)


@cache
def read(name):
    return json.loads((FOLDER / name).read_bytes())


def violations(request, path):
    """`path` is still percent-encoded, and starts at /api/v4."""
    return [f"{request.method} {path}: {problem}" for problem in _problems(request, path)] if FOLDER else []


def _problems(request, path):
    line = f"{request.method} {path}"
    for pattern, name in BODIES.items():
        if re.fullmatch(pattern, line):
            schema = read("discussions-requests.schema.json") | {"$ref": f"#/$defs/{name}"}
            errors = Draft202012Validator(schema).iter_errors(request.get_json(force=True, silent=True))
            return [f"{error.json_path}: {error.message}" for error in errors]
    if re.fullmatch(UNDESCRIBED, line):
        return []
    for template, operations in read("openapi-v2.trimmed.json")["paths"].items():
        operation = operations.get(request.method.lower())
        if operation and re.fullmatch(re.sub(r"\{\w+\}|\*\w+", "[^/]+", template), path):
            known = {each["name"] for each in operation.get("parameters", []) if each["in"] == "query"}
            known |= {"page", "per_page"} if template.endswith("/pipelines") else set()  # paged, and not said to be
            return [f"unknown query parameter {name}" for name in request.args if name.removesuffix("[]") not in known]
    return ["no such operation"]
