"""`whyred digest`: a digest now, and the bot's schedule."""

import os
from datetime import UTC, datetime
from pathlib import Path

import click

from bot import providers
from bot import settings as operator
from bot.cli import config, digest_control
from bot.cli.correlate import correlator_of
from bot.cli.digest_sources import open_desk, standing
from bot.cli.digest_terminal import say, show
from bot.digesting import overrides, serverless, serverless_job
from checks.errors import InputError
from checks.text.workflow import inert_json
from digest import schedule
from digest.settings import from_dsh


class Digests(click.Group):
    """Whatever does not begin with a subcommand is for `show`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own = args and args[0] in (*self.commands, *ctx.help_option_names)
        return super().parse_args(ctx, args if own else ["show", *args])


@click.command("show")
@click.argument("name", required=False)
@click.option("--post", is_flag=True, help="Also send it to its destinations now. The bot's schedule is not moved.")
@click.option("--json", "as_json", is_flag=True, help="Print the digest as JSON.")
@click.option(
    "--settings",
    "dsh",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Show the digest of a DSH settings.json, as the tokens' own user.",
)
@click.option("--scheduled", is_flag=True, hidden=True)  # the digest mode of the Action and the component
@config.option
def preview(
    name: str | None, post: bool, as_json: bool, dsh: Path | None, scheduled: bool, config: Path | None
) -> None:
    """Show a digest as it is now. With none configured, the default blocks, as the tokens' own user."""
    settings, job = operator.load(config), providers.current_job(os.environ)
    if scheduled:
        if not job:
            raise InputError("--scheduled is for a CI job that the forge's schedule starts. Elsewhere, use --post.")
        correlator = correlator_of(settings, None, job.repository, os.environ)
        raise SystemExit(int(not serverless_job.run(settings, job, os.environ, correlator, say)))
    if dsh and name:
        raise InputError("Give a digest's name or --settings, not both. A named digest takes one as `settings_file`.")
    desk, service = open_desk(settings)
    name, chosen, owed = (overrides.DEFAULT, from_dsh(dsh), []) if dsh else standing(settings, service, name)
    if post and not chosen.to:
        raise InputError(f"There is nowhere to post. Name destinations in `to` under [digests.{name}].")
    period = schedule.latest(chosen, now := datetime.now(UTC))
    since = min([schedule.previous(chosen, period).due, *owed])  # a whole period at least
    accounts = chosen.accounts(settings.people) if settings.digests and not dsh else None
    draft = serverless.Draft(desk, name, chosen, since, now, accounts)
    in_log = bool(job or os.environ.get("CI"))
    digest = draft.for_log(job) if in_log else draft.digest(public=False)
    if as_json:
        click.echo(inert_json(digest.model_dump_json()))
    else:
        show(digest, in_log=in_log)
    if post and not draft.post(f"{name}/{period.key}/by hand", say):
        raise SystemExit(1)


command = Digests(
    "digest",
    commands=[preview, *digest_control.COMMANDS],
    help="Show or post a digest, or change the bot's schedule.\n\n"
    "`whyred digest [NAME] [--post] [--json] [--settings FILE]` is short for `whyred digest show`.",
)
