"""Text that tries to act as Markdown, and a reader that sees it as a forge would."""

import re

from hypothesis import strategies as st
from markdown_it import MarkdownIt

PIECES = [
    *"`*_[]()<>|~&$#!@\\-+=/:. \t\n\r\x00\u2028a1é",
    *["```", "~~~", "\n\n", "    ", "1. ", "---", "]: ", "&#64;", "&lt;", "<!--", "</details>", "<img src=x>"],
    *["@someone", "#123", "GH-7", "!12", "/merge", "[x](y)", "https://a.invalid", "www.a.invalid", ":tada:"],
]
hostile = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)

ACTS = re.compile(r"@\w|[#!]\d|(?<![A-Za-z])GH-\d|://|www\.|:\w+:")
parse = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse
