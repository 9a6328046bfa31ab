"""Takes one step on a page."""

import re
import time
from threading import Event

from playwright.sync_api import Error, Locator, Page
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError

from checks.browser.plan import Step

_SELECTOR = re.compile(r"[#.\[]\S|//|[a-z-]+=|[a-z][a-z0-9]*[\[#]")


def take(step: Step, page: Page, seconds: float, interrupted: Event) -> str:
    """Why it could not be taken, or nothing. That never holds a filled value."""
    try:
        if step.action == "press":
            page.keyboard.press(step.target)
            return ""
        found, deadline = locate(step, page), time.monotonic() + seconds
        while not _shows(found):
            if interrupted.is_set() or time.monotonic() > deadline:
                return "the page does not show it"
        if step.action == "click":
            found.click()
        elif step.action == "fill":
            found.fill(step.value)
    except Error as error:
        return reason(error)
    return ""


def locate(step: Step, page: Page) -> Locator:
    """A target is a selector if it looks like one, and otherwise the words that a person would look for."""
    words = step.target
    if step.action != "expect" and _SELECTOR.match(words):
        found = page.locator(words)
    elif step.action == "fill":
        found = page.get_by_label(words, exact=True).or_(page.get_by_placeholder(words, exact=True))
    elif step.action == "click":
        found = page.get_by_role("button", name=words, exact=True).or_(page.get_by_role("link", name=words, exact=True))
        found = found.or_(page.get_by_label(words, exact=True).and_(page.locator("input")))
    elif step.action == "expect":
        found = page.get_by_text(whole(words))
    else:
        found = page.get_by_text(words)
    return found.locator("visible=true").first


def whole(text: str) -> re.Pattern[str]:
    """`Saved` is not in `Unsaved`, nor `1` in `10`. A capital may follow: neighbouring elements' texts run together."""
    words = text.split()
    first, last = words[0][0], words[-1][-1]
    before = "(?<![0-9])" if first.isdigit() else "(?<![A-Za-z])" if first.islower() else ""
    after = "(?![0-9])" if last.isdigit() else "(?![a-z])" if last.isalpha() else ""
    return re.compile(before + r"\s+".join(map(re.escape, words)) + after)


def _shows(found: Locator) -> bool:
    """A short wait, so that Ctrl-C is noticed. `is_visible` would never return from a frozen page."""
    try:
        found.wait_for(timeout=1000)
    except PlaywrightTimeoutError:
        return False
    return True


def reason(error: Error) -> str:
    """Without Playwright's name for the call, and its log."""
    return re.sub(r"^\w+\.\w+: ", "", error.message.partition("\n")[0]).removesuffix(".")
