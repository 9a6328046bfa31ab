"""`whyred list`: shows the recipes that `whyred run` would run."""

import json
from pathlib import Path

import click

from bot.git import Repository
from checks import detect
from checks.recipes import DEFAULT_TIMEOUT_MS, FILE_NAME, Recipe
from checks.text.clean import clean
from checks.text.workflow import inert


@click.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print the recipes as JSON, with their defaults filled in.")
def command(as_json: bool) -> None:
    """List the recipes."""
    here = Path.cwd()
    repository = Repository.find(here)
    folder, recipes, drafted = detect.locate(here, repository.root if repository else here)
    if drafted:
        click.echo(f"There is no {FILE_NAME}, so these are a draft. `whyred init --write` saves it.", err=True)
    for note in recipes.notes:
        click.echo(inert(note), err=True)
    if as_json:
        click.echo(json.dumps({"folder": str(folder), "drafted": bool(drafted), **recipes.model_dump()}, indent=2))
        return
    width = max(map(len, recipes.checks))
    for name, recipe in recipes.checks.items():
        click.echo(inert(clean(f"{name:{width}}  {recipe.run}{_remarks(recipe)}")))


def _remarks(recipe: Recipe) -> str:
    remarks = {
        "format": recipe.format,
        "timeout": recipe.timeout_ms != DEFAULT_TIMEOUT_MS and f"{recipe.timeout_ms / 1000:g} s",
        "cwd": recipe.cwd,
        "needs": ", ".join(recipe.needs),
        "paths": ", ".join(recipe.paths),
        "reports": ", ".join(recipe.reports),
    }
    shown = "; ".join(f"{key}: {value}" for key, value in remarks.items() if value)
    return f"  ({shown})" if shown else ""
