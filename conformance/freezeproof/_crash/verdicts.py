"""What each promise makes of one run, as evidence."""

from collections.abc import Iterator, Sequence
from typing import Any

from freezeproof._crash.endings import Breach, wanted_by
from freezeproof._crash.file import FINISHES, SAME_EFFECTS, ProgramFile
from freezeproof._crash.planning import Plan
from freezeproof._crash.playing import Played
from freezeproof._crash.surroundings import PROGRAM
from freezeproof._evidence.runs import Clause, Run, RunHistory, Task, Verdict, Violation
from freezeproof._text import fit_to_keep, redact
from freezeproof_faults.history import Event

_EVENTS_AT_EACH_END = 200


def clause_of(file: ProgramFile, name: str) -> str:
    if name == FINISHES:
        return "The program finishes"
    if name == SAME_EFFECTS:
        if _judges_rows(file):
            return "Each table holds what it does in a normal run"
        return "Each service applied what it did in a normal run"
    promise = next(each for each in file.promises if each.name == name)
    if promise.command:
        return f"`{' '.join(promise.command)}` exits with 0"
    subject = f"The number of calls that {promise.effects} applied" if promise.effects else f"`{promise.sql}`"
    return f"{' '.join(subject.split())} is {wanted_by(promise)}"


def _judges_rows(file: ProgramFile) -> bool:
    """A retry may rightly leave a trace in a table, so rows decide only where there is nothing else to go by."""
    return not file.promises and file.uses("postgres") and all(each.kind for each in file.services.values())


def breaches_of(plan: Plan, played: Played) -> dict[str, Breach]:
    if not (plan.usual and played.point.aims):
        return played.breaches
    compare = plan.usual.compare_sizes if _judges_rows(plan.wish.program.file) else plan.usual.compare_calls
    different = compare(played.effects)
    return {SAME_EFFECTS: different, **played.breaches} if different else played.breaches


def obstacle_of(plan: Plan, played: Played) -> str | None:
    if not played.point.aims:
        return plan.obstacle
    if not played.blocked and played.unreached == played.point.aims[0]:
        return f"`{played.unreached.step_name}` was recorded, but did not come again"
    return played.blocked


def doubt_of(plan: Plan, played: Played) -> str | None:
    """Another value in a table may be harm, or a trace that a retry rightly leaves."""
    if plan.usual and played.point.aims and _judges_rows(plan.wish.program.file):
        different = not plan.usual.compare_sizes(played.effects) and plan.usual.compare_values(played.effects)
        return f"{different}. Write a promise, to say what must hold" if different else None
    return None


def histories_of(plan: Plan, played: Played, further: Sequence[object]) -> list[RunHistory]:
    """One for each promise. `further` are the points that must be tried because of this run."""
    file, is_unharmed = plan.wish.program.file, not played.point.aims
    breaches, obstacle, histories = breaches_of(plan, played), obstacle_of(plan, played), []
    if is_unharmed and FINISHES in breaches:  # What it had not done by then is no broken promise.
        breaches = {FINISHES: breaches[FINISHES]}
    for name in plan.promises:
        clause, breach = clause_of(file, name), breaches.get(name)
        ending: dict[str, Any] = {"verdict": Verdict.PASS, "clauses": [Clause(text=clause)]}
        if breach and not played.blocked and (is_unharmed or not obstacle):
            where = played.point if played.point.aims else "in a normal run"
            ending = {
                "verdict": Verdict.FAIL,
                "outcome": breach.outcome,
                "reason": f"{where}: {breach.outcome} ({breach.seen})",
                "violation": Violation(clause=clause, expected=breach.expected, seen=breach.seen),
            }
        elif reason := obstacle or (name == SAME_EFFECTS and doubt_of(plan, played)):
            ending = {"verdict": Verdict.BLOCKED, "reason": reason}
        run = Run(
            task=Task(check=f"{plan.row_id(name)}:at_each_crash_point", point=name_of(played.point, played) or None),
            faults=list(dict.fromkeys(played.faults)),
            found=[name_of(each, played) for each in plan.points] if is_unharmed else None,
            chosen=[name_of(each, played) for each in further],
            unseen_commits=played.unseen_commits,
            notes=list(_remarks(plan, played)) if name == plan.promises[0] else [],
            seconds=played.seconds,
            **ending,
        )
        histories.append(_history(run, played))
    return histories


def name_of(point: object, played: Played) -> str:
    """As the evidence has it. A name is made of the program's own words, which may hold a secret."""
    return redact(str(point), played.secrets)


def _remarks(plan: Plan, played: Played) -> Iterator[str]:
    if played.blocked or not (plan.usual and played.point.aims):
        return
    if played.unreached and played.unreached != played.point.aims[0]:
        yield f"{played.point}: the recovery went another way this time, so there was no second kill."
    file = plan.wish.program.file
    if file.promises or _judges_rows(file):
        return
    if rows := plan.usual.compare_sizes(played.effects):
        yield f"{played.point}: {rows.seen}, where in a normal run {rows.expected}. No promise judges that."
    elif values := plan.usual.compare_values(played.effects):
        yield f"{played.point}: {values}. No promise judges that."


def _history(run: Run, played: Played) -> RunHistory:
    events, last = played.events, len(played.events) - _EVENTS_AT_EACH_END
    kept = [e for place, e in enumerate(events) if not _EVENTS_AT_EACH_END <= place < last or e.kind == "fault"]
    omitted, now = len(events) - len(kept), played.seconds * 1000
    if played.output:
        data = {"output": played.output}
        kept.append(Event(at_ms=now, kind="note", party=PROGRAM, summary="the end of its output", data=data))
    if run.violation:
        data = {"expected": run.violation.expected, "seen": run.violation.seen}
        kept.append(
            Event(at_ms=now, kind="clause", party="check", summary=f"violated: {run.violation.clause}", data=data)
        )
    history = RunHistory(run=run, events=kept, omitted_events=omitted)
    document = fit_to_keep(history.model_dump(mode="json", exclude={"format"}), played.secrets)
    document["run"]["task"] = run.task
    return RunHistory.model_validate(document)
