"""Figma's nodes and variables, as text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

DEPTH = 4  # of layers below a frame
MAX_LAYERS = 300


@dataclass(frozen=True)
class Frame:
    name: str
    type: str
    file: str
    edited: str  # the file's last change, as a date
    outline: Sequence[str] = ()
    nodes: Sequence[str] = ()  # its own id, and those of its layers
    variables: Sequence[str] = ()  # the ids of those that its layers are bound to


def frame(body: Any, node: str) -> Frame | None:
    if not (found := body["nodes"].get(node)):
        return None
    top = found["document"]
    layers = list(islice(_layers(top, 0), MAX_LAYERS + 1))
    outline = [f"{'  ' * depth}{_line(layer)}" for depth, layer in layers[:MAX_LAYERS]]
    if len(layers) > MAX_LAYERS:
        outline.append(f"(only the first {MAX_LAYERS} layers)")
    nodes = [layer.get("id") for _, layer in layers]
    bound = dict.fromkeys(id_ for _, layer in layers for id_ in _aliases(layer.get("boundVariables")))
    return Frame(top["name"], top["type"].lower(), body["name"], body["lastModified"][:10], outline, nodes, list(bound))


def variables(body: Any) -> dict[str, str]:
    known, collections = body["meta"]["variables"], body["meta"]["variableCollections"]

    def value(held: Any) -> str:
        if not isinstance(held, dict):
            return str(held)
        if "r" in held:
            return "#" + "".join(f"{round(held[part] * 255):02x}" for part in ("rgba" if held["a"] < 1 else "rgb"))
        return str(known.get(held.get("id"), {}).get("name", "another variable"))

    def line(variable: Any) -> str:
        modes = collections.get(variable["variableCollectionId"], {}).get("modes", ())
        names, values = {mode["modeId"]: mode["name"] for mode in modes}, variable["valuesByMode"]
        each = (
            value(held) + (f" ({names.get(mode, mode)})" if len(values) > 1 else "") for mode, held in values.items()
        )
        return f"{variable['name']} = {', '.join(each)}"

    return {id_: line(variable) for id_, variable in known.items()}


def _layers(node: Any, depth: int) -> Iterator[tuple[int, Any]]:
    yield depth, node
    for child in node.get("children", ()):
        if child.get("visible", True):
            yield from _layers(child, depth + 1)


def _line(layer: Any) -> str:
    box, words = layer.get("absoluteBoundingBox"), " ".join(layer.get("characters", "").split())
    size = f" {box['width']:g}x{box['height']:g}" if box else ""
    return f"{layer['type'].lower()} {layer['name']}{size}" + (f': "{words[:200]}"' if words else "")


def _aliases(bound: Any) -> Iterator[str]:
    if isinstance(bound, dict) and bound.get("type") == "VARIABLE_ALIAS":
        yield bound["id"]
    elif isinstance(bound, dict | list):
        for each in bound.values() if isinstance(bound, dict) else bound:
            yield from _aliases(each)
