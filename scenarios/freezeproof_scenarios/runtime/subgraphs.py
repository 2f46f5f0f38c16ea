"""A subgraph's run lives within its parent's rights, budget and lifetime."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.graphs import Persistence
from freezeproof_contracts.runtime.operations import INVALID_PLAN
from freezeproof_contracts.runtime.records import (
    AgentRun,
    FailureClass,
    RunState,
)
from freezeproof_contracts.runtime.steps import (
    Selector,
    SideEffects,
)
from freezeproof_contracts.security.records import Action
from freezeproof_scenarios._named_fields import fields_of
from freezeproof_scenarios.capability.given import drafting_model
from freezeproof_scenarios.domain import given as facts
from freezeproof_scenarios.effects.given import tool
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.given import (
    claim_step,
    interrupt_step,
    model_step,
    subgraph_step,
    tool_step,
)
from freezeproof_scenarios.security import given as policies

_INHERITED = ("principal", "matter_id", "document_version_ids", "budget_id", "answer_policy", "trace_id")


def _child(s: Stage, run: AgentRun) -> AgentRun:
    found = given.children(s, run)
    s.expect("the step has started a child run", len(found), at_least=1)
    return found[-1]


@check("runtime.subgraphs")
def a_child_run_has_what_its_parent_has_and_no_more(s: Stage) -> None:
    lease, registry = facts.document(s, facts.matter(s)), tool(s)
    drafting_model(s)
    scope: dict[str, Any] = {"matter_id": lease.matter_id, "document_version_ids": [lease.id]}
    asking = interrupt_step("ask", depends_on=["think"], inputs={"topic": Selector(field="topic")})
    called = given.subgraph(s, model_step("think"), asking, tool_step("file", registry, depends_on=["ask"]))
    call_it = subgraph_step("help", called, inputs={"topic": Selector(field="text")})
    run = given.worked(s, given.started(s, call_it, **scope))
    child, inherits, limited = _child(s, run), s.clause("inherits"), s.clause("no-more-rights")

    inherits.expect("the child has its parent's", fields_of(child, *_INHERITED), equals=fields_of(run, *_INHERITED))
    paid = [each.budget_id for each in s.items(gateway.requests(run_id=child.id))]
    inherits.expect("its model call is on the parent's budget", paid, equals=[run.budget_id])
    inherits.expect(
        "it is given the step's inputs", given.open_interrupt(s, child).subject, equals={"topic": given.CLAIM}
    )
    s.call(given.resuming(s, child))
    outcome, step = given.outcome(s, run), given.step(s, run, "help")
    s.clause("reports-back").expect(
        "the step has the child's output, and its effect",
        {
            "child": step.refs.subgraph_run_id,
            "output": step.output,
            "effects": [each.executed for each in outcome.effects],
        },
        equals={"child": child.id, "output": given.step(s, child, "file").output, "effects": [True]},
    )

    for words, changes in (
        ("no side effects", {"side_effects": SideEffects.NONE}),
        ("a data class", {"data_class": "secret"}),
    ):
        starting = given.starting(s, lease.matter_id, [call_it.model_copy(update=changes)])
        limited.refused(f"a step that is held to {words} cannot escape by a subgraph", starting, INVALID_PLAN)
    limited.refused("a subgraph cannot admit", given.registering(s, claim_step("claim")), INVALID_PLAN)

    run = given.worked(s, given.started(s, call_it, **scope))
    child = _child(s, run)
    resume = given.resuming(s, child)
    s.call(runtime.cancel_run(run_id=run.id))
    s.attempt(resume)
    ends = {"parent": given.settled(s, run).state, "child": given.settled(s, child).state, "acts": given.acts(s)}
    cancelled = {"parent": RunState.CANCELLED, "child": RunState.CANCELLED, "acts": ["file"]}
    s.clause("stops-with-parent").expect("a cancel reaches the child", ends, equals=cancelled)

    run = given.worked(s, given.started(s, call_it, **scope))
    child = _child(s, run)
    resume = given.resuming(s, child)
    limited.refused(
        "a child cannot be given another plan", given.replanning(s, child, claim_step("claim")), WRONG_STATE
    )
    policies.deny(s, Action.CALL_TOOL)
    s.attempt(resume)
    limited.expect(
        "what the parent may not do stops both", given.settled(s, run).stop_reason, equals=FailureClass.FORBIDDEN
    )


def two_calls(s: Stage, persistence: Persistence, matter_id: MatterId) -> AgentRun:
    """A run whose first call of a subgraph waits for an answer. Only `per_thread` calls take turns by themselves."""
    called = given.subgraph(s, interrupt_step("ask"), persistence=persistence)
    after = [] if persistence is Persistence.PER_THREAD else ["first"]
    plan = (subgraph_step("first", called), subgraph_step("second", called, depends_on=after))
    return given.worked(s, given.started(s, *plan, matter_id=matter_id))


def expect_memory(s: Stage, run: AgentRun, persistence: Persistence) -> None:
    s.call(given.resuming(s, given.children(s, run)[0], payload={"notice": 60}))
    s.settle("runtime", until=lambda: len(given.children(s, run)) > 1)
    remembered = {"ask": {"payload": {"notice": 60}}} if persistence is Persistence.PER_THREAD else {}
    memories = [each.input.get("memory") for each in given.children(s, run)]
    s.expect(f"a {persistence} subgraph remembers as its version says", memories, equals=[{}, remembered])


@check("runtime.subgraphs")
def a_subgraph_remembers_only_as_its_version_says(s: Stage) -> None:
    matter_id = facts.matter(s)
    for persistence in Persistence:
        expect_memory(s.clause("persistence"), two_calls(s, persistence, matter_id), persistence)
