"""The join policies. None does any I/O."""

from collections.abc import Collection, Mapping, Sequence

from freezeproof_contracts.runtime.policies import JoinKind
from freezeproof_contracts.runtime.records import FailureClass, StepState
from freezeproof_contracts.runtime.steps import StepDefinition
from freezeproof_reference.owners.runtime import rules

_TOLERABLE = (FailureClass.ATTEMPTS_EXHAUSTED, FailureClass.REFUSED, FailureClass.INSUFFICIENT_EVIDENCE)
_WAIT_FOR_ALL = (JoinKind.ALL_TERMINAL, JoinKind.BEST_EFFORT)


def least(definition: StepDefinition) -> int:
    count = len(definition.dependencies)
    return definition.join_policy.least(count) if definition.join_policy else count


def is_met(definition: StepDefinition, states: Mapping[str, StepState]) -> bool:
    if definition.join_policy is None:
        return rules.has_joined(definition, states)
    found = [states[name] for name in definition.dependencies]
    if definition.join_policy.kind in _WAIT_FOR_ALL and not {StepState.ACCEPTED, StepState.FAILED}.issuperset(found):
        return False
    return found.count(StepState.ACCEPTED) >= least(definition)


def goes_on_without(
    plan: Sequence[StepDefinition], states: Mapping[str, StepState], name: str, failure: FailureClass
) -> bool:
    """Whether the run outlives the failure of this step, which `states` already shows."""
    joins = [each for each in plan if name in each.dependencies]
    if failure not in _TOLERABLE or not joins or name == plan[-1].name:
        return False
    return all(least(join) <= sum(states[each] is not StepState.FAILED for each in join.dependencies) for join in joins)


def without(definition: StepDefinition, absent: Collection[str]) -> StepDefinition:
    depends_on = [name for name in definition.depends_on if name not in absent]
    inputs = {name: selector for name, selector in definition.inputs.items() if selector.step not in absent}
    return definition.model_copy(update={"depends_on": depends_on, "inputs": inputs})
