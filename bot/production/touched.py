"""The open errors that are raised in the functions that a change touches."""

from collections.abc import Sequence

from bot.git import Repository, diff, sources
from bot.git.log import Commit
from bot.production.code import placer
from bot.providers.monitor import Frame, Monitor
from bot.review.production import OpenError
from bot.triage.codebase import MAX_FILE_BYTES
from bot.triage.edits import edits
from bot.triage.outline import SOURCE, TEST_FILE, Definition, Outline
from bot.triage.terms import IDENTIFIER

MAX_FILES = 300


def open_errors(monitors: Sequence[Monitor], name: str, code: Repository, base: str, head: str) -> list[OpenError]:
    """In an order that their counts have no part in. Raises ProviderError or GitError."""
    fork = code.merge_base(base, head) or base
    files = [each for each in diff.between(code, fork, head) if each.hunks and not each.created]
    files = [each for each in files if SOURCE.search(each.path) and not TEST_FILE.search(each.path)][:MAX_FILES]
    renamed = {each.old_path: each.path for each in files}
    if not files or not (incidents := [each for it in monitors for each in it.open_incidents(name, renamed)]):
        return []
    small = [path for path, size in sources.sizes(code, head, *renamed.values()).items() if size <= MAX_FILE_BYTES]
    outlines = {path: Outline(path, text) for path, text in sources.read(code, head, small).items()}
    touched = {edit.definition for edit in edits([Commit(head, [], "", files)], outlines) if not edit.inert}
    place, found = placer(code, fork), []
    for incident in incidents:
        path, frame = next(((path, each) for each in incident.frames if (path := place(each))), ("", None))
        outline = outlines.get(renamed.get(path, ""))
        if frame and outline and (function := _function(frame, outline)) and function in touched:
            found.append(OpenError(function.path, function.label, incident.fact, incident.events, incident.users))
    return sorted(found, key=lambda each: (each.path, each.function, each.fact.id))


def _function(frame: Frame, outline: Outline) -> Definition | None:
    """By its name, as lines have moved since the release. The line only tells namesakes apart."""
    name = IDENTIFIER.findall(frame.function.partition(" [as ")[0])[-1:]
    namesakes = [each for each in outline.definitions if each.name in name]
    if (there := outline.at(frame.line or 1)) in namesakes:
        return there
    return min(namesakes, key=lambda each: abs(each.line - (frame.line or 1)), default=None)
