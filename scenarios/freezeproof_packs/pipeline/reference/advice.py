"""The facts that an analyst is shown, and how much of its advice is kept. The judgement itself is the model's."""

from collections.abc import Iterable

from freezeproof_packs.pipeline.contracts.analysis import Advice, Findings, Impact, Workspace
from freezeproof_packs.pipeline.contracts.answers import Payoff, Payoffs
from freezeproof_packs.pipeline.contracts.records import ArtifactType as Type
from freezeproof_packs.pipeline.contracts.records import CommandKind, NextAction, Place, Status, StepAt
from freezeproof_packs.pipeline.reference import director, rules
from freezeproof_packs.pipeline.reference.planning import Facts
from freezeproof_packs.pipeline.reference.policy import Gatekeeper
from freezeproof_packs.pipeline.reference.rules import Heads, Slot
from freezeproof_packs.pipeline.reference.runs import RunState
from freezeproof_packs.pipeline.reference.steps import MAKERS
from freezeproof_packs.pipeline.reference.store import ArtifactRow


def _places(slots: Iterable[Slot]) -> list[Place]:
    return [Place(type=each.type, chapter=each.chapter) for each in slots if each.type is not Type.NOTE]


def workspace(state: RunState) -> Workspace:
    heads, status, stopped = state.ledger.heads, state.status(), state.stopped_step()
    commands = [state.next_action().command, None if status is Status.CANCELLED else CommandKind.CANCEL]
    return Workspace(
        id=state.run.id,
        status=status,
        missing=_places(slot for slot in director.still_to_make(state.facts()) if slot not in heads),
        stale=_places(slot for slot, row in heads.items() if row.stale),
        protected=_places(slot for slot, row in heads.items() if row.protected),
        recoverable=stopped.id if stopped else None,
        possible=[task.at for task in state.plan().tasks],
        commands=[each for each in commands if each],
    )


def findings(state: RunState, advice: Advice, edit: ArtifactRow | None) -> Findings:
    facts, usual = workspace(state), state.next_action()
    followed = can_be_followed(advice, facts, usual)
    gate_id = usual.gate_id if advice.command == usual.command else None
    advised = NextAction(command=advice.command, gate_id=gate_id, **dict(advice.step or {}))
    return Findings(
        workspace=facts,
        explanation=advice.explanation,
        recommended=advised if followed else usual,
        overruled=not followed,
        impact=impact(state, advice, edit) if edit else None,
    )


def can_be_followed(advice: Advice, facts: Workspace, usual: NextAction) -> bool:
    return advice.command in (usual.command, *facts.commands) and advice.step in (None, *facts.possible)


def impact(state: RunState, advice: Advice, edit: ArtifactRow) -> Impact:
    facts, heads, edited = state.facts(), state.ledger.heads, Slot(edit.type, edit.chapter)
    lost = lost_payoffs(heads, advice.lost_payoffs)
    named = (Slot(each.type, each.chapter) for each in advice.affected)
    affected = {
        *made_stale(heads, edited),
        *(slot for slot in named if within_reach(heads, edited, slot)),
        *resting_on(lost.values(), state.ledger.book.chapters),
    }
    path = repair_path(facts, affected)
    requires_approval = advice.requires_approval or meets_a_gate(facts, edit, path)
    return Impact(
        extent=advice.extent,
        affected=_places(sorted(affected)),
        lost_payoffs=list(lost),
        repair_path=[StepAt(step=MAKERS[slot.type].kind, chapter=slot.chapter) for slot in path],
        requires_approval=requires_approval,
        safe_to_continue=advice.safe_to_continue and not requires_approval and not lost,
    )


def made_stale(heads: Heads, edited: Slot) -> set[Slot]:
    return {slot for slot in rules.dependents(heads, edited) if heads[slot].stale}


def within_reach(heads: Heads, edited: Slot, named: Slot) -> bool:
    """An edit within a chapter never reaches the book's plan, or an earlier chapter."""
    return named in heads and named != edited and named.chapter >= edited.chapter


def lost_payoffs(heads: Heads, numbers: list[int]) -> dict[int, Payoff]:
    row = heads.get(Slot(Type.PAYOFFS))
    payoffs = Payoffs.read(row.text).payoffs if row else []
    return {number: each for number, each in enumerate(payoffs, 1) if number in numbers}


def resting_on(lost: Iterable[Payoff], chapters: int) -> set[Slot]:
    fulfilling = {each.paid_in for each in lost}
    sheets = {Slot(Type.TASK_SHEET, each) for each in fulfilling if each <= chapters}
    return {Slot(Type.PAYOFFS), *sheets} if fulfilling else set()


def repair_path(facts: Facts, affected: set[Slot]) -> list[Slot]:
    return [slot for slot in director.still_to_make(facts) if slot in affected and slot in facts.heads]


def meets_a_gate(facts: Facts, edit: ArtifactRow, path: list[Slot]) -> bool:
    return any(facts.heads[slot].protected for slot in path) or bool(Gatekeeper(facts).recompute(edit.id))
