"""The ways in which an invocation ends. Each runs inside a write that has locked its row."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import JsonValue

from freezeproof_contracts.capability.records import (
    PAYLOAD_HASH,
    Advice,
    Child,
    ChildKind,
    Evidence,
    Failure,
    InvocationState,
)
from freezeproof_contracts.domain.operations import Citation
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.versions import V2
from freezeproof_contracts.world.providers import Answer
from freezeproof_reference.kit import Context, Unit
from freezeproof_reference.owners.capability import judging, selection
from freezeproof_reference.owners.capability.judging import Fault
from freezeproof_reference.owners.capability.store import OPEN, InvocationRow, OutputRow

SEMANTIC = (Failure.GUARD_BROKEN, Failure.UNDECLARED_SIDE_EFFECT)


@contextmanager
def timed(ctx: Context, row: InvocationRow) -> Iterator[InvocationRow]:
    """Notes the time, if the invocation ends within the block."""
    was_open = row.state in OPEN
    yield row
    if was_open and row.state not in OPEN and ctx.speaks(V2):
        row.completed_at = ctx.now()


def end(row: InvocationRow, state: InvocationState, advice: Advice, detail: str) -> None:
    row.state, row.advice, row.detail = state, advice, detail
    if row.unfinished_child is None:
        row.due_at = None


def succeed(ctx: Context, db: Unit, row: InvocationRow, answer: Answer) -> None:
    evidence = judging.distinct(row.evidence)
    output = new_output(ctx, row, answer.payload)
    output.text, output.confidence = judging.text_of(answer), answer.confidence
    output.citations = [citation_of(ctx, evidence[position]) for position in dict.fromkeys(answer.cites)]
    row.output = db.add(output)
    end(row, InvocationState.SUCCEEDED, Advice.USE, "")


def fall_short(ctx: Context, db: Unit, row: InvocationRow, reason: str) -> None:
    output = new_output(ctx, row, {})
    output.insufficiency = reason
    row.output = db.add(output)
    end(row, InvocationState.INSUFFICIENT_EVIDENCE, Advice.REPLAN, reason)


def turn_away(row: InvocationRow, reason: str) -> None:
    end(row, InvocationState.UNSUPPORTED_INPUT, Advice.REPLAN, reason)


def fail(db: Unit, row: InvocationRow, fault: Fault) -> None:
    """It may suspend the binding, so the write must hold the registry's lock."""
    if fault.failure in (*SEMANTIC, Failure.PROVIDER_CHANGED):
        selection.suspend(db, row.binding)
    state = InvocationState.SEMANTIC_FAILURE if fault.failure in SEMANTIC else InvocationState.PROVIDER_FAILURE
    row.failure = fault.failure
    end(row, state, advice_for(row, fault.failure), fault.detail)


def advice_for(row: InvocationRow, failure: Failure) -> Advice:
    if failure in (Failure.NOT_AUTHORIZED, Failure.DEADLINE_PASSED):
        return Advice.STOP
    acted = any(child.kind is ChildKind.TOOL for child in row.children)
    return Advice.RETRY if failure is Failure.PROVIDER_UNAVAILABLE and not acted else Advice.REPLAN


def new_output(ctx: Context, row: InvocationRow, payload: dict[str, JsonValue]) -> OutputRow:
    return OutputRow(
        invocation_id=row.id,
        output_schema_hash=row.binding.version.output_schema_hash,
        payload=payload,
        payload_hash=ctx.hash(PAYLOAD_HASH, {"payload": payload}),
        text="",
        citations=[],
        children=[Child.model_validate(child) for child in row.children],
    )


def citation_of(ctx: Context, evidence: Evidence) -> Citation:
    return Citation(
        document_version_id=evidence.document_version_id,
        location=evidence.location,
        excerpt_hash=ctx.hash(TEXT_HASH, {"text": evidence.excerpt}),
        lineage=evidence.candidate_id,
    )
