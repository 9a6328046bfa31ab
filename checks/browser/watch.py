"""Listens to the browser, and keeps one failure for each thing that went wrong."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from math import inf
from typing import NamedTuple

from playwright.sync_api import BrowserContext, ConsoleMessage, Error, Page, Request, Response, WebError

from checks.browser.places import Frame, frames, place
from checks.browser.plan import Plan, address
from checks.parsers.results import Results
from checks.paths import Paths

QUIET_SECONDS = 0.25
LONGEST_SETTLING_SECONDS = 5
AWAITED = ("fetch", "xhr", "script")  # a page is not at work without their answers

_URL = re.compile(r"""((?:http|ws)s?://)(?:[^\s/@]*@)?([^\s/'"()]+)([^\s?#'"()]*)(?:[?#][^\s:'"()]*)?""")
_LOOPBACK = re.compile(r"(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?")


class _Seen(NamedTuple):
    rule: str
    message: str
    detail: str
    frames: tuple[Frame, ...]
    by_browser: bool


class Watch:
    def __init__(self, context: BrowserContext, plan: Plan, paths: Paths, results: Results) -> None:
        self._plan, self._paths, self._results = plan, paths, results
        self._hosts = {address(url)[0] for url in plan.urls}
        self._seen: list[_Seen] = []
        self._told: set[object] = set()
        self._failed: set[str] = set()
        self._sources: dict[str, Response] = {}
        self._pending: dict[Request, float] = {}  # when each was made
        self._active = 0.0
        context.on("weberror", self._uncaught)
        context.on("console", self._logged)
        context.on("request", self._asked)
        context.on("response", self._answered)
        context.on("requestfailed", self._lost)

    def fail(self, rule: str, message: str, detail: str = "", at: Iterable[Frame] = (), *, own: bool = False) -> None:
        self._seen.append(_Seen(rule, message, detail, tuple(at), own))

    def settle(self, page: Page) -> None:
        """Waits for the page's requests to be answered, and for what it does then. Raises Error if it freezes."""
        self._active = began = time.monotonic()
        while (now := time.monotonic()) < began + LONGEST_SETTLING_SECONDS:
            if not self._pending and now > self._active + QUIET_SECONDS:
                break
            page.wait_for_timeout(25)
        awaited = [each for each in self._pending if each.resource_type in AWAITED]
        while any(time.monotonic() < self._pending.get(each, -inf) + self._plan.timeout for each in awaited):
            page.wait_for_timeout(QUIET_SECONDS * 1000)
        unanswered = [each for each in awaited if each in self._pending]
        self._pending.clear()
        try:
            page.locator(":root").wait_for(state="attached")
        except Error:
            self._sources.clear()  # to ask a frozen page for them would never end
            raise
        for each in unanswered:
            advice = "Raise --timeout, or name it with --long-poll if it is meant to stay open."
            self.fail("failed-request", f"{_named(each)} got no answer in time", advice)

    def record(self, url: str) -> bool:
        """Hands on what was seen at `url`, and says whether there was anything."""
        seen, self._seen = self._seen, []
        remarks = [each for each in seen if each.by_browser and self._failed & {*_urls(each.message)}]
        for each in seen:
            message = self.short(each.message)
            key = (each.rule, message, each.frames[:1])
            if key in self._told or (each.by_browser and each in remarks):
                continue
            self._told.add(key)
            ours = (frame for frame in each.frames if self.short(frame.url).startswith("/"))
            found = next(filter(None, (place(frame, self._paths, self._served) for frame in ours)), None)
            why = [remark.message for remark in remarks if {*_urls(remark.message)} & {*_urls(each.message)}]
            detail = self.short("\n".join(filter(None, [each.detail, *why, f"On {url}"])))
            self._results.diagnostic(message, found, severity="error", rule=each.rule, detail=[detail])
        return bool(seen)

    def short(self, text: str) -> str:
        """Ports and queries differ between runs, and a query may hold a secret."""

        def shorten(url: re.Match[str]) -> str:
            ours = _LOOPBACK.fullmatch(url[2]) or url[2].partition(":")[0] in self._hosts
            return url[3] or "/" if ours else url[1] + url[2] + url[3]

        return _URL.sub(shorten, text)

    def _served(self, url: str) -> str:
        with suppress(KeyError, Error, UnicodeDecodeError):
            return self._sources[url].text()
        return ""

    def _uncaught(self, event: WebError) -> None:
        error, stack = event.error, event.error.stack or ""
        self.fail("uncaught-exception", ": ".join(filter(None, [error.name, error.message])), stack, frames(stack))

    def _logged(self, message: ConsoleMessage) -> None:
        own = not message.args
        # That is either a failed request, which is heard of as such, or the browser's guess at a favicon.
        if message.type not in ("error", "assert") or (own and message.text.startswith("Failed to load resource")):
            return
        at = message.location
        caller = Frame(at["url"], at["lineNumber"] + 1, at["columnNumber"] + 1)
        text, _, stack = message.text.partition("\n    at ")
        self.fail("console-error", text, stack and message.text, [*frames(message.text), caller], own=own)

    def _asked(self, request: Request) -> None:
        if not any(part in request.url for part in self._plan.long_polls):
            self._pending[request] = time.monotonic()

    def _answered(self, response: Response) -> None:
        if response.request.resource_type in ("document", "script"):
            self._sources[response.url] = response
        with suppress(Error):  # a new window's first request has no frame
            if response.request.is_navigation_request() and not response.frame.parent_frame:
                self._pending.clear()  # the end of the last page's requests is not always heard of
        self._ended(response.request, f"answered {response.status}" if response.status >= 400 else "")

    def _lost(self, request: Request) -> None:
        # A page aborts requests of its own accord, and so does leaving it.
        self._ended(request, "" if request.failure == "net::ERR_ABORTED" else f"failed: {request.failure}")

    def _ended(self, request: Request, fault: str) -> None:
        self._pending.pop(request, None)
        self._active = time.monotonic()
        if fault:
            self._failed.update(_urls(request.url))
            self.fail("failed-request", f"{_named(request)} {fault}")


def _named(request: Request) -> str:
    return f"{request.method} {request.url.partition('?')[0]}"


def _urls(text: str) -> list[str]:
    return ["".join(parts) for parts in _URL.findall(text)]
