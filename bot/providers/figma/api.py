"""Figma's REST API, asked as seldom as can be: some seats get only a few calls for nodes and pictures a month."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any, TypeVar, cast

from cachetools import TTLCache

from bot.errors import Cause, ProviderError
from bot.providers.figma.layers import DEPTH, Frame, frame, variables
from bot.providers.figma.settings import Settings
from bot.providers.rest import Query, Rest

KEPT_SECONDS = 24 * 3600
GATHER_SECONDS = 0.02  # for the other frames of a file, which a walk asks for at the same moment

_T = TypeVar("_T")
_NEW_TOKEN = "Check WHYRED_FIGMA_TOKEN: it may have expired, or lack a scope or access to the file."
_ADVICE: dict[Cause, str] = {"unauthorized": _NEW_TOKEN, "forbidden": _NEW_TOKEN}


class Api:
    """Safe to share between threads."""

    def __init__(self, settings: Settings) -> None:
        token = {"X-Figma-Token": settings.token.get_secret_value() if settings.token else ""}
        self._rest = Rest("Figma", f"{settings.api}/v1", token, ca_bundle=settings.ca_bundle, advice=_ADVICE)
        self._lock = Lock()
        self._kept: TTLCache[tuple[str, ...], object] = TTLCache(2000, KEPT_SECONDS)
        self._limited_until: dict[tuple[str, str], float] = {}
        self._wanted: defaultdict[str, set[str]] = defaultdict(set)
        self._turns: defaultdict[str, Lock] = defaultdict(Lock)

    def account(self) -> str:
        return self._get("me", "", "me", lambda body: str(body["handle"]))

    def frame(self, key: str, node: str) -> Frame | None:
        """With no node, the file itself, from a cheaper tier."""
        if not node:
            return self._keep(("file", key), lambda: self._get("meta", key, f"files/{key}/meta", _file))
        with self._lock:
            if ("frame", key, node) not in self._kept:
                self._wanted[key].add(node)
            turn = self._turns[key]
        with turn:
            return self._keep(("frame", key, node), lambda: self._frames(key, node))

    def picture(self, key: str, node: str) -> str | None:
        def read(body: Any) -> str | None:
            return cast("str | None", body["images"].get(node))

        return self._keep(("picture", key, node), lambda: self._get("top", key, f"images/{key}", read, {"ids": node}))

    def variables(self, key: str) -> dict[str, str]:
        """By id, as `name = value`."""
        path = f"files/{key}/variables/local"
        return self._keep(("variables", key), lambda: self._get("variables", key, path, variables))

    def code_links(self, key: str, nodes: Sequence[str]) -> list[str]:
        def read(body: Any) -> list[tuple[str, str]]:
            return [(each["node_id"], f"{each['name']}: {each['url']}") for each in body["dev_resources"]]

        links = self._keep(("code", key), lambda: self._get("code", key, f"files/{key}/dev_resources", read))
        return [link for node, link in links if node in nodes]

    def _frames(self, key: str, node: str) -> Frame | None:
        """Reads every node of the file that is waited for, in one call."""
        time.sleep(GATHER_SECONDS)
        with self._lock:
            nodes = sorted(self._wanted.pop(key, set()) | {node})

        def read(body: Any) -> dict[str, Frame | None]:
            return {each: frame(body, each) for each in nodes}

        frames = self._get("top", key, f"files/{key}/nodes", read, {"ids": ",".join(nodes), "depth": DEPTH})
        with self._lock:
            self._kept.update({("frame", key, each): found for each, found in frames.items()})
        return frames[node]

    def _keep(self, name: tuple[str, ...], ask: Callable[[], _T]) -> _T:
        with self._lock:
            kept = self._kept.get(name, ask)
        if kept is ask:
            kept = ask()
            with self._lock:
                self._kept[name] = kept
        return cast("_T", kept)

    def _get(self, tier: str, key: str, path: str, read: Callable[[Any], _T], query: Query | None = None) -> _T:
        """A limit is remembered for its tier and its file, since it depends on the plan that the file is in."""
        if (left := self._limited_until.get((tier, key), 0) - time.monotonic()) > 0:
            raise _limited(left)
        try:
            return read(self._rest.get(path, query))
        except (LookupError, TypeError, AttributeError) as error:
            raise ProviderError("rejected", "The answer is not Figma's. Check WHYRED_FIGMA_URL.") from error
        except ProviderError as error:
            if error.wait is None:
                raise
            self._limited_until[tier, key] = time.monotonic() + error.wait
            raise _limited(error.wait) from error


def _file(body: Any) -> Frame:
    return Frame(body["file"]["name"], "file", body["file"]["name"], body["file"]["last_touched_at"][:10])


def _limited(seconds: float) -> ProviderError:
    rest = f"{seconds / 3600:.0f} hours" if seconds > 7200 else f"{seconds:.0f} seconds"
    return ProviderError("limited", f"Figma's rate limit is used up for another {rest}.", seconds)
