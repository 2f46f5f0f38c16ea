"""What each run draws on, and how a purge of one of those erases the run's text."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from freezeproof_contracts.erasure import Erase, Erased
from freezeproof_contracts.ids import VersionId
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.records import ENDED, FailureClass, Redaction
from freezeproof_contracts.security.operations import SUBJECT_WITHHELD
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Context, Handlers, Unit, with_all_they_draw_on
from freezeproof_reference.owners.runtime import control, redaction
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import InterruptRow, PlanRow, RunRow, SourceRow, StepRow, TombstoneRow

handles = Handlers()
STARTING = "start"
"""The lock under which runs are created, so that none begins between a tombstone and the search for runs."""


def drawn_on(db: Unit, root_id: str) -> set[str]:
    return set(db.session.scalars(db.select(SourceRow, run_id=root_id).with_only_columns(SourceRow.subject)))


def behind(ctx: Context, named: Sequence[VersionId]) -> list[VersionId]:
    """These, and all that they draw on. It asks the domain. What a run cites or admits, it has traced itself."""
    return (with_all_they_draw_on(ctx, named) or []) if ctx.speaks(V2) else []


def is_buried(db: Unit, subjects: Collection[str]) -> bool:
    return bool(subjects) and not {each.subject for each in db.all(TombstoneRow)}.isdisjoint(subjects)


def note(c: Control, subjects: Iterable[str]) -> None:
    """Call it before storing text that draws on these. If one has been erased, so is the run."""
    named = set(subjects)
    new = named - drawn_on(c.db, c.run.root_id) if named else named
    for subject in sorted(new):
        c.db.add(SourceRow(run_id=c.run.root_id, subject=subject))
    if is_buried(c.db, new):
        erase_run(Control(c.ctx, c.db, c.db.get(RunRow, c.run.root_id)))


def accept(c: Control, subjects: Collection[str]) -> None:
    """As `note`, for a command that can be refused."""
    if is_buried(c.db, subjects):
        raise SUBJECT_WITHHELD()
    note(c, subjects)


@handles(runtime.erase)
def erase(ctx: Context, command: Erase) -> Erased:
    with ctx.write(STARTING) as db:
        if not db.find(TombstoneRow, subject=command.subject):
            db.add(TombstoneRow(subject=command.subject))
    with ctx.read() as db:
        # A run that is under way may be about to commit its first use of the subject, so its lock is taken too.
        holds_it = RunRow.id.in_(db.select(SourceRow, subject=command.subject).with_only_columns(SourceRow.run_id))
        chosen = db.select(RunRow, holds_it | RunRow.state.not_in(sorted(ENDED)), parent_run_id=None, redacted=None)
        roots = db.session.scalars(chosen.with_only_columns(RunRow.id)).all()
    for root_id in roots:
        with ctx.write(root_id) as db:
            if db.find(SourceRow, run_id=root_id, subject=command.subject):
                erase_run(Control(ctx, db, db.get(RunRow, root_id)))
    return Erased(erased=ctx.scrub())


def erase_run(c: Control) -> None:
    if c.run.redacted:
        return
    if c.run.state not in ENDED and not c.run.stop_reason:
        control.stop(c, FailureClass.FORBIDDEN)
        c.run.due_at = c.db.now
    for run in (c.run, *c.db.all(RunRow, parent_run_id=c.run.id)):
        _blank(run, redaction.of_run(run))
        for plan in c.db.all(PlanRow, run_id=run.id):
            _blank(plan, redaction.of_plan(plan))
        for step in c.db.all(StepRow, run_id=run.id):
            erase_step(step)
        for interrupt in c.db.all(InterruptRow, run_id=run.id):
            _blank(interrupt, redaction.of_interrupt(interrupt))


def erase_step(step: StepRow) -> None:
    _blank(step, redaction.of_step(step))
    if step.dispatch:
        step.dispatch.result = redaction.of_result(step.dispatch.result)
    for decision in step.decisions:
        decision.broken_assumption = None


def _blank(row: Any, changes: dict[str, Any]) -> None:
    for name, value in {**changes, "redacted": Redaction.ERASED}.items():
        setattr(row, name, value)
