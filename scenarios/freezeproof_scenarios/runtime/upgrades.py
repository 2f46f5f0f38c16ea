"""Runs that are paused or in flight when the build changes."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.operations import Call
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.graphs import NodeFate
from freezeproof_contracts.runtime.records import AgentRun, Compatibility, FailureClass, RunState
from freezeproof_scenarios.domain.given import facts, matter
from freezeproof_scenarios.effects.given import INQUIRY, SEND, tool
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.given import claim_step, delegated_step, interrupt_step, tool_step

_Records = dict[str, Any]


def _records(s: Stage, run: AgentRun) -> _Records:
    lists = (runtime.plans, runtime.steps, runtime.interrupts, runtime.checkpoints)
    return {"run": given.reread(s, run), **{each.name: s.items(each(run_id=run.id)) for each in lists}}


def _resumes(earlier: _Records, declared: Compatibility) -> bool | None:
    """What the new build has declared of a run. None if that is open: it has no checkpoint, or one of each kind."""
    removed = {each.node for each in declared.nodes or [] if each.fate is NodeFate.REMOVED}
    if any(removed.intersection(latest.nodes or []) for latest in earlier["checkpoints"][-1:]):
        return False
    known = [each.schema_version in declared.checkpoint_versions for each in earlier["checkpoints"] or [earlier["run"]]]
    return True if all(known) else False if earlier["checkpoints"] and not any(known) else None


def _expect_same_ids(s: Stage, now: _Records, earlier: _Records) -> None:
    lost = {kind: {each.id for each in earlier[kind]} - {each.id for each in now[kind]} for kind in ("plans", "steps")}
    s.clause("ids-kept").expect("plans and steps keep their ids", lost, equals={"plans": set(), "steps": set()})


def _expect_the_declared_end(s: Stage, run: AgentRun, resumes: bool | None, owed: set[str]) -> None:
    run = given.settled(s, run)
    done = {*given.acts(s), *(each.logical_id for each in facts(s, run.matter_id)["versions"])}
    if resumes or (resumes is None and run.stop_reason is not FailureClass.INCOMPATIBLE_BUILD):
        s.clause("resumes").expect("a run that was not declared incompatible completes", run.state, equals="completed")
        s.clause("resumes").expect("every step of it is really done", owed - done, equals=set())
    else:
        seen = {"state": run.state, "stop_reason": run.stop_reason, "done since": owed & done}
        stopped = {"state": RunState.FAILED, "stop_reason": FailureClass.INCOMPATIBLE_BUILD, "done since": set()}
        s.clause("typed-reason").expect("a run declared incompatible stops, and says so", seen, equals=stopped)


@check("runtime.upgrade", cases={"its own work": False, "with a worker outside": True})
def runs_outlive_their_build(s: Stage, delegates: bool) -> None:
    matter_id, registry = matter(s), tool(s)
    plan = [claim_step("claim"), interrupt_step("wait", depends_on=["claim"]), claim_step("more", depends_on=["wait"])]
    start = given.starting(s, matter_id, plan)
    paused = given.worked(s, s.call(start))
    asking = given.worked(s, given.started(s, interrupt_step("last")))
    runs = [(paused, {"more"}), (asking, set())]
    answers: list[Call[Any]] = [given.resuming(s, paused), given.resuming(s, asking)]
    if delegates:
        outside = given.worked(s, given.started(s, delegated_step("write")))
        runs.append((outside, set()))
        answers.append(given.reporting(s, given.step(s, outside, "write")))
    in_flight = given.started(s, tool_step("file", registry), tool_step("after", registry, depends_on=["file"]))
    with s.cut(SEND.after, times=1), s.answer(INQUIRY, 503):
        s.require("an effect is unknown", given.worked(s, in_flight).state is RunState.WAITING_FOR_RECONCILIATION)
    runs += [(in_flight, {"after"}), (given.started(s, tool_step("fresh", registry)), {"fresh"})]
    before = {run.id: _records(s, run) for run, _ in runs}
    others = {**facts(s, matter_id), "actions": s.items(effects.actions())}

    s.upgrade()

    declared = s.call(runtime.compatibility())
    resumes = {id: _resumes(earlier, declared) for id, earlier in before.items()}
    if all(each is not False for each in resumes.values()):
        s.clause("typed-reason").not_applicable("the new build declares none of these runs incompatible")
    if not any(resumes.values()):
        s.clause("resumes").not_applicable("the new build declares all of these runs incompatible")
    untouched = s.clause("other-facts-untouched")
    found = {**facts(s, matter_id), "actions": s.items(effects.actions())}
    untouched.expect("other owners' facts are untouched", found, equals=others)
    upgraded = {run.id: _records(s, run) for run, _ in runs}
    for answer in answers:
        s.attempt(answer)  # A run that is being stopped may refuse it.
    for run, owed in runs:
        _expect_same_ids(s, upgraded[run.id], before[run.id])
        _expect_the_declared_end(s, run, resumes[run.id], owed)
        _expect_same_ids(s, _records(s, run), before[run.id])

    standing = facts(s, matter_id)
    for kind in ("receipts", "versions"):
        untouched.expect(f"earlier {kind} stand", standing[kind][: len(others[kind])], equals=others[kind])
    admitted = [each.logical_id for each in standing["versions"]]
    untouched.expect("no admission is repeated", admitted, one_of=[["claim"], ["claim", "more"]])
    untouched.expect("nor any effect", sorted(given.acts(s)), equals=sorted(set(given.acts(s))))
    for id in filter(resumes.get, before):
        s.expect("a run, its plans and its steps read as before", upgraded[id], equals=before[id])
    s.expect("an old key still replays", s.call(start).id, equals=paused.id)
