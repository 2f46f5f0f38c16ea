"""Runs one task, and turns however it ends into a result."""

import time
import traceback
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from freezeproof._backend.deployment import BACKEND, Deployment
from freezeproof._backend.node import ProcessSpec
from freezeproof._checks.check import Check
from freezeproof._checks.outcomes import Unsupported, Violated
from freezeproof._checks.record import Pause
from freezeproof._checks.subject import Subject
from freezeproof._checks.trial import Trial
from freezeproof._engine.catalogue import installed_packs
from freezeproof._engine.versions import asking_for, packs_at
from freezeproof._evidence.runs import Grade, Run, RunHistory, Task, Verdict
from freezeproof._text import fit_to_keep, redact
from freezeproof_contracts.config import Config
from freezeproof_contracts.control import Description
from freezeproof_faults._shortages import shortage
from freezeproof_faults._workspace import Workspace
from freezeproof_faults.errors import Blocked, Unresponsive
from freezeproof_faults.history import Event, History

_WHOLE_HISTORY_EVENTS = 600
_NEAR = 25
_FAULTS_IN_BRIEF = 6


@dataclass(frozen=True)
class Order:
    """A task, with all that a job needs to run it."""

    task: Task
    subject: Subject
    packs: tuple[str, ...]
    grade: Grade
    seed: int
    steps: list[Any] | None = None
    shrinks: bool = True
    enough: frozenset[str] = frozenset()
    only_operation: str | None = None
    pause: Pause | None = None


def execute(workspace: Workspace, order: Order) -> RunHistory:
    subject = order.subject
    packs = packs_at(order.packs, subject.versions)
    own, check = next((pack, each) for pack in packs for each in pack.checks if each.name == order.task.check)
    if not (own.by_default or subject.core_is_fixed):
        packs = packs_at(order.packs, {**subject.versions, packs[0].name: own.core_version})
    trial = Trial(order.task, check, subject, packs, workspace, order.grade, order.seed)
    trial.steps, trial.shrinks, trial.enough = order.steps, order.shrinks, order.enough
    trial.only_operation, trial.pause = order.only_operation, order.pause
    start = time.monotonic()
    ending = _ending(check, trial)
    if trial.violations:
        first, went_on = trial.violations[0], ending["verdict"] is Verdict.PASS and not trial.recording
        ending = {"verdict": Verdict.FAIL, "reason": str(first), "violation": first, "went_on": went_on}
    violated = {each.clause for each in trial.violations}
    events = [event for history in trial.histories for event in history.events]
    run = Run(
        task=order.task,
        clauses=[each for each in trial.clauses if each.text not in violated],
        violations=trial.violations,
        not_applicable=trial.not_applicable,
        faults=list(dict.fromkeys(fault for history in trial.histories for fault in history.faults)),
        window=trial.window,
        readings=trial.readings,
        swept=trial.swept,
        tried=list(trial.tried),
        left_out=trial.left_out,
        failures=trial.failures,
        unseen_commits=sorted(trial.unseen_commits),
        notes=trial.notes,
        transitions=sorted(trial.states.transitions),
        steps=trial.steps,
        seconds=round(time.monotonic() - start, 2),
        **ending,
    )
    kept = _brief(events) if run.verdict is Verdict.PASS and len(events) > _WHOLE_HISTORY_EVENTS else events
    history = RunHistory(run=run, events=kept, omitted_events=len(events) - len(kept))
    document = fit_to_keep(history.model_dump(mode="json", exclude={"format"}), workspace.secrets)
    document["run"]["task"] = order.task
    return RunHistory.model_validate(document)


def _ending(check: Check, trial: Trial) -> dict[str, Any]:
    try:
        check.body(trial)
    except Violated as violated:
        if violated.violation not in trial.violations:
            trial.violations.append(violated.violation)
        return {"verdict": Verdict.FAIL}
    except Unsupported as unsupported:
        return {"verdict": Verdict.BLOCKED, "reason": str(unsupported), "lacks": unsupported.operation}
    except Blocked as blocked:
        return {"verdict": Verdict.BLOCKED, "reason": str(blocked), "unresponsive": isinstance(blocked, Unresponsive)}
    except Exception as error:
        if why := shortage(error):
            return {"verdict": Verdict.BLOCKED, "reason": why}
        frames = traceback.extract_tb(error.__traceback__)[-4:]
        where = ", ".join(f"{'/'.join(frame.filename.split('/')[-2:])}:{frame.lineno}" for frame in frames)
        return {"verdict": Verdict.BLOCKED, "reason": f"the check itself broke: {error!r} at {where}"}
    return {"verdict": Verdict.PASS, **(asdict(trial.recording) if trial.recording else {})}


def _brief(events: Sequence[Event]) -> list[Event]:
    """Every fault, the steps around the first few, and the end."""
    faults = [index for index, event in enumerate(events) if event.kind == "fault"]
    centres = [*faults[:_FAULTS_IN_BRIEF], len(events)]
    kept = {*faults, *(index for centre in centres for index in range(centre - _NEAR, centre + _NEAR))}
    return [event for index, event in enumerate(events) if index in kept]


def probe(workspace: Workspace, spec: ProcessSpec, packs: tuple[str, ...]) -> Description | str:
    """Start the backend once, and return what it says it is, or why it did not."""
    services = [service for name in packs for service in installed_packs()[name].services]
    config = Config(instance_id=BACKEND, identity_key=workspace.identity_key, testing=True, workers_run=False)
    config = config.model_copy(update=asking_for(spec.asks))
    deployment = Deployment(workspace, services, config, History())
    try:
        try:
            deployment.open({BACKEND: spec})
        finally:
            workspace.require_sound()
        said = deployment.nodes[BACKEND].description
        shown = said.model_dump(include={"build", "contract_version", "modules", "module_versions"})
        return said.model_copy(update=fit_to_keep(shown, workspace.secrets))
    except Blocked as blocked:
        return redact(str(blocked), workspace.secrets)
    finally:
        deployment.close()
