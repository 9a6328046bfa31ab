"""An expanded command: its steps, and the control flow between them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

# Private-use characters that stand for text that only a run would give.
UNKNOWN_VALUE = "\ue000"
UNKNOWN_PATHS = "\ue001"  # the output of a command such as `find`, which contains no option
UNKNOWN_OUTPUT = UNKNOWN_VALUE + UNKNOWN_PATHS  # the output of any other command


class UnsupportedError(Exception):
    """The argument is a noun phrase for the construct that is not modelled."""


@dataclass(frozen=True, eq=False)
class Step:
    """One simple command. `arguments` is `words` without assignments and wrappers, and starts with the program."""

    text: str
    words: list[str]
    arguments: list[str]
    directory: Path
    variables: Mapping[str, str] = field(default_factory=dict)
    caller: str = ""  # the `text` of the script or target call that contains it
    is_conditional: bool = False


@dataclass(frozen=True)
class Sequence:
    """Runs every part in order, and has the status of the last."""

    parts: list["Node"]


@dataclass(frozen=True)
class Parallel:
    """Runs every part, and fails if any part does."""

    parts: list["Node"]


@dataclass(frozen=True)
class Branch:
    """Where the selected side is None, the status is that of `condition`."""

    condition: "Node"
    on_success: "Node | None" = None
    on_failure: "Node | None" = None


@dataclass(frozen=True)
class Status:
    """Sets the status, and with `leaves` also ends the innermost Scope of that kind."""

    value: Literal["success", "failure", "unknown", "unchanged"]
    leaves: Literal["process", "function"] | None = None


@dataclass(frozen=True)
class Scope:
    """A child process or a function call. `step` is the command that was expanded into `body`."""

    body: "Node"
    step: Step | None = None
    kind: Literal["process", "function"] = "process"


@dataclass(frozen=True)
class Unsupported:
    """A step that contains `construct`, which is not modelled. `body` lists steps that it may run, in no order."""

    step: Step
    construct: str
    body: "Node"


Node = Step | Sequence | Parallel | Branch | Status | Scope | Unsupported

SUCCESS = Status("success")
FAILURE = Status("failure")


class ScriptExpander(Protocol):
    """Expands shell source that `step` runs in a child process."""

    def __call__(self, source: str, step: Step) -> Node: ...


def join_with_and(parts: list[Node]) -> Node:
    """Joins `parts` as `&&` does."""
    return Scope(Sequence([exit_on_failure(part) for part in parts]))


def exit_on_failure(node: Node) -> Node:
    return Branch(node, on_failure=Status("failure", leaves="process"))


def walk_tree(node: Node | None) -> Iterator[Node]:
    """Yields `node` and its descendants in source order."""
    if node is None:
        return
    yield node
    match node:
        case Sequence(parts) | Parallel(parts):
            for part in parts:
                yield from walk_tree(part)
        case Branch(condition, on_success, on_failure):
            for side in (condition, on_success, on_failure):
                yield from walk_tree(side)
        case Scope(body=body) | Unsupported(body=body):
            yield from walk_tree(body)


def has_unknown_text(word: str) -> bool:
    return UNKNOWN_VALUE in word or UNKNOWN_PATHS in word
