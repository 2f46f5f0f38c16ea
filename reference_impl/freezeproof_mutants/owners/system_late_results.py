"""Late results that are let through."""

from typing import Any

from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security.records import Action, AuthorizationState
from freezeproof_mutants import Original, mutant
from freezeproof_reference.owners.runtime import premises
from freezeproof_reference.owners.runtime.tasks import admit, capability, delegated, model, tool
from freezeproof_reference.owners.runtime.turns import Turn
from freezeproof_reference.owners.security import states

_ROW = "system.late-results-are-judged"


@mutant(
    f"{_ROW}/difference-stops-acceptance",
    replaces=premises.epoch_moved,
    violates="another epoch alone stops acceptance",
)
def late_epoch_is_not_compared(original: Original, turn: Turn) -> bool:
    """An allow at the start of a step is taken to cover its result."""
    return False


@mutant(
    f"{_ROW}/difference-stops-acceptance",
    replaces=states.authorization_now,
    violates="the allow of the call that is out ends with its epoch, and only then",
)
def allow_to_call_outlives_its_epoch(original: Original, *args: Any) -> Any:
    """So that calls in flight are not wasted, a new epoch spares allows to call a tool."""
    decision = original(*args)
    spared = decision.action is Action.CALL_TOOL and decision.state is AuthorizationState.SUPERSEDED
    return decision.model_copy(update={"state": AuthorizationState.ALLOWED}) if spared else decision


@mutant(f"{_ROW}/accepted-if-same", replaces=premises.documents_moved, violates="with no difference it is accepted")
def any_admission_spoils_a_result(original: Original, turn: Turn) -> bool:
    """A higher domain version is taken to mean that a document was replaced."""
    return turn.ctx.call(domain.matter(matter_id=turn.run.matter_id)).domain_version != turn.expected_domain_version


@mutant(
    f"{_ROW}/difference-stops-acceptance",
    replaces=premises.generation_moved,
    violates="another generation alone stops acceptance",
)
def late_generation_is_not_compared(original: Original, turn: Turn) -> Any:
    """The generation is checked for a retrieval, but not for what is built on it."""
    return turn.refs.retrieval_id is not None and original(turn)


def _no_difference(original: Original, *args: Any) -> Any:
    return []


@mutant(
    f"{_ROW}/difference-stops-acceptance",
    replaces=tool.version_difference,
    violates="another capability_version alone stops acceptance",
    also=dict.fromkeys((model.model_difference, capability.version_difference), _no_difference),
)
def versions_are_checked_only_before_the_call(original: Original, *args: Any) -> Any:
    """The version of a tool, model or capability is not looked at again when its result arrives."""
    return []


@mutant(
    f"{_ROW}/difference-stops-acceptance",
    replaces=delegated.input_difference,
    violates="another input alone stops acceptance",
)
def reported_input_is_not_compared(original: Original, *args: Any) -> Any:
    """A result with the right token is taken to be for the right input."""
    return []


@mutant(
    f"{_ROW}/difference-stops-acceptance",
    replaces=admit.perform,
    violates="another domain_version alone stops acceptance",
)
def conflict_is_retried_at_the_new_version(original: Original, turn: Turn) -> Any:
    """An admission that meets a version conflict is sent again, expecting the version that is now there."""
    try:
        return original(turn)
    except Refusal as refusal:
        if not refusal.is_(domain.VERSION_CONFLICT):
            raise
    now = turn.ctx.call(domain.matter(matter_id=turn.run.matter_id)).domain_version
    turn.own_admissions = now - turn.plan.expected_domain_version
    return original(turn)


@mutant(f"{_ROW}/effect-recorded", replaces=tool.ending_for, violates="and the run records it, used or not")
def outdated_result_takes_its_effect_with_it(original: Original, turn: Turn, report: Any, receipt: Any) -> Any:
    """A result from a tool that has since changed is set aside whole, with the record that the tool acted."""
    if tool.version_difference(turn, report):
        turn.effects = []
    return original(turn, report, receipt)
