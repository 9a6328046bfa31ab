"""Checks requests against a provider's own OpenAPI 3.0 description."""

import json
import re
from functools import cache
from pathlib import Path

from openapi_schema_validator import OAS30Validator


@cache
def load(path):
    return Description(json.loads(Path(path).read_bytes()))


class Description:
    def __init__(self, document):
        self.document = document
        # A literal segment wins over a parameter: /issues/comments is not issue number "comments".
        templates = sorted(document["paths"], key=lambda path: [part.startswith("{") for part in path.split("/")])
        self.patterns = {template: re.sub(r"\\\{.*?\\\}", "([^/]+)", re.escape(template)) for template in templates}
        for template in templates:
            if template.endswith(("/git/ref/{ref}", "/branches/{branch}")):  # `heads/main` is one parameter
                self.patterns[template] = self.patterns[template].removesuffix("([^/]+)") + "(.+)"
            if template.endswith("/contents/{path}"):  # it has slashes too, and is empty for the top folder
                self.patterns[template] = self.patterns[template].removesuffix("/([^/]+)") + "(?:/|$)(.*)"

    def violations(self, request):
        return [f"{request.method} {request.path}: {problem}" for problem in self._problems(request)]

    def _problems(self, request):
        operation, in_path = self._operation(request)
        if operation is None:
            yield "no such operation"
            return
        parameters = map(self._resolve, operation.get("parameters", []))
        schemas = {(parameter["in"], parameter["name"]): parameter["schema"] for parameter in parameters}
        for place, values in (("path", in_path), ("query", request.args)):
            for name, text in values.items():
                if schema := self._resolve(schemas.get((place, name), {})):
                    yield from self._check(schema, _value(schema, text))
                else:
                    yield f"unknown {place} parameter {name}"
        body = self._resolve(operation.get("requestBody", {}))
        if body and (request.data or body.get("required")):
            sent = request.get_json(force=True, silent=True)
            yield from self._check(body["content"]["application/json"]["schema"], sent)

    def _operation(self, request):
        for template, pattern in self.patterns.items():
            operation = self.document["paths"][template].get(request.method.lower())
            if operation and (match := re.fullmatch(pattern, request.path)):
                return operation, dict(zip(re.findall(r"\{(.*?)\}", template), match.groups(), strict=True))
        return None, {}

    def _resolve(self, node):
        if "$ref" not in node:
            return node
        _, _, kind, name = node["$ref"].split("/")
        return self.document["components"][kind][name]

    def _check(self, schema, value):
        validator = OAS30Validator(schema | {"components": self.document["components"]})
        return [f"{error.json_path}: {error.message}" for error in validator.iter_errors(value)]


def _value(schema, text):
    if schema.get("type") == "array":
        return [_value(schema.get("items", {}), each) for each in text.split(",")]
    return int(text) if schema.get("type") == "integer" and text.isdecimal() else text
