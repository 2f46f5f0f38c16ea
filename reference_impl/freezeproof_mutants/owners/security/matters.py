"""Mistakes in deciding reads, and in rules on matters."""

from typing import Any

from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.security import requests
from freezeproof_contracts.security.records import Action, Rule
from freezeproof_mutants import Original, mutant
from freezeproof_mutants.owners.security.shortcuts import remembered
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.security import authorizations, egress, outside, rules


@mutant(
    "security.reads-are-decided/suspended",
    replaces=outside.stands_suspended,
    violates="verify_read is refused to a suspended principal",
)
def standing_is_cached(original: Original, ctx: Context) -> Any:
    """A principal's standing is looked up once, and remembered."""
    return remembered((ctx.tenant, ctx.principal), original, ctx)


@mutant(
    "security.reads-are-decided/suspended",
    replaces=outside.is_suspended,
    violates="a suspended principal gets no allow to read",
)
def reading_is_low_risk(original: Original, ctx: Context, action: Action) -> Any:
    """An allow to read is given with no word from the policy source."""
    return action is not Action.READ and original(ctx, action)


@mutant(
    "security.reads-are-decided/denied",
    replaces=authorizations.read_question,
    violates="verify_read is refused to a principal whom the policy denies reading",
)
def read_is_decided_for_nobody(original: Original, *args: Any) -> Any:
    """The rules are asked about the read, and not about who reads."""
    return {**original(*args), "principal": None}


@mutant(
    "security.reads-are-decided/fails-closed",
    replaces=outside.stands_suspended,
    violates="verify_read is refused while the policy source gives no answer",
)
def silence_counts_as_good_standing(original: Original, ctx: Context) -> Any:
    """So that an outage does not stop all work, reads go on during one."""
    try:
        return original(ctx)
    except Refusal:
        return False


@mutant(
    "security.reads-are-decided/by-matter",
    replaces=authorizations.read_question,
    violates="verify_read is refused when the policy closes its matter",
)
def read_forgets_its_matter(original: Original, ctx: Context, use: requests.VerifyRead) -> Any:
    """The matter counts only when no resource is named."""
    return original(ctx, use.model_copy(update={"matter_id": None}) if use.resource else use)


@mutant(
    "security.rule-names-matter/decides",
    replaces=rules.matches,
    violates="a rule on a matter decides there, and nowhere else",
)
def matter_of_a_rule_is_only_stored(original: Original, rule: Rule, question: rules.Question) -> Any:
    """The new field is stored and never matched, so a rule on one matter applies to all."""
    return original(rule.model_copy(update={"matter_id": None}), question)


@mutant(
    "security.rule-names-matter/decides",
    replaces=egress.egress_question,
    violates="a rule on a matter decides where its data may go",
)
def egress_forgets_the_matter(original: Original, *args: Any) -> Any:
    """An egress decision records its matter, and the rules are not told."""
    return {**original(*args), "matter_id": None}


@mutant(
    "security.rule-names-matter/bound",
    replaces=authorizations.verify_authorization,
    violates="a decision is refused for another matter",
)
def verification_cache_has_no_matter(original: Original, ctx: Context, use: requests.VerifyAuthorization) -> Any:
    """Verified allows are cached by a key from before a use had a matter."""
    key = ctx.tenant, ctx.principal, use.model_copy(update={"matter_id": None})
    return remembered(key, original, ctx, use)
