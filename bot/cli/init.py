"""`whyred init`: drafts dsh-checks.json."""

from pathlib import Path

import click

from bot.git import Repository
from checks import detect
from checks.errors import InputError
from checks.recipes import FILE_NAME


@click.command("init")
@click.option("--write", is_flag=True, help=f"Save the draft as {FILE_NAME}, unless there is one.")
@click.option("--json", "as_json", is_flag=True, help="Print the draft alone, without remarks on standard error.")
def command(write: bool, as_json: bool) -> None:
    """Draft recipes from the project's own manifests."""
    here = Path.cwd()
    repository = Repository.find(here)
    folder, draft = detect.nearest(here, repository.root if repository else here)
    file = folder / FILE_NAME
    if write:
        _create(file, draft.json())
    click.echo(draft.json(), nl=False)
    if not as_json:
        unsaved = f"{file} is left as it is." if file.exists() else f"`whyred init --write` saves this as {file}."
        click.echo("\n".join([*draft.notes, f"Wrote {file}." if write else unsaved]), err=True)


def _create(file: Path, text: str) -> None:
    try:
        with file.open("x", encoding="utf-8", newline="\n") as stream:
            stream.write(text)
    except FileExistsError:
        raise InputError(f"{file} exists already. Edit it; `whyred init` prints a fresh draft to compare.") from None
    except OSError as error:
        raise InputError(f"{file} cannot be written: {error.strerror}.") from None
