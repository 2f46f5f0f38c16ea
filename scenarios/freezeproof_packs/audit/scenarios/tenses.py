"""The matrix of a claim's tense against its source's date basis. Each cell is a folder of its own."""

from itertools import product

from freezeproof.checks import Stage, check
from freezeproof_packs.audit.contracts.records import Code
from freezeproof_packs.audit.scenarios.given import fails, passes
from freezeproof_packs.audit.scenarios.studies import DAY_AFTER, DAY_BEFORE, Json, Study, claim, of, shown, source

_PUBLISHED, _VERSIONED, _ARCHIVED, _LIVE, _UNKNOWN = _BASES = (
    "DATED_PUBLICATION",
    "VERSIONED_ARTIFACT",
    "ARCHIVED_SNAPSHOT",
    "LIVE_CURRENT",
    "UNKNOWN",
)
_MATRIX = {
    ("event", "EVENT_BY_DATE"): (True, True, True, False, False),
    ("state", "STATE_AT_AS_OF"): (True, True, True, False, False),
    ("absence", "ABSENCE_BY_AS_OF"): (True, True, True, False, False),
    ("timeless", "TIMELESS"): (True, True, True, True, True),
}
"""By clause and tense, whether each of the bases is allowed."""
_MARKS = {
    "DOCUMENT_DATE": (True, True, False),
    "DOCUMENT_METADATA": (True, True, False),
    "VERSION_LABEL": (False, True, False),
    "ARCHIVE_TIMESTAMP": (False, False, True),
}
"""Whether each of the first three bases accepts it."""
_SHORT = {"ends a day early": DAY_BEFORE, "is not stated": None}


def _judge(s: Stage, what: str, study: Study, allowed: bool, code: Code, subject: str) -> None:
    if allowed:
        passes(s, f"{what} passes", study)
    else:
        fails(s, f"{what} fails", study, code, subject)


def _timeless(cited: Json) -> Study:
    """No rule of a tense applies, so only the source itself can be at fault."""
    return of(claim("E1", tense="TIMELESS"), cited)


@check("audit.tense-fits-date-basis")
def each_cell_of_the_matrix(s: Stage) -> None:
    for (clause, tense), row in _MATRIX.items():
        for basis, allowed in zip(_BASES, row, strict=True):
            study = of(claim("E1", tense=tense), source(basis=basis))
            _judge(s.clause(clause), f"{tense} on {basis}", study, allowed, Code.INELIGIBLE_SOURCE, "C1")

    covering, every = s.clause("covers-as-of"), s.clause("every-source")
    for clause, tense in _MATRIX:
        free = clause in ("event", "timeless")
        for basis, (how, through) in product(_BASES[:1] if free else _BASES[:3], _SHORT.items()):
            study = of(claim("E1", tense=tense), source(basis=basis, coverage_through=through))
            _judge(covering, f"{tense} on {basis} whose coverage {how}", study, free, Code.PERIOD_NOT_COVERED, "C1")
    state = claim("E1", "E2", tense="STATE_AT_AS_OF")
    passes(
        covering, "coverage past the as-of date passes", of(state, source(), source("E2", coverage_through=DAY_AFTER))
    )

    among = of(claim("E1", "E2", "E3"), source(), source("E2", _LIVE), source("E3"))
    fails(every, "a live page between two good sources fails", among, Code.INELIGIBLE_SOURCE, "C1")
    short = of(state, source(), source("E2", coverage_through=DAY_BEFORE))
    fails(every, "a short source beside one that covers fails", short, Code.PERIOD_NOT_COVERED, "C1")
    for grade in ("INFERENCE", "HYPOTHESIS", "INSUFFICIENT"):
        weak = of(claim("E1", grade=grade, gap="No filing"), source(basis=_UNKNOWN))
        fails(every, f"an undated source fails a claim that is only {grade}", weak, Code.INELIGIBLE_SOURCE, "C1")
    second = Study(claims=(claim("E1", tense="TIMELESS"), claim("E1", label="C2")), sources=(source(basis=_LIVE),))
    fails(every, "a source that suits one claim still fails another", second, Code.INELIGIBLE_SOURCE, "C2")


@check("audit.tense-fits-date-basis")
def a_sources_date_is_shown_and_early_enough(s: Stage) -> None:
    proven, early = s.clause("date-proven"), s.clause("not-after-as-of")
    for mark, row in _MARKS.items():
        for basis, allowed in zip(_BASES[:3], row, strict=True):
            study = _timeless(source(basis=basis, date_evidence=shown(mark)))
            _judge(proven, f"{basis} dated by {mark}", study, allowed, Code.DATE_UNPROVEN, "E1")
    for basis in _BASES:
        study = _timeless(source(basis=basis, date_evidence=None))
        _judge(
            proven, f"{basis} with no evidence of its date", study, basis in (_LIVE, _UNKNOWN), Code.DATE_UNPROVEN, "E1"
        )
    for part, value in {"kind": None, "value": None, "anchor": " "}.items():
        study = _timeless(source(basis=_ARCHIVED, date_evidence={**shown("ARCHIVE_TIMESTAMP"), part: value}))
        fails(proven, f"evidence of a date without its {part} fails", study, Code.DATE_UNPROVEN, "E1")
    for basis in _BASES[:3]:
        for how, day in {"another": DAY_BEFORE, "no": None}.items():
            study = of(claim("E1"), source(basis=basis, published_at=day))
            _judge(
                proven, f"{basis} with {how} date of publication", study, basis == _ARCHIVED, Code.DATE_UNPROVEN, "E1"
            )

    for basis in _BASES:
        evidence = {"date_evidence": shown("DOCUMENT_DATE", DAY_AFTER)} if basis in (_PUBLISHED, _VERSIONED) else {}
        late = _timeless(source(basis=basis, published_at=DAY_AFTER) | evidence)
        fails(early, f"{basis} that was published a day late fails", late, Code.AFTER_AS_OF, "E1")
        read = _timeless(source(basis=basis, retrieved_at=DAY_AFTER))
        _judge(early, f"{basis} that was read a day late", read, basis != _LIVE, Code.AFTER_AS_OF, "E1")
    archived = _timeless(source(basis=_ARCHIVED, date_evidence=shown("ARCHIVE_TIMESTAMP", DAY_AFTER)))
    fails(early, "an early page that was archived a day late fails", archived, Code.AFTER_AS_OF, "E1")
