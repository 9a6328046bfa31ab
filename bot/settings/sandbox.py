"""The table `[sandbox]`: what recipes on the bot may see, reach and use."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from bot.providers.connection import words
from bot.settings.values import STRICT
from checks.sandbox import Limits
from checks.sandbox.addresses import endpoint


def _variables(given: object) -> object:
    """From a variable they come as `A=1,B=2`, where a value may hold commas too."""
    if isinstance(given, str):
        pairs = [each.partition("=") for each in re.split(r",\s*(?=\w+=)", given)]
        given = {name if equals else "": value for name, equals, value in pairs}
    if not isinstance(given, dict):
        return given
    texts = {name: str(value) if type(value) is int else value for name, value in given.items()}
    if not all(re.fullmatch(r"[A-Za-z_]\w*", name) and "\0" not in str(value) for name, value in texts.items()):
        raise ValueError('must be variables: { NAME = "value" } in the file, or NAME=value,OTHER=value')
    return texts


def _folders(folders: list[Path]) -> list[Path]:
    if not all(folder.is_absolute() for folder in folders):
        raise ValueError("must be absolute paths")
    return folders


def _destination(text: str) -> str:
    endpoint(text)
    return text


class Sandbox(BaseModel):
    model_config = STRICT

    toolchains: Annotated[list[Path], AfterValidator(_folders)] = []
    network: Annotated[Literal["off", "setup", "all"], BeforeValidator(lambda it: str(it).strip().lower())] = "off"
    allow: Annotated[list[Annotated[str, AfterValidator(_destination)]], BeforeValidator(words)] = []
    env: Annotated[dict[str, str], BeforeValidator(_variables)] = Field(default={}, repr=False)
    seconds: int = Field(default=int(Limits.seconds), ge=1)
    memory_mb: int = Field(default=Limits.memory_mb, ge=1)
    processes: int = Field(default=Limits.processes, ge=1)
    disk_mb: int = Field(default=Limits.disk_mb, ge=1)
    output_mb: int = Field(default=Limits.output_mb, ge=1)
    slots: int = Field(default=2, ge=0, le=256)  # 0 leaves recipes to other workers

    @property
    def limits(self) -> Limits:
        return Limits(
            seconds=self.seconds,
            memory_mb=self.memory_mb,
            processes=self.processes,
            disk_mb=self.disk_mb,
            output_mb=self.output_mb,
        )

    def shows(self, path: Path) -> bool:
        """Whether a recipe could read it, or a part of it."""
        real = path.resolve()
        return any(
            real.is_relative_to(each) or each.is_relative_to(real) for each in map(Path.resolve, self.toolchains)
        )
