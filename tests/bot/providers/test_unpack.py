import stat
from io import BytesIO
from zipfile import ZIP_BZIP2, ZipFile, ZipInfo

import pytest

from bot.errors import ProviderError
from bot.providers.unpack import MAX_BYTES, MAX_FILES, report_files
from tests.fakes.jobs import zipped


def test_no_name_in_the_archive_chooses_where_a_file_goes(tmp_path):
    link = ZipInfo("link.xml")
    link.external_attr = stat.S_IFLNK << 16
    files = {"../up.xml": "a", str(tmp_path / "root.xml"): "b", "deep/junit.xml": "c", "app.js": "d", link: "/"}
    saved = report_files(BytesIO(zipped(files)), tmp_path / "to")
    assert [file.read_text() for file in saved] == ["a", "b", "c"]
    assert {file for file in tmp_path.rglob("*") if file.is_file()} == set(saved)
    assert all(file.is_relative_to(tmp_path / "to") for file in saved)


def bzipped():
    with ZipFile(data := BytesIO(), "w", ZIP_BZIP2) as archive:
        archive.writestr("junit.xml", "a")
    return data.getvalue()


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: zipped({"junit.xml": bytes(MAX_BYTES + 1)}), "larger than"),
        (lambda: zipped({f"{number}.xml": "" for number in range(MAX_FILES + 1)}), "more than"),
        (lambda: zipped({"junit.xml": "a"})[:-30], "not a readable"),
        (bzipped, "not a readable"),
    ],
)
def test_huge_or_damaged_archive_is_refused_before_anything_is_written(tmp_path, make, reason):
    with pytest.raises(ProviderError, match=reason):
        report_files(BytesIO(make()), tmp_path)
    assert not list(tmp_path.rglob("*.xml"))
