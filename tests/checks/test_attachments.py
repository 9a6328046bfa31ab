"""What a Check may carry, and where it is left out."""

from base64 import b64encode

import pytest
from pydantic import ValidationError

from bot.review.reports import redacted
from checks.report import MAX_ATTACHMENT_CHARS, MAX_ATTACHMENTS, Attachment, Check, Report

PNG = Attachment(name="page.png", media_type="image/png", data=b64encode(b"\x89PNG\r\n\x1a\nrest").decode())
TREE = Attachment(name="page.txt", media_type="text/plain", data="- text: iVBOR")


@pytest.mark.parametrize(
    "fault",
    [
        {"name": "../page.png"},
        {"mediaType": "text/html"},
        {"data": b64encode(b"<html>").decode()},
        {"data": "not base64"},
        {"data": PNG.data + "A" * MAX_ATTACHMENT_CHARS},
    ],
    ids=["path", "type", "content", "encoding", "size"],
)
def test_an_attachment_must_be_what_it_says(fault):
    with pytest.raises(ValidationError):
        Attachment.model_validate(PNG.model_dump() | fault)


def test_their_number_is_bounded():
    with pytest.raises(ValidationError):
        Check(name="pages", status="passed", attachments=[TREE] * (MAX_ATTACHMENTS + 1))


def test_redaction_reaches_the_tree_and_leaves_the_picture_whole():
    report = Report(ok=True, checks=[Check(name="pages", status="passed", attachments=[PNG, TREE])])
    picture, tree = redacted(report, lambda text: text.replace("iVBOR", "***")).checks[0].attachments
    assert (picture, tree.data) == (PNG, "- text: ***")
    assert report.checks[0].attachments == [PNG, TREE]
