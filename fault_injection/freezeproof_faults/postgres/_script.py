"""Splits SQL into statements, and tells from each one's first words what it does to the transaction.

Whether a statement writes is not read from it. The server is asked.
"""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import islice


class Kind(Enum):
    BEGIN = auto()
    COMMIT = auto()
    ROLLBACK = auto()
    ROLLBACK_TO = auto()
    PREPARE = auto()
    """PREPARE TRANSACTION."""
    COMMIT_PREPARED = auto()
    ROLLBACK_PREPARED = auto()
    INERT = auto()
    """It runs no code of the user's, and so cannot be the first to write."""
    QUERY = auto()
    """It does the same inside a transaction block as outside."""
    COMMAND = auto()
    """Any other. It may refuse a transaction block, need one, or commit by itself."""


@dataclass(frozen=True)
class Statement:
    kind: Kind = Kind.COMMAND
    verb: str = ""
    text: str = ""
    start: int = 0
    """Where it is in its script, in characters."""
    chains: bool = False
    gid: str = ""
    """The name of a prepared transaction."""
    has_parameters: bool = False
    """Known only of a command."""
    may_commit_inside: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True)
class Script:
    text: str
    statements: tuple[Statement, ...]
    codec: str | None
    """None if the text could not be decoded, so that only its first words are to be trusted."""


_LETTER = r"A-Za-z_\x80-\U0010ffff"
_ESCAPED = r"'(?:[^'\\]|\\.|''|'[ \t\f]*+[\r\n]\s*+')*+'?"  # A string goes on after a line break.
_TOKEN = {
    standard: re.compile(
        rf"""--[^\r\n]* | /\* | [eE]{_ESCAPED} | {"'(?:[^']|'')*+'?" if standard else _ESCAPED} | "[^"]*"?
        | \$(?P<tag>(?:[{_LETTER}][{_LETTER}0-9]*+)?)\$.*?(?:\$(?P=tag)\$|\Z)
        | [{_LETTER}][{_LETTER}0-9$]* | \$?[0-9]+ | \S""",
        re.VERBOSE | re.DOTALL | re.ASCII,
    )
    for standard in (True, False)
}
_COMMENT_MARK = re.compile(r"/\*|\*/")
_STRING = re.compile(r"[eE]?'(.*)'|(\$[^$]*\$)(.*)\2", re.DOTALL)
_HEAD = 6
_LONGEST_REMEMBERED = 10_000
_QUERIES = {"(", "select", "insert", "update", "delete", "merge", "with", "values", "table", "copy", "truncate"}
_QUERIES |= {"execute", "explain", "fetch", "move"}
_INERT = {"set", "reset", "show", "savepoint", "release", "listen", "unlisten", "notify", "deallocate", "discard"}


def read_script(raw: bytes, encoding: str, standard_strings: bool) -> Script:
    """The last two are the session's `client_encoding` and `standard_conforming_strings`."""
    return (_remembered if len(raw) <= _LONGEST_REMEMBERED else _read)(raw, encoding, standard_strings)


def _read(raw: bytes, encoding: str, standard_strings: bool) -> Script:
    codec: str | None
    try:
        codec = "utf-8" if raw.isascii() or encoding == "SQL_ASCII" else codecs.lookup(_python_name(encoding)).name
        text = raw.decode(codec)
        codec = codec if text.encode(codec) == raw else None
    except (LookupError, UnicodeError):
        codec, text = None, raw.decode(errors="replace")
    return Script(text, tuple(_statements(text, standard_strings)), codec)


_remembered = lru_cache(maxsize=1024)(_read)


def _python_name(encoding: str) -> str:
    return encoding.replace("WIN", "cp").replace("KOI8", "koi8_")


def _statements(text: str, standard_strings: bool) -> Iterator[Statement]:
    if ";" not in text:  # The usual case, in which a long query need not be read to its end.
        first = list(islice(_tokens(text, standard_strings), _HEAD))
        if first and first[0][0].lower() in _QUERIES:
            yield _statement(text, [each[0] for each in first], first[0].start(), len(text), has_parameters=False)
            return
    head: list[str] = []
    start = end = depth = 0
    in_body = has_parameters = False
    previous = ""
    for token in _tokens(text, standard_strings):
        word = token[0].lower()
        if word == ";" and depth <= 0 and not in_body:
            if head:
                yield _statement(text, head, start, end, has_parameters=has_parameters)
            head, depth, has_parameters = [], 0, False
            continue
        if not head:
            start = token.start()
        if len(head) < _HEAD:
            head.append(token[0])
        depth += (word == "(") - (word == ")")
        has_parameters |= word[0] == "$" and word[1:].isdigit()
        if in_body:
            in_body = not (word == "end" and previous in (";", "begin atomic"))
        elif (previous, word) == ("begin", "atomic") and not depth and _makes_a_routine(head):
            in_body, word = True, "begin atomic"
        previous, end = word, token.end()
    if head:
        yield _statement(text, head, start, end, has_parameters=has_parameters)


def _makes_a_routine(head: list[str]) -> bool:
    return bool(re.match(r"create (or replace )?(function|procedure) ", " ".join(head), re.IGNORECASE))


def _statement(script: str, head: list[str], start: int, end: int, *, has_parameters: bool) -> Statement:
    words = [each.lower() for each in head]
    kind, verb, text = _kind(words), words[0], script[start:end]
    two_phase = kind in (Kind.PREPARE, Kind.COMMIT_PREPARED, Kind.ROLLBACK_PREPARED)
    return Statement(
        kind,
        verb,
        text,
        start,
        chains=kind in (Kind.COMMIT, Kind.ROLLBACK) and words[-2:] == ["and", "chain"],
        gid=_value("".join(head[2:])) if two_phase else "",
        has_parameters=has_parameters,
        may_commit_inside=verb == "call" or (verb == "do" and bool(re.search("commit|call", text, re.IGNORECASE))),
    )


def _kind(words: list[str]) -> Kind:
    match words:
        case ["begin" | "start", *_]:
            return Kind.BEGIN
        case ["commit", "prepared", *_]:
            return Kind.COMMIT_PREPARED
        case ["rollback", "prepared", *_]:
            return Kind.ROLLBACK_PREPARED
        case ["commit" | "end", *_]:
            return Kind.COMMIT
        case ["rollback" | "abort", *rest]:
            return Kind.ROLLBACK_TO if "to" in rest else Kind.ROLLBACK
        case ["prepare", "transaction", third, *_] if third not in ("as", "("):
            return Kind.PREPARE
    return Kind.QUERY if words[0] in _QUERIES else Kind.INERT if words[0] in _INERT else Kind.COMMAND


def _value(literal: str) -> str:
    """Escapes are left as they are, so a name that is spelt in two ways may not be known again."""
    if not (found := _STRING.fullmatch(literal)):
        return literal
    return found[3] if found[2] else found[1].replace("''", "'")


def _tokens(text: str, standard_strings: bool) -> Iterator[re.Match[str]]:
    """Without the comments."""
    pattern, at = _TOKEN[standard_strings], 0
    while token := pattern.search(text, at):
        at = token.end()
        if token[0] == "/*" and (closed := end_of_comment(text, token.start())):
            at = closed
        elif not token[0].startswith("--"):
            yield token
            if token[0] == "/*":
                return


def end_of_comment(text: str, start: int) -> int | None:
    """They nest."""
    depth = 0
    for mark in _COMMENT_MARK.finditer(text, start):
        if not (depth := depth + (1 if mark[0] == "/*" else -1)):
            return mark.end()
    return None
