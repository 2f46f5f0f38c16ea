"""Runs checks against one mutant. A run that never reaches the mutated statement cannot differ, and is left out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel

from benchmarks.metering import cpu_seconds
from benchmarks.mutation import rivals
from benchmarks.mutation.sampling import Mechanical
from freezeproof._checks.check import Check
from freezeproof._checks.record import ANY_CLAUSE
from freezeproof._checks.subject import Builds
from freezeproof._engine.execution import Order, execute
from freezeproof._evidence.runs import Run, Verdict
from freezeproof._search.machine import model_of
from freezeproof_faults._workspace import Workspace
from freezeproof_faults.processes.launcher import Program

_ROOT = Path(__file__).parents[2]
_MOST_HANGS = 2
_RUNS_AFTER_AN_ERROR = 3
BY_ERROR = "only an error: "
"""Begins a finding in which a valid call was refused or its reply was broken, and no assertion was violated."""
GAVE_UP = "gave up: "
"""Goes before the name of a method that had runs left when its time was up."""


class Baseline(BaseModel):
    """One run against the unchanged reference."""

    run: Run
    seconds: float
    reached: set[str]


@dataclass(frozen=True)
class Candidate:
    check: Check
    order: Order
    baseline: Baseline


def is_machine(check: Check) -> bool:
    return model_of(check) is not None


def against(order: Order, app: str, env: Mapping[str, str]) -> Order:
    factories = ("create_app", "create_rehearsal", "create_rollback")
    builds = Builds(*(Program(f"benchmarks.mutation.{app}:{name}", _ROOT) for name in factories))
    subject = replace(order.subject, spec=replace(order.subject.spec, program=builds.old, env=env), upgrade=builds)
    return replace(order, subject=replace(subject, reply_seconds=15), shrinks=False, enough=frozenset([ANY_CLAUSE]))


def record(workspace: Workspace, order: Order) -> Baseline:
    reached = workspace.warden.folder("reached") / "statements"
    reached.touch()
    start = cpu_seconds()
    run = execute(workspace, against(order, "traced_app", {"REACHED": str(reached)})).run
    return Baseline(run=run, seconds=cpu_seconds() - start, reached=set(reached.read_text().split()))


def within(seconds: float, candidates: Iterable[Candidate]) -> list[Candidate]:
    """Those that would have begun by then, whether or not they need to be run."""
    chosen, spent = [], 0.0
    for each in candidates:
        if spent < seconds:
            chosen.append(each)
        spent += each.baseline.seconds
    return chosen


def judge(
    workspace: Workspace, mutant: Mechanical, methods: Mapping[str, Sequence[Order]], known: set[str], patience: float
) -> dict[str, str]:
    """For each method that catches it, how. `known` holds what Schemathesis says of the unchanged reference."""
    env = {"MUTATED_FILE": mutant.file, "MUTATED_FUNCTION": mutant.function, "MUTATED_SOURCE": mutant.source}
    runs: dict[str, Run] = {}
    caught: dict[str, str] = {}
    for method, orders in methods.items():
        deadline, hangs, errors = cpu_seconds() + patience, 0, 0
        for order in orders:
            if hangs == _MOST_HANGS or errors > _RUNS_AFTER_AN_ERROR:
                break
            if cpu_seconds() > deadline:
                caught[GAVE_UP + method] = f"after {patience:g} CPU-seconds"
                break
            key = order.task.model_dump_json()
            run = runs[key] = runs.get(key) or execute(workspace, against(order, "mutated_app", env)).run
            hangs += run.unresponsive
            if finding := _finding(run, known):
                caught[method] = finding
                if not finding.startswith(BY_ERROR):
                    break
            errors += method in caught
    if blocked := next((run for run in runs.values() if run.verdict is Verdict.BLOCKED), None):
        caught["blocked"] = f"{blocked.task.check}: {blocked.reason}"[:300]
    return caught


def _finding(run: Run, known: set[str]) -> str | None:
    if run.task.check == rivals.schemathesis_alone.name:
        return next((note for note in run.notes if note not in known), None)
    if not (violation := min(run.violations, key=lambda each: bool(each.kind), default=None)):
        return None
    return f"{BY_ERROR if violation.kind else ''}{run.task.check.partition(':')[0]}: {violation.clause}"
