"""Reads the file and the variables, and says where each problem is."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError

from bot.settings.model import CONNECTIONS, Settings
from bot.settings.values import address
from checks.errors import InputError

PREFIX = "WHYRED_"
PATHS = ("_dir", "_file", "_bundle")  # how the names of paths end
Model = TypeVar("Model", bound=BaseModel)
Models = Mapping[str, type[BaseModel]]
Written = dict[str, tuple[object, Path]]  # each value, with the folder at which a relative path starts


class Given:
    """What the operator wrote, where they wrote it, and what is wrong with it."""

    def __init__(self, file: Path | None, environ: Mapping[str, str], tables: Models) -> None:
        self.tables = tables
        self.file = file and _path(str(file), Path.cwd())
        self.problems: list[str] = []
        self.table = self._lowered("", _read(self.file)) if self.file else {}
        # An empty variable is how Compose and CI systems pass on one that is not set.
        named = {name.upper(): value.strip() for name, value in environ.items() if value.strip()}
        self.variables = {name.removeprefix(PREFIX): value for name, value in named.items() if name.startswith(PREFIX)}
        self.known: list[str] = []

    def section(self, section: str, model: type[BaseModel]) -> dict[str, Any]:
        """The values for one model. The section "" is the top of the file."""
        top = {key: value for key, value in self.table.items() if key not in self.tables}
        return self._values(section, model, self.table.get(section, {}) if section else top)

    def _values(self, section: str, model: type[BaseModel], table: object) -> dict[str, Any]:
        values = self._in_file(section, model, table)
        for key in self._keys(model):
            self.known.append(variable := _variable(section, key))
            if variable in self.variables:
                values[key] = (self.variables[variable], Path.cwd())
        return self._tidied(section, model, values)

    def named(self, section: str, model: type[Model]) -> dict[str, Model]:
        """The tables `[section.NAME]`."""
        found = {}
        tables = self._table(section, self.table.get(section, {}), f"{section}.NAME")
        for name in [*tables, *self._only_in_variables(section, model, tables)]:
            heading = _dotted(section, name)
            values = self._values(heading, model, tables.get(name, {}))
            if valid := self.validate(heading, model, values):
                found[name] = valid
        return found

    def validate(self, section: str, model: type[Model], values: dict[str, Any]) -> Model | None:
        try:
            return model.model_validate(values)
        except ValidationError as error:
            self.problems += self._explain(section, error)
        except OSError as error:  # looking for a file, which pydantic does not expect to fail
            key = next(key for key, value in values.items() if str(value) == error.filename)
            self.problems.append(f"{self.place(section, key)} names no file that can be read: {error.strerror}.")
        return None

    def check_unknown_variables(self) -> None:
        """The CI step and Kubernetes set WHYRED_* variables too, so only what was meant as a setting is refused."""
        for name in sorted(self.variables.keys() - self.known):
            for_a_table = name.lower().startswith(tuple(f"{table}_" for table in self.tables))
            for nearest in get_close_matches(name, self.known, n=1, cutoff=0 if for_a_table else 0.85):
                self.problems.append(f"{PREFIX}{name} is not a setting. Did you mean {PREFIX}{nearest}?")

    def _only_in_variables(self, section: str, model: type[BaseModel], in_file: Iterable[str]) -> Iterator[str]:
        """A secret's variable is enough to make a named table, as its other keys may have nothing to say."""
        for key in (key for key, field in model.model_fields.items() if "SecretStr" in str(field.annotation)):
            taken = {_variable(_dotted(section, name), key) for name in in_file}
            for variable in sorted(self.variables.keys() - taken):
                if named := re.fullmatch(f"{section}_(.+)_{key}", variable.lower()):
                    yield named[1]

    def _table(self, section: str, table: object, heading: str) -> dict[str, Any]:
        if isinstance(table, dict):
            return table
        self.problems.append(f"{self.file}: {section} must be a table. Start it with [{heading}].")
        return {}

    def _lowered(self, section: str, table: dict[str, Any]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for written, value in table.items():
            if (key := written.lower().replace("-", "_")) in found:
                self.problems.append(f"{self.file}: {_dotted(section, key)} is spelt in two ways. Use one.")
            found[key] = value
        return found

    def _in_file(self, section: str, model: type[BaseModel], written: object) -> Written:
        table, keys = self._lowered(section, self._table(section, written, section)), self._keys(model)
        self.problems += [self._unknown(section, key, keys) for key in table if key not in keys]
        return {key: (table[key], self.file.parent) for key in keys if self.file and table.get(key, "") != ""}

    def _tidied(self, section: str, model: type[BaseModel], written: Written) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key, (value, folder) in written.items():
            if model.model_fields[key].annotation == list[Path] and isinstance(value, str | list):
                paths = value.split(",") if isinstance(value, str) else value
                values[key] = [_path(it, folder) if isinstance(it, str) else it for it in paths if str(it).strip()]
            else:
                values[key] = self._tidy(section, key, value, folder)
        return values

    def _tidy(self, section: str, key: str, value: object, folder: Path) -> object:
        try:
            if isinstance(value, str) and key.endswith(PATHS):
                if re.search(r"[\x00-\x1f]", value.strip()):  # "C:\temp" holds a tab
                    raise ValueError("holds a control character. Put a path with backslashes in ''")
                return _path(value, folder)
            return address(value.strip()) if isinstance(value, str) and key == "url" else value
        except ValueError as error:
            self.problems.append(f"{self.place(section, key)} {error}.")
            return value

    def _explain(self, section: str, error: ValidationError) -> Iterator[str]:
        for each in error.errors():
            place = self.place(section, str(each["loc"][0])) if each["loc"] else f"{section}:"
            problem = re.sub("^(Value error, |Input )", "", each["msg"])
            if each["type"] == "path_not_file":
                problem = "names no file that exists"  # not which: a key is easily pasted in place of its path
            if each["type"] != "default_factory_not_called":
                yield f"{place} {problem.rstrip('.')}."

    def place(self, section: str, key: str) -> str:
        variable = _variable(section, key)
        in_file = self.file and variable not in self.variables
        return f"{self.file}: {_dotted(section, key)}" if in_file else PREFIX + variable

    def _unknown(self, section: str, key: str, keys: Iterable[str]) -> str:
        if section and key in self._keys(Settings):
            advice = f"Move {key} above the first [table]."
        else:
            nested = [_dotted(name, each) for name, model in self.tables.items() for each in self._keys(model)]
            choices = keys if section else [*keys, *self.tables, *nested]
            advice = f"Did you mean {get_close_matches(key, list(choices), n=1, cutoff=0)[0]}?"
        return f"{self.file}: {_dotted(section, key)} is not a setting. {advice}"

    def _keys(self, model: type[BaseModel]) -> list[str]:
        return [key for key in model.model_fields if model is not Settings or key not in (*CONNECTIONS, *self.tables)]


def tables_of(model: type[BaseModel]) -> tuple[Models, Models]:
    """The fields that are a table, and those that are several with a name each."""
    single: dict[str, type[BaseModel]] = {}
    several: dict[str, type[BaseModel]] = {}
    for key, field in model.model_fields.items():
        for each in (field.annotation, *get_args(field.annotation)):
            if isinstance(each, type) and issubclass(each, BaseModel) and key not in CONNECTIONS:
                (several if get_origin(field.annotation) is dict else single)[key] = each
    return single, several


def _dotted(section: str, key: str) -> str:
    return f"{section}.{key}" if section else key


def _variable(section: str, key: str) -> str:
    return re.sub(r"\W", "_", _dotted(section, key)).upper()


def _path(text: str, folder: Path) -> Path:
    return folder / os.path.expanduser(text.strip())  # noqa: PTH111 (Path's raises on an unknown user)


def _read(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}. Name a settings file with --config or WHYRED_CONFIG.") from None
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file} is not valid TOML: {error}. Text goes in quotes, a Windows path in ''.") from None
