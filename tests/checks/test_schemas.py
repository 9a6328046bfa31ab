"""The published JSON Schemas follow the models. Run as a script, this file writes them."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from checks.parsers import FORMATS
from checks.recipes import Recipes
from checks.report import Check, Failure, Report

FOLDER = Path(__file__).parents[2] / "schemas"


def generated():
    recipes = Recipes.model_json_schema()
    recipes["$defs"]["Recipe"]["properties"]["format"]["anyOf"][0]["enum"] = sorted(FORMATS)
    schemas = {"dsh-checks.schema.json": recipes, "report.schema.json": Report.model_json_schema()}
    return {name: {"$schema": Draft202012Validator.META_SCHEMA["$id"], **schema} for name, schema in schemas.items()}


def published(name):
    return json.loads((FOLDER / name).read_bytes())


@pytest.mark.parametrize("name", ["dsh-checks.schema.json", "report.schema.json"])
def test_published_schema_is_up_to_date(name):
    Draft202012Validator.check_schema(published(name))
    assert published(name) == generated()[name], "Stale. Run: python tests/checks/test_schemas.py"


@pytest.mark.parametrize(
    ("recipe", "valid"),
    [
        ({"run": "x", "parse": None, "timeoutMs": "5000", "theirs": 1}, True),
        ({"run": "x", "format": "ruff", "needs": "a", "env": {"N": 1}}, True),
        ({"run": " "}, False),
        ({"run": "x", "parse": "ruff"}, False),
        ({"run": "x", "format": "nope"}, False),
    ],
)
def test_an_editor_judges_a_recipe_as_the_loader_does(recipe, valid):
    assert Draft202012Validator(published("dsh-checks.schema.json")).is_valid({"checks": {"b": recipe}}) == valid


def test_a_report_fits_its_schema():
    report = Report(ok=False, checks=[Check(name="test", status="failed", failures=[Failure(message="no", line=3)])])
    validator = Draft202012Validator(published("report.schema.json"))
    assert validator.is_valid(report.model_dump())
    assert not validator.is_valid(report.model_dump() | {"checks": []})


if __name__ == "__main__":
    for name, schema in generated().items():
        (FOLDER / name).write_text(json.dumps(schema, indent=2) + "\n", encoding="utf-8", newline="\n")
