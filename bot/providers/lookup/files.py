"""A repository's folders and files, as text."""

import codecs
from contextlib import suppress

from bot.errors import ProviderError
from bot.providers.lookup.records import MAX_FILE_BYTES, File, Project, Reader
from checks.errors import InputError

MAX_ENTRIES = 1_000  # GitHub lists no more


def overview(reader: Reader, repository: str, project: Project) -> str:
    top = ""
    with suppress(InputError):  # a repository may be empty
        top = f"Its top folder, whose entries can be asked for by path:\n{text(reader, repository, '', project.ref)}"
    return "\n\n".join(filter(None, [project.description, top])) or "No files were found."


def text(reader: Reader, repository: str, path: str, ref: str) -> str:
    """An empty `ref` is the default branch."""
    try:
        found = reader.content(repository, path, ref)
    except ProviderError as error:
        if error.cause != "missing":
            raise
        where = ref or "the default branch"
        raise InputError(f"There is no {path or 'file'} at {where}. Check the ref, or list the folder.") from error
    if isinstance(found, File):
        return _decoded(path, found)
    names = sorted(found, key=lambda name: (not name.endswith("/"), name))
    rest = [f"Only {MAX_ENTRIES} entries are listed."] if len(names) >= MAX_ENTRIES else []
    return "\n".join([*names[:MAX_ENTRIES], *rest])


def _decoded(path: str, file: File) -> str:
    if file.size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than {MAX_FILE_BYTES // 1000} kB. Read it in a checkout.")
    wide = file.data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    decoded = file.data.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    if "\0" in decoded:
        raise InputError(f"{path} is a binary file. Only text is shown.")
    return decoded.replace("\r\n", "\n").replace("\r", "\n")
