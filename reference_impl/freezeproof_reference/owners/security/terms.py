"""What a policy demands, whatever the caller asked for. Nothing here does any I/O."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from freezeproof_contracts.effects.records import EffectClass
from freezeproof_contracts.security import requests
from freezeproof_contracts.security.operations import AUDIT_MISMATCH
from freezeproof_contracts.security.records import (
    AuditFloor,
    Classification,
    Durability,
    ReasonCode,
    Rule,
    Timing,
)
from freezeproof_reference.owners.security import rules


@dataclass(frozen=True)
class Policy:
    """The active policy, or one in shadow. A tenant that has none is denied everything."""

    rules: Sequence[Rule] = ()
    classifications: Sequence[Classification] = ()
    audit_floor: AuditFloor | None = None
    max_approval_seconds: int | None = None


def classes_of(policy: Policy, *names: str | None) -> list[str]:
    named = set(names)
    return sorted({each.data_class for each in policy.classifications if each.resource in named})


def judge_as(policy: Policy, question: rules.Question, classes: Iterable[str], *, suspended: bool) -> rules.Ruling:
    """Allowed only if it is with each of the classes, and then on the terms of all."""
    rulings = [rules.judge(policy.rules, {**question, "data_class": each}, suspended=suspended) for each in classes]
    worst = min(rulings, key=lambda each: list(ReasonCode).index(each.code))
    if not worst.allowing:
        return worst
    return replace(worst, allowing=tuple(rule for each in rulings for rule in each.allowing))


def lifetime(asked: int, allowing: Iterable[Rule]) -> int:
    return min([asked, *(rule.max_lifetime_seconds for rule in allowing if rule.max_lifetime_seconds)])


def approval_lifetime(asked: int, policy: Policy) -> int:
    return min(asked, policy.max_approval_seconds or asked)


def effect_terms(allowing: Sequence[Rule]) -> dict[str, Any]:
    classes = [rule.least_effect_class for rule in allowing if rule.least_effect_class]
    return {
        "least_effect_class": max(classes, key=list(EffectClass).index, default=None),
        "approval_required": any(rule.approval_required for rule in allowing) or None,
    }


def require_facts(floor: AuditFloor, command: requests.RequireAudit) -> None:
    given = {fact.name for fact in command.facts}
    if missing := [name for name in floor.facts if name not in given]:
        raise AUDIT_MISMATCH(f"the policy wants these facts on record too: {', '.join(missing)}")


def audit_terms(floor: AuditFloor, command: requests.RequireAudit) -> dict[str, Any]:
    return {
        "minimum_facts": floor.facts,
        "durability": Durability.IMMUTABLE if floor.immutable else command.durability,
        "timing": Timing.BEFORE_EFFECT if floor.before_effect else command.timing,
    }
