"""The runtime's reads, and what a caller is shown of a record's text."""

from collections.abc import Sequence
from typing import Any

from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.records import AgentRun, Compatibility, Interrupt, InterruptState
from freezeproof_contracts.values import Page
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Context, Handlers, barred_subjects, checks_reads, require_reader
from freezeproof_reference.owners.runtime import erasure, formats, redaction, reviews
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.redaction import Told
from freezeproof_reference.owners.runtime.store import CheckpointRow, InterruptRow, PlanRow, RunRow, StepRow

handles = Handlers()
_stored = Handlers()
_RUN = _stored.read(runtime.run, RunRow, authorized=True)
_RUNS = _stored.page(runtime.runs, RunRow, authorized=True)
_PLANS = _stored.page(runtime.plans, PlanRow, within=RunRow, authorized=True)
_STEPS = _stored.page(runtime.steps, StepRow, within=RunRow, authorized=True)
_INTERRUPTS = _stored.page(runtime.interrupts, InterruptRow, within=RunRow, authorized=True)


def _run_id(record: Told) -> str:
    return record.id if isinstance(record, AgentRun) else record.run_id


def unless_sealed(ctx: Context, records: Sequence[Told]) -> list[Told]:
    if not checks_reads(ctx):
        return list(records)
    with ctx.read() as db:
        sources = {id: erasure.drawn_on(db, db.get(RunRow, id).root_id) for id in {_run_id(each) for each in records}}
    barred = barred_subjects(ctx) if any(sources.values()) else frozenset()
    return [redaction.withheld(each) if sources[_run_id(each)] & barred else each for each in records]


def as_reply(ctx: Context, matter_id: str, record: Told) -> Told:
    """The write has been made, so a caller who cannot be shown its text still gets the rest."""
    try:
        require_reader(ctx, matter_id, _run_id(record))
        return unless_sealed(ctx, [record])[0]
    except Refusal:
        return redaction.withheld(record)


def _shown(ctx: Context, page: Page[Any]) -> Page[Any]:
    return Page(items=unless_sealed(ctx, page.items), next_cursor=page.next_cursor)


@handles(runtime.run)
def run(ctx: Context, ref: runtime.RunRef) -> AgentRun:
    found = _RUN.answer(ctx, ref)
    assert isinstance(found, AgentRun)
    return unless_sealed(ctx, [found])[0]


@handles(runtime.interrupts)
def interrupts(ctx: Context, query: runtime.RunQuery) -> Page[Interrupt]:
    page = _INTERRUPTS.answer(ctx, query)
    return _shown(ctx, Page(items=[with_content(ctx, each) for each in page.items], next_cursor=page.next_cursor))


def with_content(ctx: Context, asked: Interrupt) -> Interrupt:
    """A review that was opened under contract 1.0 stored none, and its reviewer now needs it."""
    if not (ctx.speaks(V2) and asked.state is InterruptState.OPEN and asked.proposal) or asked.mutation:
        return asked
    with ctx.read() as db:
        c, step = Control(ctx, db, db.get(RunRow, asked.run_id)), db.get(StepRow, asked.step_run_id)
        return asked.model_copy(update=reviews.content_for(c, step) if step.plan_version_id == c.plan.id else {})


@handles(runtime.compatibility)
def compatibility(ctx: Context, query: runtime.CompatibilityQuery) -> Compatibility:
    nodes = formats.node_rules(ctx) if ctx.speaks(V2) else None
    with ctx.read() as db:
        return Compatibility(checkpoint_versions=formats.readable(ctx, db), nodes=nodes)


handles(runtime.runs)(lambda ctx, query: _shown(ctx, _RUNS.answer(ctx, query)))
handles(runtime.plans)(lambda ctx, query: _shown(ctx, _PLANS.answer(ctx, query)))
handles(runtime.steps)(lambda ctx, query: _shown(ctx, _STEPS.answer(ctx, query)))
handles.page(runtime.checkpoints, CheckpointRow, within=RunRow)
