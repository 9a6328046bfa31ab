"""`whyred browse`: a browser check, as one Check."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any, get_args

import click

from bot.cli.inputs import paths_under
from bot.review.wording import place, plural
from checks import environment
from checks.browser import handover
from checks.browser.plan import Action, Plan, Step, address
from checks.errors import InputError
from checks.report import Check
from checks.text.workflow import inert, inert_json

SHOWN = 50
_SECONDS = click.FloatRange(0, 3600, min_open=True)


class _InOrder(click.Command):
    """click gathers values by option, and steps need the order in which they were written."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, order = self.make_parser(ctx).parse_args(list(args))
        rest = super().parse_args(ctx, args)
        given: dict[Any, Any] = {action: iter(ctx.params.pop(action) or ()) for action in get_args(Action)}
        actions: list[Any] = [option.name for option in order if option.name in given]
        values = [next(given[action]) for action in actions]
        ctx.params["steps"] = [
            Step(action, *value) if action == "fill" else Step(action, value)
            for action, value in zip(actions, values, strict=True)
        ]
        return rest


@click.command("browse", cls=_InOrder)
@click.argument("urls", metavar="URL...", nargs=-1, required=True)
@click.option("--start", metavar="CMD", help="Start the app with this command, and stop it afterwards.")
@click.option("--click", metavar="TARGET", multiple=True, help="Step: click a button or link, by name or selector.")
@click.option(
    "--fill", metavar="TARGET VALUE", nargs=2, multiple=True, help="Step: fill a field, by label or selector."
)
@click.option("--press", metavar="KEY", multiple=True, help="Step: press a key, such as Enter.")
@click.option("--wait", metavar="TARGET", multiple=True, help="Step: wait for a text or a selector to show.")
@click.option("--expect", metavar="TEXT", multiple=True, help="Step: fail unless the page shows this text.")
@click.option("--long-poll", metavar="TEXT", multiple=True, help="Wait for no request with this in its address.")
@click.option(
    "--timeout", metavar="SECONDS", type=_SECONDS, default=10, show_default=True, help="For each page and step."
)
@click.option("--start-timeout", metavar="SECONDS", type=_SECONDS, default=60, show_default=True, help="For the app.")
@click.option("--browser", metavar="PATH", help="Default: an installed Chromium or Chrome, else Playwright's own.")
@click.option(
    "--save", metavar="DIR", type=click.Path(file_okay=False, path_type=Path), help="Save screenshots and trees here."
)
@click.option("--json", "as_json", is_flag=True, help="Print the Check as JSON.")
def command(
    urls: tuple[str, ...],
    start: str | None,
    steps: list[Step],
    long_poll: tuple[str, ...],
    timeout: float,
    start_timeout: float,
    browser: str | None,
    save: Path | None,
    as_json: bool,
) -> None:
    """Open pages in Chromium, and fail on exceptions, console errors, failed requests and unmet expectations.

    Steps are taken in order on the first page. The other pages then open in the same session.
    """
    for url in urls:
        address(url)
    for step in steps:
        if not step.target.strip():
            raise InputError(f"--{step.action} is empty. Is a variable not set?")
    if not find_spec("playwright"):
        raise InputError("browse needs Playwright. Install whyred with its browser extra: whyred[browser].")
    from checks.browser import visit

    plan, paths = Plan(urls, steps, start, timeout, start_timeout, long_poll), paths_under(None)
    environ = environment.for_recipes(os.environ, Path(paths.root))
    results = environ.pop(handover.VARIABLE, None)
    check = visit.check(plan, environ, paths, plan.redactor(os.environ), browser)
    if results:
        handover.leave(check, Path(results))
    click.echo(inert_json(check.model_dump_json()) if as_json else _describe(check, len(urls)))
    if save:
        _save(check, save)
    raise SystemExit(check.exit_code)


def _save(check: Check, folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for each in check.attachments:
            (folder / each.name).write_bytes(each.content)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Give --save another folder.") from None


def _describe(check: Check, pages: int) -> str:
    lines = [
        "- " + " · ".join(filter(None, (place(failure), failure.rule, failure.message.partition("\n")[0])))
        for failure in check.failures[:SHOWN]
    ]
    lines += [f"| {line}" for line in (check.output or "").splitlines()]
    found = plural(check.summary.errors, "failure") if check.failed else f"nothing wrong on {plural(pages, 'page')}"
    return inert("\n".join([*lines, f"browse: {found}"]))
