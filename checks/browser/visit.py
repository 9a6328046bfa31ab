"""Opens each page, takes the steps, and gives one Check."""

import re
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from threading import Event

from playwright.sync_api import BrowserContext, Error, Page, sync_playwright

from checks import process
from checks.browser import app, pictures, steps
from checks.browser.plan import Plan, Step
from checks.browser.watch import Watch
from checks.errors import InputError
from checks.parsers.results import Results
from checks.paths import Paths
from checks.report import MAX_ATTACHMENTS, Attachment, Check
from checks.text.redact import Redact

PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
USUAL_PLACES = (
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "C:/Program Files/Google/Chrome/Application/chrome.exe",
)


def check(plan: Plan, environ: Mapping[str, str], paths: Paths, redact: Redact, program: str | None) -> Check:
    """`environ` is the app's. Raises InputError if there is no browser."""
    began, results, output = time.monotonic(), Results(paths, redact), ""
    attachments: list[Attachment] = []
    with process.interruption() as interrupted, _browser(program) as context:
        context.set_default_timeout(plan.timeout * 1000)
        try:
            with app.running(plan, environ, interrupted, redact):
                watch = Watch(context, plan, paths, results)
                attachments, whole = _tour(plan, context.new_page(), watch, redact, interrupted)
        except app.AppError as error:
            whole, output = False, error.output
            if not interrupted.is_set():
                results.diagnostic(str(error), None, severity="error", rule=None)
    if interrupted.is_set():
        results.diagnostic("Cancelled before it finished.", None, severity="error", rule=None)
    results.finish("browse", complete=whole and not interrupted.is_set())
    found = results.check()
    found.name, found.output, found.attachments = "browse", output or None, attachments
    found.status = "cancelled" if interrupted.is_set() else found.status
    found.exit_code, found.duration_ms = int(found.failed), round((time.monotonic() - began) * 1000)
    return found


@contextmanager
def _browser(program: str | None) -> Iterator[BrowserContext]:
    with sync_playwright() as playwright:
        known = [program] if program else [*PROGRAMS, *USUAL_PLACES, playwright.chromium.executable_path]
        if not (found := next(filter(None, map(shutil.which, known)), None)):
            raise InputError(
                f"Found no {program or 'browser'}. Install Chromium or Chrome, or give its path with --browser."
            )
        try:
            browser = playwright.chromium.launch(executable_path=Path(found), handle_sigint=False)
        except Error as error:
            raise InputError(f"{found} did not start: {steps.reason(error)}. Give another with --browser.") from None
        with browser:
            yield browser.new_context(viewport={"width": 1280, "height": 800})


def _tour(plan: Plan, page: Page, watch: Watch, redact: Redact, interrupted: Event) -> tuple[list[Attachment], bool]:
    """The pictures, with those of failed pages first, and whether everything was looked at."""
    red: list[Attachment] = []
    green: list[Attachment] = []
    whole = True
    for number, url in enumerate(plan.urls, 1):
        todo = list(plan.steps) if number == 1 else []
        finished, failed = _visit(url, todo, page, watch, plan.timeout, interrupted)
        whole &= finished
        if interrupted.is_set():
            break
        taken = []
        if len(red if failed else [*red, *green]) < MAX_ATTACHMENTS:
            words = re.findall(r"[A-Za-z0-9]+", redact(watch.short(url))) or ["index"]
            taken = pictures.take(page, "-".join([str(number), *words])[:80], plan.filled, redact)
        (red if watch.record(url) or failed else green).extend(taken)
        if todo and not finished:  # the other pages may rest on the steps, as on signing in
            break
    return [*red, *green][:MAX_ATTACHMENTS], whole


def _visit(url: str, todo: list[Step], page: Page, watch: Watch, seconds: float, stop: Event) -> tuple[bool, bool]:
    """Whether it got to the end, and whether anything failed."""
    try:
        page.goto(url)
        watch.settle(page)
        failed = watch.record(url)
        for step in todo:
            fault = steps.take(step, page, seconds, stop)
            if stop.is_set():
                return False, failed
            if fault and step.action == "expect":
                watch.fail("unmet-expectation", f'Expected "{step.target}" on {page.url.partition("?")[0]}: {fault}.')
            elif fault:
                action = "wait for" if step.action == "wait" else step.action
                watch.fail("failed-step", f'Could not {action} "{step.target}": {fault}.')
                return False, watch.record(url)
            elif step.action in ("click", "press", "fill"):
                watch.settle(page)
            failed |= watch.record(url)
    except Error as error:
        if not (watch.record(url) and "net::" in error.message):  # or the failed request has said it
            watch.fail("failed-page", f"{url} did not load, or froze: {steps.reason(error)}.")
            watch.record(url)
        return False, True
    return True, failed
