"""The one gate: what is listed is what may be called."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import ValidationError

from freezeproof_contracts.config import Config
from freezeproof_contracts.values import Shape
from freezeproof_contracts.wire import explain
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts.records import Profile, ResearchSettings, ToolCatalogue
from freezeproof_reference.kit import BadSettings, Context, Handlers

_HIDDEN = {
    Profile.VERIFIED: {research.search.name, research.demo_document.name},
    Profile.COMPATIBILITY: {research.demo_document.name},
    Profile.DEMO: set(),
}


def profile_of(config: Config) -> Profile:
    try:
        return ResearchSettings.model_validate(config.settings.get("research", {}), extra="forbid").profile
    except ValidationError as error:
        raise BadSettings(f"settings.research in FREEZEPROOF_CONFIG is wrong: {explain(error)}") from None


def catalogue(ctx: Context) -> ToolCatalogue:
    profile = profile_of(ctx.config)
    tools = [each.name for each in research.ROUTES.operations if each.name not in _HIDDEN[profile]]
    return ToolCatalogue(profile=profile, tools=tools)


def require_listed(ctx: Context, name: str) -> None:
    shown = catalogue(ctx)
    if name not in shown.tools:
        raise research.TOOL_HIDDEN(f"{name} is not in the profile {shown.profile}")


def gated(handlers: Handlers) -> Handlers:
    """The same handlers, each behind the gate."""

    def guard(name: str, handler: Callable[[Context, Any], Shape], ctx: Context, request: Any) -> Shape:
        require_listed(ctx, name)
        return handler(ctx, request)

    behind = Handlers()
    for id, handler in handlers.by_operation.items():
        behind.by_operation[id] = partial(guard, id.rpartition(".")[2], handler)
    return behind
