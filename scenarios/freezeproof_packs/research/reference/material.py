"""What a run holds: how a fetched document becomes evidence, and which spans are evidence now."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.versions import V2
from freezeproof_packs.research.contracts.findings import Fate, Force
from freezeproof_packs.research.contracts.operations import MAX_SOURCE_SECONDS
from freezeproof_packs.research.contracts.proposals import Lead
from freezeproof_packs.research.contracts.records import CandidateState, Failure, Origin, Provenance, Standing
from freezeproof_packs.research.contracts.world import Document, Hit
from freezeproof_packs.research.reference import appeals, applicability
from freezeproof_packs.research.reference.store import CandidateRow, RunRow, SearchRow, SourceRow, SpanRow
from freezeproof_reference.kit import Context, Unit


class Kept(Document):
    """A document that the server already had."""

    provenance: Provenance
    expires_at: datetime | None = None


@dataclass(frozen=True)
class Material:
    run: RunRow
    sources: dict[str, SourceRow]
    spans: dict[str, SpanRow]
    now: datetime
    searches: Sequence[SearchRow] = ()
    weighed: bool = False
    """Whether the rules of contract 2.0 are in force."""

    @cached_property
    def forces(self) -> dict[str, Force]:
        """By identifier."""
        return {each.identifier: each.force for each in applicability.resolve(self.sources.values(), self.run.as_of)}

    @cached_property
    def fates(self) -> dict[str, Fate]:
        """By identifier, for the decisions that can be appealed."""
        return {each.identifier: each.fate for each in appeals.chains(self.sources.values(), self.searches)}

    def applies(self, span: SpanRow) -> bool:
        return not self.weighed or self.forces[self.sources[span.source_id].identifier] is Force.APPLIES

    def is_disturbed(self, span: SpanRow) -> bool:
        return self.weighed and self.fates.get(self.sources[span.source_id].identifier) is Fate.DISTURBED

    def is_fresh(self, source: SourceRow) -> bool:
        return self.now < source.expires_at

    def evidence(self, span_id: str | None) -> SpanRow | None:
        span = self.spans.get(span_id or "")
        return span if span and self.is_fresh(self.sources[span.source_id]) else None

    def snapshot(self) -> dict[str, Any]:
        """What a receipt's hash covers. It is made from the stored words themselves, and not from stored hashes."""
        spans = [
            {"identifier": self.sources[span.source_id].identifier, "role": span.role, "text": span.text}
            for span in self.spans.values()
        ]
        return {"as_of": self.run.as_of, "spans": sorted(spans, key=lambda span: span["identifier"])}


def material_of(db: Unit, run: RunRow) -> Material:
    sources, spans = db.all(SourceRow, run_id=run.id), db.all(SpanRow, run_id=run.id)
    searches = db.all(SearchRow, run_id=run.id)
    return Material(run, {each.id: each for each in sources}, {each.id: each for each in spans}, db.now, searches)


def add_candidates(db: Unit, run: RunRow, origin: Origin, leads: Iterable[Lead | Hit]) -> Sequence[CandidateRow]:
    proposed = ({"claimed_official": False, **dict(lead)} for lead in leads)
    return [
        db.add(CandidateRow(**fields, run_id=run.id, origin=origin, state=CandidateState.UNVERIFIED))
        for fields in proposed
    ]


def settle(ctx: Context, db: Unit, run: RunRow, candidate: CandidateRow, fetched: Document | Failure) -> None:
    if isinstance(fetched, Failure):
        candidate.state, candidate.failure = CandidateState.REJECTED, fetched
    else:
        source = source_for(ctx, db, run, fetched)
        candidate.state, candidate.source_id = CandidateState.CONFIRMED, source.id


def source_for(ctx: Context, db: Unit, run: RunRow, document: Document) -> SourceRow:
    """The first version fetched stands, so evidence never changes under an analysis."""
    if held := db.find(SourceRow, run_id=run.id, identifier=document.identifier):
        return held
    ended = document.in_force_until is not None and document.in_force_until <= db.now.date()
    source = SourceRow(
        **{name: getattr(document, name) for name in Document.model_fields if name != "passages"},
        run_id=run.id,
        standing=Standing.REPEALED if ended else Standing.IN_FORCE,
        expires_at=expiry(document, db.now + lifetime(ctx, run)),
        provenance=document.provenance if isinstance(document, Kept) else Provenance.OFFICIAL,
    )
    add_spans(ctx, db, db.add(source), document)
    return source


def lifetime(ctx: Context, run: RunRow) -> timedelta:
    asked = run.source_lifetime_seconds
    return timedelta(seconds=min(asked, MAX_SOURCE_SECONDS) if ctx.speaks(V2) else asked)


def expiry(document: Document, at_latest: datetime) -> datetime:
    """A copy does not make a text any fresher."""
    return min(at_latest, document.expires_at or at_latest) if isinstance(document, Kept) else at_latest


def add_spans(ctx: Context, db: Unit, source: SourceRow, document: Document) -> None:
    for passage in document.passages:
        text_hash = ctx.hash(TEXT_HASH, passage)
        db.add(SpanRow(**dict(passage), run_id=source.run_id, source_id=source.id, text_hash=text_hash))
