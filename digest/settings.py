"""One digest's settings. A value that cannot be understood gives way to its default, with a warning."""

import datetime
import json
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, ModelWrapValidatorHandler, PrivateAttr, model_validator

from checks.errors import InputError
from checks.text.cut import clip
from digest import values
from digest.model import Block

_DSH_KEYS = {"time": "time", "days": "days", "timeZone": "time_zone", "blocks": "blocks", "limit": "limit"}
_READERS: dict[str, Callable[[object], object]] = {
    "enabled": values.switch,
    "limit": values.limit,
    "time": values.clock,
    "time_zone": values.zone,
}


class DigestSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True)

    enabled: bool = True
    person: str | None = None  # None for a team
    repositories: list[str] = []  # none for all that are served
    blocks: dict[str, bool] = {}  # written as a list, it means these and no others
    limit: int = 10
    time: datetime.time = datetime.time(9)
    days: tuple[int, ...] = (1, 2, 3, 4, 5)  # 0 is Sunday
    time_zone: str = "UTC"
    to: list[str] = []
    settings_file: Path | None = None  # DSH's settings.json, which the keys above outrank
    _warnings: list[str] = PrivateAttr(default_factory=list)

    @model_validator(mode="wrap")
    @classmethod
    def _forgive(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(given, dict):
            return validate(given)
        warnings: list[str] = []
        file = given.get("settings_file")
        inherited = _understood(_read_dsh(Path(file), warnings), warnings) if isinstance(file, str | Path) else {}
        own = _understood(given, warnings)
        blocks = own.get("blocks", {})
        if values.OTHERS not in blocks:
            blocks = inherited.get("blocks", {}) | blocks
        settings = validate(inherited | own | {"blocks": blocks})
        settings._warnings = warnings
        return settings

    @property
    def warnings(self) -> list[str]:
        return self._warnings

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def wants(self, block: Block) -> bool:
        return self.blocks.get(block.id, self.blocks.get(values.OTHERS, block.on))

    def accounts(self, people: Mapping[str, Mapping[str, str]]) -> Mapping[str, str]:
        """The person's accounts, or none for a team. An unknown person is an error, and never becomes the team."""
        if self.person is None:
            return {}
        if (name := named(self.person, people)) and people[name]:
            return people[name]
        raise InputError(
            f"person = {_shown(self.person)} has no accounts, so this digest is not sent. "
            "Correct the name, or list the accounts under [people.NAME]."
        )


def named(name: str, names: Collection[str]) -> str | None:
    """The one of `names` that is meant. Only case may differ: the nearest name could be someone else's."""
    found = [name] if name in names else [each for each in names if each.casefold() == name.casefold()]
    return found[0] if len(found) == 1 else None


def from_dsh(path: Path) -> DigestSettings:
    return DigestSettings(settings_file=path)


def _read_dsh(path: Path, warnings: list[str]) -> dict[str, Any]:
    try:
        saved = json.loads(path.read_bytes())  # given bytes, it reads UTF-8 and UTF-16, with or without a BOM
        json.dumps(saved, ensure_ascii=False).encode()  # raises on half a surrogate pair, which is no text
        if not isinstance(saved, dict):
            raise ValueError("it holds no JSON object")
    except (OSError, ValueError, RecursionError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        warnings.append(f"settings_file: {path.name} cannot be read ({cause}), so the defaults are used.")
        return {}
    given = {ours: saved[theirs] for theirs, ours in _DSH_KEYS.items() if saved.get(theirs) is not None}
    return {"time_zone": values.machine_zone()} | given


def _understood(given: Mapping[str, Any], warnings: list[str]) -> dict[str, Any]:
    def read(key: str, reader: Callable[[Any], Any], value: object, outcome: str = "it is left out") -> Any:
        try:
            return reader(value)
        except ValueError as error:
            warnings.append(f"{key}: {_shown(value)} is not {error}, so {outcome}.")
            return None

    found: dict[str, Any] = {}
    for key, value in given.items():
        if value is None:
            continue
        if key in _READERS:
            default = str(DigestSettings.model_fields[key].default).removesuffix(":00").replace("True", "true")
            value = read(key, _READERS[key], value, f"the default, {default}, is used")
        elif key == "days":
            spans = [read(key, values.day_span, word) for word in values.day_words(value)]
            if not (value := sorted({day for span in spans for day in span or ()}) or None):
                warnings.append("days: no day is named, so the default, Mon-Fri, is used.")
        elif key == "blocks" and isinstance(value, dict):
            switches = {values.block_id(name): read(f"blocks.{name}", values.switch, on) for name, on in value.items()}
            value = {name: on for name, on in switches.items() if on is not None}
        elif key == "blocks" and isinstance(value, str | list | tuple):
            value = {values.OTHERS: False} | dict.fromkeys(map(values.block_id, values.words(value)), True)
        elif key == "blocks":
            warnings.append(f"blocks: {_shown(value)} is not a list of blocks, so the default blocks are used.")
            continue
        elif key == "repositories":
            value = list(dict.fromkeys(word.strip("/") for word in values.words(value)))
        elif key == "to":
            names = value if isinstance(value, list | tuple) else str(value).split(",")
            value = list(dict.fromkeys(filter(None, (str(name).strip() for name in names))))
        if value is not None:
            found[key] = value
    return found


def _shown(value: object) -> str:
    return clip(json.dumps(value, ensure_ascii=False, default=str), 60)
