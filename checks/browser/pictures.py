"""A page's screenshot and accessibility tree, without secrets."""

import re
from base64 import b64encode
from contextlib import suppress

from playwright.sync_api import Error, Page

from checks.report import MAX_ATTACHMENT_CHARS, Attachment
from checks.text.clean import clean
from checks.text.redact import MASK, Redact

LONGEST_TREE = 50_000

_FIELDS = "input, textarea"
_TEXTS = """() => {
  const walker = document.createTreeWalker(document, NodeFilter.SHOW_TEXT), texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode.data);
  return texts;
}"""


def take(page: Page, name: str, filled: list[str], redact: Redact) -> list[Attachment]:
    """What can be had: a page that hangs gives neither."""
    taken = []
    with suppress(Error):
        tree = redact(clean(page.locator(":root").aria_snapshot()))
        for value in filled:  # one that is too short to hide everywhere is still hidden as a field's value
            tree = re.sub(rf'(?m): "?{re.escape(value)}"?$', f": {MASK}", tree)
        tree = tree if len(tree) <= LONGEST_TREE else tree[:LONGEST_TREE] + "…"
        taken.append(Attachment(name=f"{name}.txt", media_type="text/plain", data=tree))

        fields = page.locator(_FIELDS)
        values = fields.evaluate_all("fields => fields.map(field => field.value)")
        masks = [fields.nth(at) for at, value in enumerate(values) if value in filled or redact(value) != value]
        masks += [page.get_by_text(text) for text in set(page.evaluate(_TEXTS)) if redact(text) != text]
        for height in (800, 400, 150):  # a photograph may not fit whole
            png = page.screenshot(mask=masks, mask_color="gray", clip={"x": 0, "y": 0, "width": 1280, "height": height})
            if len(data := b64encode(png).decode()) <= MAX_ATTACHMENT_CHARS:
                return [Attachment(name=f"{name}.png", media_type="image/png", data=data), *taken]
    return taken
