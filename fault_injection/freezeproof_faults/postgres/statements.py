"""Guesses from SQL whether it writes or commits. Kept for programs that import it: the relay asks the server."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from freezeproof_faults.postgres._script import end_of_comment

# Comments and quoted text, in which keywords and semicolons mean nothing. Each runs to the end if it is not closed.
_OPAQUE = re.compile(
    r"""--[^\r\n]* | /\* | \b[eE]'(?:[^'\\]|\\.|'')*+'? | '[^']*'? | "(?P<name>[^"]*)"?
    | (?<![\w$])\$(?P<tag>\w*)\$.*?(?:\$(?P=tag)\$|\Z)""",
    re.VERBOSE | re.DOTALL,
)
_LONGEST_REMEMBERED = 10_000
_WRITE = re.compile(
    r'\b(?:insert\s+into|delete\s+from|merge\s+into|(?<!for\s)(?<!do\s)(?<!key\s)update(?:\s+only)?)\s+([\w."]+)', re.I
)
_COMMIT = re.compile(r"\s*(?:commit|end)\b(?!\s+prepared)", re.I)
_CONTROL = re.compile(r"\s*(?:begin|start|commit|end|rollback|abort)\b", re.I)
_DML = re.compile(r"[\s(]*(?:insert|update|delete|merge|with)\b", re.I)
_HIDES_WRITES = re.compile(r"[\s(]*with\b", re.I)


@dataclass(frozen=True)
class Sql:
    tables: tuple[str, ...] = ()
    """Those that it names as the target of a write."""
    commits: bool = False
    controls_transaction: bool = False
    writes_unreported: bool = False
    """It writes inside a CTE, for which the server's tag counts no rows."""


def read_sql(text: str) -> Sql:
    return _remembered(text) if len(text) <= _LONGEST_REMEMBERED else _read(text)


def _read(text: str) -> Sql:
    statements = "".join(_bare(text)).split(";")
    writing = [each for each in statements if _DML.match(each) and _WRITE.search(each)]
    return Sql(
        tables=tuple(table.replace('"', "") for each in writing for table in _WRITE.findall(each)),
        commits=any(map(_COMMIT.match, statements)),
        controls_transaction=any(map(_CONTROL.match, statements)),
        writes_unreported=any(map(_HIDES_WRITES.match, writing)),
    )


_remembered = lru_cache(maxsize=1024)(_read)


def _bare(text: str) -> Iterator[str]:
    """With a space for each comment and string, and each quoted name as one word."""
    at = 0
    while found := _OPAQUE.search(text, at):
        yield text[at : found.start()]
        yield '"' + re.sub(r"\W", "_", found["name"]) + '"' if found["name"] else " "
        at = (end_of_comment(text, found.start()) or len(text)) if found[0] == "/*" else found.end()
    yield text[at:]


def changed_rows(tag: str) -> bool:
    """Whether a CommandComplete tag, such as `INSERT 0 1`, reports a change."""
    words = tag.split()
    return len(words) > 1 and words[0] in ("INSERT", "UPDATE", "DELETE", "MERGE") and words[-1] != "0"
