"""Takes test report files out of a zip archive that a stranger's job may have made."""

import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from bot.errors import ProviderError

MAX_BYTES = 50 << 20  # of a download, and again of what is taken out of it
MAX_FILES = 2000
REPORTS = "*.xml"


def report_files(archive: Path | IO[bytes], to: Path, pattern: str = REPORTS) -> list[Path]:
    """Saves the matching files in a new folder under `to`. They are numbered: no name in the archive is a path."""
    to.mkdir(parents=True, exist_ok=True)
    folder, saved = Path(mkdtemp(dir=to)), []
    for number, content in enumerate(contents(archive, pattern)):
        saved.append(folder / f"{number}{PurePosixPath(pattern).suffix}")
        saved[-1].write_bytes(content)
    return saved


def contents(archive: Path | IO[bytes], pattern: str) -> Iterator[bytes]:
    """What the matching files hold, links left out. Raises ProviderError("rejected") if it is broken or too large."""
    with _readable(), ZipFile(archive) as zipped:
        files = [file for file in zipped.infolist() if PurePosixPath(file.filename).match(pattern) and _is_plain(file)]
        if len(files) > MAX_FILES:
            raise ProviderError("rejected", f"The artifact holds more than {MAX_FILES} reports.")
        if sum(file.file_size for file in files) > MAX_BYTES:
            raise ProviderError("rejected", f"The artifact's reports are larger than {MAX_BYTES >> 20} MB.")
        for file in files:
            if file.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # zipfile unpacks the others with no bound
                raise BadZipFile
            with zipped.open(file) as content:
                yield content.read(file.file_size)  # a size that a file understates is never read past


def _is_plain(file: ZipInfo) -> bool:
    return not file.is_dir() and stat.S_IFMT(file.external_attr >> 16) in (0, stat.S_IFREG)


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise ProviderError("rejected", "The artifact is not a readable zip file.") from error
