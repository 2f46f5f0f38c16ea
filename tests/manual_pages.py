"""The manual's code blocks and inline code. The packs test their own READMEs, and docs/modules is generated."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

from commands import ROOT

PATTERNS = ["README.md", "docs/*.md", "examples/*/README.md", "reference_impl/alternates/*/README.md"]
PAGES = {
    str(path.relative_to(ROOT)): MarkdownIt().enable("table").parse(path.read_text("utf-8"))
    for pattern in PATTERNS
    for path in sorted(ROOT.glob(pattern))
}


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    kind: str
    """All that follows the opening fence: the language and, for data, what it is, as in `toml backend.toml`."""
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


BLOCKS = [
    Block(page, token.map[0] + 1, token.info, token.content)
    for page, tokens in PAGES.items()
    for token in tokens
    if token.type in ("fence", "code_block")
]


def inline_code(page):
    return [each.content for token in PAGES[page] for each in token.children or () if each.type == "code_inline"]


def folder_of(page) -> Path:
    """Where a reader of the page would type its commands."""
    return ROOT if page.startswith("docs/") else (ROOT / page).parent


def assert_quoted(excerpt, printed):
    """Each line of the excerpt must be a whole line of the output, in the same order. Only spacing may differ."""
    lines = iter(" ".join(line.split()) for line in printed.splitlines())
    for wanted in excerpt.splitlines():
        assert " ".join(wanted.split()) in lines, f"`{wanted}` is not in:\n{printed}"


def status_of(line):
    return int(found[1]) if (found := re.search(r"# exits with (\d)", line)) else 0
