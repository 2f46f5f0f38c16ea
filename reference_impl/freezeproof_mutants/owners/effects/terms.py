"""Mistakes with what security's policy adds to a tool's gates."""

from collections.abc import Sequence
from typing import Any

from freezeproof_contracts.effects.records import EffectClass
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.effects import gates, rules
from freezeproof_reference.owners.effects.store import ActionRow, AttemptRow


@mutant("effects.policy-tightens/class-raised", replaces=gates.decide, violates="nothing is sent")
def a_raised_class_is_not_read(original: Original, *arguments: Any) -> Any:
    """The class is taken from the tool, whatever the allow says."""
    return original(*arguments).model_copy(update={"least_effect_class": None})


@mutant("effects.policy-tightens/approval-demanded", replaces=gates.decide, violates="nothing is sent")
def a_demand_for_approval_is_not_read(original: Original, *arguments: Any) -> Any:
    """An allow is taken for a plain yes."""
    return original(*arguments).model_copy(update={"approval_required": None})


@mutant("effects.policy-tightens/never-lowered", replaces=gates.decide, violates="nothing is sent")
def the_policy_replaces_the_tools_terms(original: Original, ctx: Context, action: ActionRow, to: Any) -> Any:
    """Where the policy names a class, that class alone says whether an approval is needed."""
    allow = original(ctx, action, to)
    if allow.least_effect_class:
        action.needs_approval = allow.least_effect_class is EffectClass.HIGH_RISK
    return allow


@mutant("effects.policy-tightens/no-resend", replaces=rules.may_send, violates="nothing is resent")
def resending_goes_by_the_tool_alone(original: Original, action: ActionRow, attempts: Sequence[AttemptRow]) -> Any:
    """The tool's word that a repeat is harmless outlasts security's word that it is not."""
    raised, action.raised_class = action.raised_class, None
    allowed = original(action, attempts)
    action.raised_class = raised
    return allowed
