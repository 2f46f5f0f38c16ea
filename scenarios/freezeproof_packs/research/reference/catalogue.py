"""The one gate: what is listed is what may be called."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import ValidationError

from freezeproof_contracts.config import Config
from freezeproof_contracts.values import Shape
from freezeproof_contracts.versions import V1, V2
from freezeproof_contracts.wire import explain
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts.deployment import Capabilities, Intent
from freezeproof_packs.research.contracts.records import Mode, Profile, ResearchSettings, ToolCatalogue
from freezeproof_reference.kit import BadSettings, Context, Handlers

_HIDDEN = {
    Profile.VERIFIED: {research.search.name, research.check_citations.name, research.demo_document.name},
    Profile.COMPATIBILITY: {research.demo_document.name},
    Profile.DEMO: set(),
}
_FIRST_TOOLS = {
    Intent.ONE_SOURCE: research.find_source.name,
    Intent.QUICK_RESEARCH: research.start_run.name,
    Intent.STEPWISE_RESEARCH: research.start_run.name,
    Intent.CHECK_ANALYSIS: research.analyse.name,
    Intent.CHECK_ANSWER: research.validate_answer.name,
    Intent.DEMONSTRATION: research.demo_document.name,
}


def settings_of(config: Config) -> ResearchSettings:
    try:
        return ResearchSettings.model_validate(config.settings.get("research", {}), extra="forbid")
    except ValidationError as error:
        raise BadSettings(f"settings.research in FREEZEPROOF_CONFIG is wrong: {explain(error)}") from None


def mode_of(config: Config) -> Mode:
    return settings_of(config).mode or Mode.HYBRID_VERIFIED


def profile_of(config: Config) -> Profile:
    settings = settings_of(config)
    is_chosen = "profile" in settings.model_fields_set
    return Profile.DEMO if settings.mode is Mode.SYNTHETIC and not is_chosen else settings.profile


def capabilities(ctx: Context) -> Capabilities:
    settings, profile = settings_of(ctx.config), profile_of(ctx.config)
    return Capabilities(
        mode=mode_of(ctx.config),
        profile=profile,
        legislative_history=settings.legislative_history is not False,
        data_packs=settings.pack_key is not None,
        advisor=bool(settings.advisor),
        first_tools={intent: tool for intent, tool in _FIRST_TOOLS.items() if tool not in _HIDDEN[profile]},
    )


def catalogue(ctx: Context) -> ToolCatalogue:
    profile = profile_of(ctx.config)
    routes = research.ROUTES.at(V2 if ctx.speaks(V2) else V1)
    tools = [each.name for each in routes.operations if each.name not in _HIDDEN[profile]]
    return ToolCatalogue(profile=profile, tools=tools)


def require_listed(ctx: Context, name: str) -> None:
    profile = profile_of(ctx.config)
    if name in _HIDDEN[profile]:
        raise research.TOOL_HIDDEN(f"{name} is not in the profile {profile}")


def gated(handlers: Handlers) -> Handlers:
    """The same handlers, each behind the gate."""

    def guard(name: str, handler: Callable[[Context, Any], Shape], ctx: Context, request: Any) -> Shape:
        require_listed(ctx, name)
        return handler(ctx, request)

    behind = Handlers()
    for id, handler in handlers.by_operation.items():
        behind.by_operation[id] = partial(guard, id.rpartition(".")[2], handler)
    return behind
