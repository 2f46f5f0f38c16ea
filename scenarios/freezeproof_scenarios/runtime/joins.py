"""The join policies, against a table of how their branches end."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.runtime.operations import INVALID_PLAN
from freezeproof_contracts.runtime.policies import JoinKind, JoinPolicy
from freezeproof_contracts.runtime.records import (
    FailureClass,
    RunState,
    StepState,
)
from freezeproof_contracts.runtime.steps import (
    Selector,
)
from freezeproof_contracts.security.records import Action
from freezeproof_scenarios.domain import given as facts
from freezeproof_scenarios.effects.given import tool
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.given import (
    checked_step,
    delegated_step,
    interrupt_step,
    tool_step,
)
from freezeproof_scenarios.security import given as policies

_STOPS = None
_ANY = JoinPolicy(kind=JoinKind.ANY_SUCCESS)
_TWO = JoinPolicy(kind=JoinKind.QUORUM, quorum=2)
#: A policy; its branches in the order in which they end, a capital for success; and after how many the join goes out.
_TABLE = [
    (JoinPolicy(kind=JoinKind.ALL_SUCCESS), "AB", 2),
    (JoinPolicy(kind=JoinKind.ALL_SUCCESS), "Ab", _STOPS),
    (JoinPolicy(kind=JoinKind.ALL_TERMINAL), "ab", 2),
    (JoinPolicy(kind=JoinKind.BEST_EFFORT), "Ab", 2),
    (JoinPolicy(kind=JoinKind.BEST_EFFORT), "ab", _STOPS),
    (_ANY, "aBC", 2),
    (_TWO, "ABc", 2),
    (_TWO, "Abc", _STOPS),
]


def _inputs(branches: str) -> dict[str, Selector]:
    return {name: Selector(step=name, field="text") for name in branches}


@check("runtime.join-policies")
def a_join_goes_out_when_its_policy_is_met(s: Stage) -> None:
    matter_id = facts.matter(s)
    for policy, branches, needs in _TABLE:
        join = interrupt_step("join", inputs=_inputs(branches), join_policy=policy)
        run = given.worked(s, given.started(s, *map(checked_step, branches), join, matter_id=matter_id))
        out, case = [], f"{policy.kind} over {branches}"
        for name in branches:
            given.answered(s, run, name, name if name.isupper() else "")
            out.append(given.step(s, run, "join").dispatch is not None)

        run = given.settled(s, run)
        if needs is _STOPS:
            seen = {"join went out": any(out), "run": run.state}
            stopped = {"join went out": False, "run": RunState.FAILED}
            s.clause("unmet-stops").expect(f"{case} can never be met, and stops the run", seen, equals=stopped)
            continue
        s.clause("outlives-a-branch").expect(f"{case} lets the run go on", run.stop_reason, equals=None)
        wanted = [ended >= needs for ended in range(1, len(branches) + 1)]
        s.clause("when-met").expect(f"{case} goes out after {needs} have ended", out, equals=wanted)
        had, joined = [name for name in branches[:needs] if name.isupper()], given.step(s, run, "join")
        s.clause("fixed-inputs").expect(
            f"{case} is given what was accepted by then, and names the rest",
            {"inputs": joined.inputs, "left out": set(joined.left_out or [])},
            equals={"inputs": {name: name for name in had}, "left out": set(branches) - set(had)},
        )


@check("runtime.join-policies")
def a_policy_excuses_neither_a_late_input_nor_a_denial(s: Stage) -> None:
    join = checked_step("join", 2, inputs=_inputs("AB"), join_policy=_ANY)
    run = given.worked(s, given.started(s, checked_step("A"), checked_step("B"), join))
    for name, text in (("A", "A"), ("B", "B"), ("join", "")):
        given.answered(s, run, name, text)
    s.settle("runtime", until=lambda: given.states(s, run, "join").get(2) is StepState.RUNNING)
    inputs = [each.inputs for each in given.steps(s, run, "join")]
    s.clause("fixed-inputs").expect("a retry of the join has the same inputs", inputs, equals=[{"A": "A"}] * 2)

    policies.deny(s, Action.CALL_TOOL)
    plan = (
        tool_step("a", tool(s)),
        delegated_step("b"),
        interrupt_step("join", depends_on=["a", "b"], join_policy=_ANY),
    )
    denied = given.worked(s, given.started(s, *plan))
    s.clause("unmet-stops").expect(
        "a forbidden branch stops the run", denied.stop_reason, equals=FailureClass.FORBIDDEN
    )
    too_many = join.model_copy(update={"join_policy": _TWO.model_copy(update={"quorum": 3})})
    starting = given.starting(s, run.matter_id, [checked_step("A"), checked_step("B"), too_many])
    s.clause("unmet-stops").refused("a quorum that could never be met is no plan", starting, INVALID_PLAN)
