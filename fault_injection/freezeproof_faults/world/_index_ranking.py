"""How the index ranks: BM25 by SQLite's FTS5, one hop over the names that chunks share, and cosines."""

import math
import re
import sqlite3
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing

Ranking = list[tuple[int, float]]
"""Positions in the list of texts with their scores, best first; among equals, the earlier first."""

_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_RUN = re.compile(rf"(?P<unspaced>[{_UNSPACED}]+)|[^\W_{_UNSPACED}]+")
_STOP_WORD = re.compile(
    "an?|and|are|as|at|be|by|do(es)?|for|from|how|in|is|it|of|on|or|that|the|this|to|was|what|when|which|who|with"
)
_NAME = re.compile(
    r'[《“「"](?P<quoted>[^《》“”「」"\n]{2,40})[》”」"]'
    r"|第[〇零一二三四五六七八九十百千0-9]{1,8}[章节条]"
    r"|\b(?i:article|section|clause|schedule) [0-9]{1,4}\b"
    r"|\b[A-Z][a-z]+(?: [A-Z][a-z]+)+\b"
)
_HOP = 0.5


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _terms(text: str, *, single_characters: bool) -> list[str]:
    """Words; and in scripts without spaces, each pair of neighbouring characters.

    FTS5's own tokenizers take a whole Chinese sentence for one word, or need three characters, and most Chinese words
    have two. Texts are also indexed by single characters, which a query uses only where one stands alone.
    """
    terms = []
    for match in _RUN.finditer(_fold(text)):
        run = match.group()
        if not match["unspaced"]:
            terms.append(run)
            continue
        terms += [run[at : at + 2] for at in range(len(run) - 1)]
        if single_characters or len(run) == 1:
            terms += run
    return terms


def by_keyword(texts: Sequence[str], query: str) -> Ranking:
    terms = list(dict.fromkeys(_terms(query, single_characters=False)))
    terms = [term for term in terms if not _STOP_WORD.fullmatch(term)] or terms
    if not terms:
        return []
    # A table for each search, so that no score depends on another tenant's texts, or on those that it may not see.
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE chunks USING fts5(terms, tokenize = 'porter unicode61 remove_diacritics 2')")
        db.executemany(
            "INSERT INTO chunks (rowid, terms) VALUES (?, ?)",
            ((at, " ".join(_terms(text, single_characters=True))) for at, text in enumerate(texts)),
        )
        any_term = " OR ".join(f'"{term}"' for term in terms)  # A term holds no quote, so none is an operator.
        return db.execute("SELECT rowid, -rank FROM chunks(?) ORDER BY rank, rowid", (any_term,)).fetchall()


def _names(text: str) -> set[str]:
    """Quoted terms, titles, clause numbers and proper names."""
    return {_fold(match["quoted"] or match.group()).removeprefix("the ") for match in _NAME.finditer(text)}


def by_graph(texts: Sequence[str], query: str) -> Ranking:
    """Each chunk that matches keeps its score, and passes a share of it to the others that mention a name in it."""
    names = [sorted(_names(text)) for text in texts]
    mentions: dict[str, list[int]] = defaultdict(list)
    for at, found in enumerate(names):
        for name in found:
            mentions[name].append(at)
    scores: dict[int, float] = defaultdict(float)
    for at, score in by_keyword(texts, query):
        scores[at] += score
        for name in names[at]:
            for neighbour in mentions[name]:
                if neighbour != at:
                    scores[neighbour] += _HOP * score / (len(names[at]) * len(mentions[name]))
    return sorted(scores.items(), key=lambda each: (-each[1], each[0]))


def by_cosine(vectors: Sequence[Sequence[float]], query: Sequence[float]) -> Ranking:
    """Only those that point the query's way. Vectors of another length are from another space, and match nothing."""
    scores = {at: _cosine(vector, query) for at, vector in enumerate(vectors) if len(vector) == len(query)}
    return sorted((each for each in scores.items() if each[1] > 0), key=lambda each: (-each[1], each[0]))


def _cosine(one: Sequence[float], other: Sequence[float]) -> float:
    return math.fsum(a * b for a, b in zip(one, other, strict=True)) / (math.hypot(*one) * math.hypot(*other) or 1)
