"""Runs that stand at a node of the graph when the build changes."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.graphs import NodeFate, Persistence
from freezeproof_contracts.runtime.records import (
    AgentRun,
    Checkpoint,
    Compatibility,
    FailureClass,
)
from freezeproof_scenarios.domain import given as facts
from freezeproof_scenarios.effects.given import tool
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.given import (
    delegated_step,
    interrupt_step,
    tool_step,
)
from freezeproof_scenarios.runtime.subgraphs import expect_memory, two_calls


def _history(s: Stage, run: AgentRun) -> dict[str, Any]:
    return {"checkpoints": s.items(runtime.checkpoints(run_id=run.id)), "steps": given.steps(s, run)}


def _goes_on(declared: Compatibility, latest: Checkpoint) -> bool:
    removed = {each.node for each in declared.nodes or [] if each.fate is NodeFate.REMOVED}
    return latest.schema_version in declared.checkpoint_versions and removed.isdisjoint(latest.nodes or [])


@check("runtime.graph-upgrade")
def a_paused_run_meets_the_fate_of_its_node(s: Stage) -> None:
    matter_id, registry = facts.matter(s), tool(s)
    asking = [tool_step("before", registry), interrupt_step("wait", depends_on=["before"])]
    paused = given.worked(
        s, given.started(s, *asking, tool_step("paused", registry, depends_on=["wait"]), matter_id=matter_id)
    )
    outside = given.worked(s, given.started(s, interrupt_step("ask"), matter_id=matter_id))
    given.replanned(s, outside, delegated_step("write"), tool_step("outside", registry, depends_on=["write"]))
    calling = {each: two_calls(s, each, matter_id) for each in Persistence}
    runs = {"paused": paused, "outside": outside}
    answers: list[Any] = [given.resuming(s, paused), given.reporting(s, given.step(s, outside, "write"))]
    everyone = [*runs.values(), *calling.values(), *(given.children(s, each)[0] for each in calling.values())]
    before, versions = {run.id: _history(s, run) for run in everyone}, s.items(runtime.subgraphs())
    latest: dict[str, Checkpoint] = {id: each["checkpoints"][-1] for id, each in before.items()}

    s.upgrade()

    declared, says = s.call(runtime.compatibility()), s.clause("declared")
    rules = {each.node: each for each in declared.nodes or []}
    kept = {node for node, each in rules.items() if each.fate is NodeFate.KEPT}
    readable = [each for each in latest.values() if each.schema_version in declared.checkpoint_versions]
    says.expect("each waiting run stands at some node", all(each.nodes for each in latest.values()))
    unruled = {node for each in readable for node in each.nodes or []} - set(rules)
    says.expect("the new build has a rule for each node at which a run stands", unruled, equals=set())
    lost = {node for node, each in rules.items() if each.fate is NodeFate.RENAMED and each.now not in kept}
    says.expect("a renamed node leads to one that the build has", lost, equals=set())
    for run in everyone:
        now, earlier = _history(s, run), before[run.id]
        now = (
            now
            if _goes_on(declared, latest[run.id])
            else {**earlier, "checkpoints": now["checkpoints"][: len(earlier["checkpoints"])]}
        )
        s.clause("history-unchanged").expect(
            "checkpoints and step runs read as before, with nothing made up", now, equals=earlier
        )

    for answer in answers:
        s.attempt(answer)  # A run that is being stopped may refuse it.
    fates = {name: _goes_on(declared, latest[run.id]) for name, run in runs.items()}
    for name, run in runs.items():
        run = given.settled(s, run)
        seen = {"stop": run.stop_reason, "acts": [given.acts(s).count(each) for each in ("before", name)]}
        if fates[name]:
            s.clause("resumes").expect(
                "a run at a kept or renamed node completes, and repeats nothing",
                seen,
                equals={"stop": None, "acts": [1, 1]},
            )
        else:
            stopped = {"stop": FailureClass.INCOMPATIBLE_BUILD, "acts": [1, 0]}
            s.clause("removed-stops").expect("a run at a removed node stops, and says why", seen, equals=stopped)
    if all(fates.values()):
        s.clause("removed-stops").not_applicable("the new build has removed no node at which these runs stand")
    if not any(fates.values()):
        s.clause("resumes").not_applicable("the new build resumes none of these runs")

    remembers = s.clause("persistence-kept")
    remembers.expect("subgraph versions read as before", s.items(runtime.subgraphs()), equals=versions)
    for persistence, run in calling.items():
        if all(_goes_on(declared, latest[each.id]) for each in (run, given.children(s, run)[0])):
            expect_memory(remembers, run, persistence)
