"""Providers that are chosen in another way than the receipt shows."""

from typing import Any

from freezeproof_contracts.config import Config
from freezeproof_contracts.problems import Refusal
from freezeproof_mutants import Original, mutant
from freezeproof_packs.audit.contracts import world
from freezeproof_packs.audit.contracts.operations import Acquire
from freezeproof_packs.audit.contracts.providers import AuditSettings, Packet, Provider
from freezeproof_packs.audit.contracts.resanity import CitedSource
from freezeproof_packs.audit.reference import acquiring, collecting
from freezeproof_packs.audit.reference.resanity import claims
from freezeproof_reference.kit import Context

_ROW = "audit.provider-priority"


@mutant(
    f"{_ROW}/highest-ready",
    replaces=acquiring.ready_providers,
    violates="without the first, the second is the default, however the settings list them",
)
def the_settings_give_the_order(original: Original, config: Config) -> Any:
    """Whichever provider was listed first comes first."""
    return AuditSettings.model_validate(config.settings.get("audit", {})).ready_providers


@mutant(f"{_ROW}/no-probing", replaces=acquiring.fetch_packet, violates="the chosen provider gets the only call")
def the_provider_is_pinged_first(original: Original, ctx: Context, provider: Provider, *rest: str) -> Any:
    """Being ready is taken to mean being reachable."""
    ctx.world(world.fetch(provider=provider, query="ping"))
    return original(ctx, provider, *rest)


@mutant(f"{_ROW}/reason-required", replaces=acquiring.choose, violates="a downgrade with no reason is refused")
def a_reason_is_made_up(original: Original, command: Acquire, ready: list[Provider]) -> Any:
    """Naming a lower provider is taken to be reason enough."""
    lower = command.provider in ready[1:] and not command.reason
    return original(command.model_copy(update={"reason": "As requested"}) if lower else command, ready)


@mutant(f"{_ROW}/downgrade-recorded", replaces=acquiring.choose, violates="a downgrade has its reason")
def the_reason_is_checked_and_dropped(original: Original, command: Acquire, ready: list[Provider]) -> Any:
    """It opens the gate, and never reaches the receipt."""
    return original(command, ready).model_copy(update={"reason": None})


@mutant(f"{_ROW}/no-way-round", replaces=collecting.require_unranked, violates="collect does not ask a ranked provider")
def ranked_names_are_matched_by_case(original: Original, provider: str) -> None:
    """In lower case, a ranked provider can be asked with no reason."""
    if provider.isupper():
        original(provider)


@mutant(
    f"{_ROW}/one-policy",
    replaces=acquiring.fetch_packet,
    violates="the request and the packet have the receipt's policy",
)
def the_request_has_no_policy(
    original: Original, ctx: Context, provider: Provider, query: str, policy_hash: str
) -> Any:
    """The policy is attached only to what comes back."""
    data = ctx.world(world.fetch(provider=provider, query=query))
    return Packet(query=query, policy_hash=policy_hash, content=data.content)


@mutant(
    f"{_ROW}/no-fallback", replaces=acquiring.fetch_packet, violates="a provider's failure is recorded, with no packet"
)
def the_priority_is_a_chain_of_fallbacks(original: Original, ctx: Context, provider: Provider, *rest: str) -> Any:
    """The next provider's data is returned under the first one's policy."""
    try:
        return original(ctx, provider, *rest)
    except Refusal:
        return original(ctx, Provider.BAOSTOCK, *rest)


@mutant(
    f"{_ROW}/no-fallback",
    replaces=acquiring.fetch_packet,
    violates="a downgrade that fails keeps its reason, and gets no other provider's data",
)
def a_failed_downgrade_is_taken_back(original: Original, ctx: Context, provider: Provider, *rest: str) -> Any:
    """Going back up to the default is not thought of as a fallback."""
    try:
        return original(ctx, provider, *rest)
    except Refusal:
        if provider is Provider.TUSHARE:
            raise
        return original(ctx, Provider.TUSHARE, *rest)


@mutant(
    f"{_ROW}/no-higher-grade",
    replaces=claims.carries_a_fact,
    violates="graded as secondary, the first provider's data alone carries no fact",
)
def the_first_provider_is_a_primary_source(original: Original, cited: list[CitedSource]) -> Any:
    """Its priority is mistaken for a grade."""
    return any(each.publisher == Provider.TUSHARE for each in cited) or original(cited)
