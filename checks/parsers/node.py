"""A JSON value that can be asked for anything: what is missing, or of another type, reads as nothing."""

from collections.abc import Iterator


class Node:
    """`faults` is shared by a whole report. It notes each list that could not be read, as that may hide a failure."""

    __slots__ = ("_faults", "value")

    def __init__(self, value: object, faults: set[str]) -> None:
        self.value = value
        self._faults = faults

    def __getitem__(self, key: str | int | None) -> "Node":
        value = self.value
        if isinstance(value, dict):
            return Node(value.get(key), self._faults)
        listed = isinstance(value, list) and isinstance(key, int) and 0 <= key < len(value)
        return Node(value[key] if listed else None, self._faults)  # type: ignore[index]

    def __iter__(self) -> Iterator["Node"]:
        """The objects of a list."""
        for item in self.value if isinstance(self.value, list) else () if self.value is None else [None]:
            if isinstance(item, dict):
                yield Node(item, self._faults)
            else:
                self._faults.add("has a value of the wrong type")

    def __bool__(self) -> bool:
        return bool(self.value)

    def has(self, *keys: str) -> bool:
        return isinstance(self.value, dict) and all(map(self.value.__contains__, keys))

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def texts(self) -> list[str]:
        return [item for item in self.value if isinstance(item, str)] if isinstance(self.value, list) else []

    @property
    def number(self) -> int | None:
        """A count, an index or a position. Some tools quote them."""
        value = self.value
        if isinstance(value, str) and value.isdecimal() and len(value) < 10:
            return int(value)
        return value if type(value) is int and 0 <= value < 2**31 else None
