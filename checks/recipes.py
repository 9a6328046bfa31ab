"""`dsh-checks.json`: the commands that a repository wants run. A file that DSH accepts means the same here."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, NoReturn, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import ErrorDetails

from checks.errors import InputError
from checks.report import Model
from checks.text.clean import clean

FILE_NAME = "dsh-checks.json"
MAX_BYTES = 1 << 20
DEFAULT_TIMEOUT_MS = 600_000

DshParser = Literal["tsc", "biome", "eslint", "vitest", "jest", "pytest", "generic"]

EXAMPLE = '{"checks": {"test": {"run": "npm test"}}}'
_PROBLEMS = {
    "bool_type": "must be true or false.",
    "dict_type": "must be an object.",
    "list_type": "must be a list of strings.",
    "literal_error": f'must be one of {", ".join(get_args(DshParser))}. Name any other parser under "format".',
    "missing": "is missing. Give the command to run.",
    "model_type": 'must be an object, such as {"run": "npm test"}.',
    "string_type": "must be a string.",
}


def _command(line: str) -> str:
    if not line.strip():
        raise ValueError("is empty. Give the command to run.")
    return line


def _path(text: str) -> str:
    if re.search(r"[\x00-\x1f]", text := text.strip()):  # in JSON, "web\tests" holds a tab
        raise ValueError("holds a control character. Separate folders with /.")
    return text


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _spelt(value: object) -> object:
    return json.dumps(value) if isinstance(value, int | float) else value


Command = Annotated[str, AfterValidator(_command), Field(json_schema_extra={"pattern": r"\S"})]
Strings = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=list[str] | str)]
Variable = Annotated[str, BeforeValidator(_spelt, json_schema_input_type=str | float | bool)]


class _Settings(Model):
    @model_validator(mode="before")
    @classmethod
    def _null_means_default(cls, data: object) -> object:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


class Recipe(_Settings):
    """One command to run, and how to read what it gives."""

    name: SkipJsonSchema[str] = Field(default="", exclude=True)
    run: Command = Field(description="The shell command line.")
    parse: DshParser | None = Field(default=None, description="The parser, if DSH has it too. Default: detected.")
    format: str | None = Field(default=None, description="Any parser that whyred has. It outranks `parse`.")
    timeout_ms: int = Field(default=DEFAULT_TIMEOUT_MS, description="How long the command may take, in milliseconds.")
    reports: Strings = Field(default=[], description="Globs of the report files that the command writes, from `cwd`.")
    cwd: str = Field(default="", description="The folder to run in, from this file's folder.")
    env: dict[str, Variable] = Field(default={}, description="Environment variables to add.")
    needs: Strings = Field(default=[], description="Recipes that have to pass first.")
    paths: Strings = Field(
        default=[], description="Globs, from this file's folder. A change that touches none skips this."
    )
    fix: Command | None = Field(default=None, description="A command line that repairs what this recipe finds.")
    rerun: bool = Field(
        default=True, description="Whether whyred may run this again, or on other commits, for evidence."
    )

    @field_validator("timeout_ms", mode="before", json_schema_input_type=float | str)
    @classmethod
    def _coerce_as_javascript_does(cls, value: object) -> int:
        text = str(value).strip()
        try:
            number = int(text, 0) if re.match(r"0[box]", text, re.IGNORECASE) else math.floor(float(text))
        except (ValueError, OverflowError):
            return DEFAULT_TIMEOUT_MS
        return min(number, 2**53) if number > 0 and text.isascii() and "_" not in text else DEFAULT_TIMEOUT_MS

    @field_validator("format")
    @classmethod
    def _is_known(cls, name: str) -> str:
        from checks.parsers import FORMATS

        if (name := name.strip().lower()) not in FORMATS:
            raise ValueError(f"must be one of {', '.join(FORMATS)}. Leave it out to have it detected.")
        return name

    @field_validator("reports", "paths")
    @classmethod
    def _with_slashes(cls, globs: list[str]) -> list[str]:
        """A backslash escapes a bracket or brace. Anywhere else it was typed on Windows."""
        return [re.sub(r"\\(?![][{}])", "/", _path(glob)) for glob in globs]

    @field_validator("cwd")
    @classmethod
    def _is_relative(cls, folder: str) -> str:
        if PureWindowsPath(folder := _path(folder)).anchor:
            raise ValueError("is an absolute path. Give it from this file's folder, so that it holds in any checkout.")
        return folder.replace("\\", "/")

    @model_validator(mode="after")
    def _resolve_format(self) -> Self:
        self.format = self.format or self.parse
        return self


class Recipes(_Settings):
    """The checks of a repository, for whyred and for the DSH checks plugin."""

    checks: dict[str, Recipe] = Field(description="The recipes by name.", json_schema_extra={"minProperties": 1})
    parallel: bool = Field(default=False, description="Run the recipes at once, honouring `needs`.")
    setup: Command | None = Field(
        default=None, description="Readies a fresh checkout. Runs only in those that whyred makes."
    )
    tickets: Strings = Field(default=[], description="The Jira projects whose keys count as tickets.")
    notes: SkipJsonSchema[list[str]] = Field(default=[], exclude=True)

    @field_validator("tickets")
    @classmethod
    def _one_key_each(cls, keys: list[str]) -> list[str]:
        return " ".join(keys).replace(",", " ").split()

    @field_validator("checks")
    @classmethod
    def _name_and_order(cls, checks: dict[str, Recipe]) -> dict[str, Recipe]:
        if not checks:
            raise ValueError(f"holds no recipes. Add one, as in {EXAMPLE}.")
        for name, recipe in checks.items():
            if not name:
                raise ValueError("has a recipe with an empty name. Name it.")
            recipe.name = name
        return {name: checks[name] for name in sorted(checks, key=_javascript_order)}

    @field_validator("checks")
    @classmethod
    def _needs_can_be_met(cls, checks: dict[str, Recipe]) -> dict[str, Recipe]:
        for name, recipe in checks.items():
            if unknown := [need for need in recipe.needs if need not in checks]:
                raise ValueError(f"has no {unknown[0]!r}, which {name!r} needs. The recipes are: {', '.join(checks)}.")
        try:
            TopologicalSorter({name: recipe.needs for name, recipe in checks.items()}).prepare()
        except CycleError as error:
            raise ValueError(f"has a cycle: {' needs '.join(reversed(error.args[1]))}. Remove one need.") from None
        return checks

    def select(self, names: Sequence[str]) -> list[Recipe]:
        """The named recipes and those that they need, in file order. No name, or `all`, selects every one."""
        if unknown := [name for name in names if name not in (*self.checks, "all", "")]:
            raise InputError(f"There is no recipe {unknown[0]!r}. The recipes are: {', '.join(self.checks)}.")
        everything = list(self.checks.values())
        if not names or "all" in names or "" in names:
            return everything
        wanted = {recipe.name for recipe in with_needs(names, everything)}
        return [recipe for recipe in everything if recipe.name in wanted]


def with_needs(names: Sequence[str], recipes: Iterable[Recipe]) -> list[Recipe]:
    """The named recipes in the order given, each after those of `recipes` that it needs."""
    unseen = {recipe.name: recipe for recipe in recipes}
    ordered: list[Recipe] = []
    stack: list[str | Recipe] = [*reversed(names)]
    while stack:
        top = stack.pop()
        if isinstance(top, Recipe):
            ordered.append(top)
        elif recipe := unseen.pop(top, None):
            stack += [recipe, *reversed(recipe.needs)]
    return ordered


def upward(start: Path, stop: Path) -> list[Path]:
    """`start` and its parents as far as `stop`; `start` alone if it lies elsewhere."""
    start, stop = start.resolve(), stop.resolve()
    return [start, *(folder for folder in start.parents if folder.is_relative_to(stop))]


def find(start: Path, stop: Path) -> Path | None:
    """The nearest recipes file in `start` or above it, as far as `stop`."""
    files = (folder / FILE_NAME for folder in upward(start, stop))
    return next((file for file in files if file.exists() or file.is_symlink()), None)


def load(path: Path) -> Recipes:
    try:
        with path.open("rb") as file:
            return loads(file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. `whyred init` drafts one.") from None


def loads(data: bytes, source: str) -> Recipes:
    """`source` names the file in messages."""
    document = _decode(data, source)
    if not isinstance(document, dict) or not isinstance(document.get("checks"), dict):
        raise InputError(
            f'{source} has no "checks" object, so it may belong to another tool. Recipes look like {EXAMPLE}.'
        )
    document["notes"] = _misspelt(document, Recipes, "")
    for name, entry in document["checks"].items():
        if isinstance(entry, dict):
            entry.pop("name", None)  # an unknown key to DSH, whatever it holds
            document["notes"] += _misspelt(entry, Recipe, f"checks.{name}.")
    while True:
        try:
            return Recipes.model_validate(document, strict=True, by_name=False)
        except ValidationError as error:
            for fault in error.errors():
                _ignore_or_refuse(fault, document, source)


def _misspelt(given: Iterable[str], model: type[Model], place: str) -> list[str]:
    """A note for each key that would count, were it not for its case or spacing."""
    ours = {str(field.alias).lower(): field.alias for field in model.model_fields.values() if not field.exclude}
    return [
        clean(f"{FILE_NAME}: {place}{key} is ignored, as in DSH. Spell it `{meant}`.")
        for key in given
        if (meant := ours.get(re.sub(r"[\s_-]", "", key).lower(), key)) != key
    ]


def _ignore_or_refuse(fault: ErrorDetails, document: dict[str, Any], source: str) -> None:
    """Under one of our names, a value of another type may be another tool's. DSH ignores it, so we drop it."""
    place = fault["loc"]
    problem = _PROBLEMS.get(fault["type"]) or fault.get("ctx", {}).get("error") or f"is wrong: {fault['msg']}."
    message = f"{'.'.join(map(str, place))} {problem}"
    in_recipe = place[0] == "checks" and len(place) > 2
    owner, key = (document["checks"][place[1]], place[2]) if in_recipe else (document, place[0])
    if key in ("checks", "run", "parse") or not fault["type"].endswith("_type"):
        raise InputError(f"{source}: {message}") from None
    if owner.pop(str(key), None) is not None:
        document["notes"].append(clean(f"{FILE_NAME}: {message} `{key}` is ignored, as in DSH."))


def _decode(data: bytes, source: str) -> Any:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(f"{constant} is not a JSON value")

    if len(data) > MAX_BYTES:
        raise InputError(f"{source} is larger than {MAX_BYTES >> 20} MiB. Move long commands into scripts.")
    try:
        document = json.loads(data, parse_constant=refuse)
        json.dumps(document, ensure_ascii=False).encode()  # raises on half a surrogate pair, which is no text
        return document
    except RecursionError:
        raise InputError(f"{source} is nested too deeply. Recipes look like {EXAMPLE}.") from None
    except ValueError as error:
        raise InputError(
            f"{source} is not valid JSON: {error}. Save it as UTF-8, with no comments or trailing commas."
        ) from None


def _javascript_order(name: str) -> int:
    """DSH runs recipes in the order of a JavaScript object's keys: array indices first, ascending."""
    no_index = 2**32 - 1
    return min(int(name), no_index) if re.fullmatch(r"0|[1-9][0-9]{0,9}", name) else no_index
