"""A recipes file in the making."""

import json
from dataclasses import dataclass, field

from checks.text.clean import clean


@dataclass
class Draft:
    checks: dict[str, dict[str, str]] = field(default_factory=dict)
    setup: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, ecosystem: str, name: str, run: str, parse: str | None = None) -> None:
        """A name that is taken gets the ecosystem's in front."""
        while name in self.checks or name == "all":
            name = f"{ecosystem}-{name}"
        self.checks[name] = {"run": run, "parse": parse} if parse else {"run": run}

    def leave_out(self, command: str, reason: str) -> None:
        self.notes.append(clean(f"Left out `{command}`: {reason}."))

    def json(self) -> str:
        setup = {"setup": " && ".join(self.setup)} if self.setup else {}
        return json.dumps({**setup, "checks": self.checks}, indent=2) + "\n"
