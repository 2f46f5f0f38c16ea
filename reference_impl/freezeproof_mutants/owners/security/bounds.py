"""Mistakes that let a caller ask for less than the policy demands."""

from dataclasses import replace
from typing import Any

from freezeproof_contracts.security import requests
from freezeproof_contracts.security.records import (
    AuditFloor,
    Rule,
    SecurityEpoch,
)
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Unit
from freezeproof_reference.owners.security import (
    egress,
    policies,
    rules,
    terms,
)


@mutant(
    "security.policy-bounds-caller/data-class",
    replaces=terms.judge_as,
    violates="a milder class does not get round the policy's",
)
def callers_class_is_believed(
    original: Original, policy: terms.Policy, question: rules.Question, classes: list[str], *, suspended: bool
) -> Any:
    """The policy's classes are recorded, and only the caller's is judged."""
    return original(policy, question, classes[:1], suspended=suspended)


@mutant(
    "security.policy-bounds-caller/data-class",
    replaces=egress.classes_sent,
    violates="data goes only where its class may",
)
def only_the_first_source_is_classified(
    original: Original, policy: terms.Policy, command: requests.DecideEgress
) -> Any:
    """A prompt is taken to have the class of the first document in it."""
    return original(policy, command.model_copy(update={"sources": (command.sources or [])[:1]}))


@mutant("security.policy-bounds-caller/lifetime", replaces=terms.lifetime, violates="an allow has the shorter lifetime")
def first_bound_on_a_lifetime_wins(original: Original, asked: int, allowing: list[Rule]) -> Any:
    """Only the first rule that bounds the lifetime is heeded."""
    return original(asked, [rule for rule in allowing if rule.max_lifetime_seconds][:1])


@mutant(
    "security.policy-bounds-caller/lifetime",
    replaces=terms.approval_lifetime,
    violates="a grant has the shorter lifetime",
)
def longest_grant_is_the_only_one(original: Original, asked: int, policy: terms.Policy) -> Any:
    """The policy's bound replaces what the approver chose, even when that is shorter."""
    return policy.max_approval_seconds or asked


@mutant(
    "security.policy-bounds-caller/effect-terms",
    replaces=terms.effect_terms,
    violates="an allow has the strictest terms of its rules",
)
def last_rule_sets_the_terms(original: Original, allowing: list[Rule]) -> Any:
    """Each matching rule overwrites the terms of the one before."""
    return original(allowing[-1:])


@mutant(
    "security.policy-bounds-audit/facts",
    replaces=terms.require_facts,
    violates="a requirement that lacks a fact is refused",
)
def one_required_fact_is_enough(original: Original, floor: AuditFloor, command: requests.RequireAudit) -> None:
    """A requirement passes if it has any of the facts that the policy names."""
    if not {fact.name for fact in command.facts} & set(floor.facts):
        original(floor, command)


@mutant(
    "security.policy-bounds-audit/durability", replaces=terms.audit_terms, violates="it is kept as the policy demands"
)
def floor_is_only_a_default_durability(original: Original, floor: AuditFloor, command: requests.RequireAudit) -> Any:
    """A durability that the caller names beats the policy's."""
    return {**original(floor, command), "durability": command.durability}


@mutant("security.policy-bounds-audit/timing", replaces=terms.audit_terms, violates="the effect must wait for it")
def floor_is_only_a_default_timing(original: Original, floor: AuditFloor, command: requests.RequireAudit) -> Any:
    """A timing that the caller names beats the policy's."""
    return {**original(floor, command), "timing": command.timing}


@mutant(
    "security.shadow-egress/differences-recorded",
    replaces=egress.record_differences,
    violates="its differences, and no agreement, are recorded",
)
def shadow_skips_data_that_may_go_nowhere(original: Original, db: Unit, decision: Any, *args: Any) -> None:
    """A decision that allows nothing ends early, so nothing shows where a policy in shadow would newly send data."""
    if decision.allowed:
        original(db, decision, *args)


@mutant("security.shadow-egress/enforces-nothing", replaces=policies.policy_of, violates="nor its audit floor")
def audit_floor_is_the_newest_proposed(original: Original, db: Unit, epoch: SecurityEpoch) -> Any:
    """The audit floor is kept as a setting of the tenant, which a proposal overwrites."""
    floors = [each.audit_floor for each in policies.in_shadow(db).values() if each.audit_floor]
    return replace(original(db, epoch), audit_floor=floors[-1]) if floors else original(db, epoch)


@mutant(
    "security.classified-not-sent/nothing-sent",
    replaces=egress.classes_sent,
    violates="the provider receives only what it may",
)
def only_a_matter_has_a_class(original: Original, policy: terms.Policy, command: requests.DecideEgress) -> Any:
    """Egress looks up the class of the matter, and not those of its documents."""
    return original(policy, command.model_copy(update={"sources": None}))
