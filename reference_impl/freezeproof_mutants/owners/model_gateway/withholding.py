"""Mistakes in who sees an answer, and in seals and purges."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from freezeproof_contracts.model_gateway.records import ModelRequest
from freezeproof_contracts.problems import UNAVAILABLE, Refusal
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context, Unit, require_reader
from freezeproof_reference.owners.model_gateway import attempts, erasing, gates, showing
from freezeproof_reference.owners.model_gateway.store import RequestRow


@mutant(
    "model-gateway.reads-authorized/suspended",
    "model-gateway.reads-authorized/denied",
    replaces=showing.guarded,
    violates="complete is refused to a suspended principal",
)
def the_asker_may_always_read(original: Original, ctx: Context, request: ModelRequest, just_asked: bool = False) -> Any:
    """Whoever made a request is shown its answer, whatever has become of their rights."""
    return original(ctx, request, just_asked=just_asked or ctx.principal == request.principal)


@mutant(
    "model-gateway.reads-authorized/fails-closed",
    replaces=require_reader,
    violates="request is refused while the policy source gives no answer",
)
def answers_are_shown_during_an_outage(original: Original, ctx: Context, *args: Any) -> None:
    """Only a refusal by security keeps an answer back."""
    try:
        original(ctx, *args)
    except Refusal as refusal:
        if ctx.module != "model-gateway" or not refusal.is_(UNAVAILABLE):
            raise


@mutant(
    "model-gateway.reads-authorized/by-matter",
    replaces=require_reader,
    violates="request is refused when the policy closes its matter",
)
def a_requests_matter_is_only_a_label(original: Original, ctx: Context, *args: Any) -> None:
    """Security is not told which matter an answer belongs to."""
    original(ctx, *(() if ctx.module == "model-gateway" else args))


@mutant(
    "model-gateway.reads-authorized/no-side-door",
    replaces=showing.censored,
    violates="a list withholds the closed matter's answer",
)
def only_the_query_is_authorized(original: Original, ctx: Context, found: Sequence[ModelRequest], *_: object) -> Any:
    """The matters of the requests that are found are not asked about."""
    return original(ctx, found, [each.matter_id for each in found])


@mutant(
    "model-gateway.egress-denied/receives-nothing",
    replaces=gates.decide_egress,
    violates="no provider gets text from a classified source",
)
def egress_forgets_the_sources(original: Original, ctx: Context, key: str, request: RequestRow, model: Any) -> Any:
    """Security is told the class that the caller named, and not which documents the text came from."""
    return original(ctx, key, _told(request, sources=None), model)


@mutant(
    "model-gateway.egress-denied/receives-nothing",
    replaces=gates.decide_egress,
    violates="no provider gets text from a closed matter",
)
def egress_forgets_the_matter(original: Original, ctx: Context, key: str, request: RequestRow, model: Any) -> Any:
    """Security is not told the matter, so no rule about one applies."""
    return original(ctx, key, _told(request, matter_id=None), model)


def _told(request: RequestRow, **forgotten: None) -> SimpleNamespace:
    known = {name: getattr(request, name) for name in ("id", "data_class", "matter_id", "sources")}
    return SimpleNamespace(**known | forgotten)


@mutant("model-gateway.sealed-source/not-sent", replaces=attempts.is_withheld, violates="no provider hears of it")
def seals_are_checked_on_arrival(original: Original, ctx: Context, request: RequestRow) -> bool:
    """A retry does not ask again whether a source has been sealed."""
    return not request.attempts and original(ctx, request)


@mutant(
    "model-gateway.sealed-source/not-shown",
    replaces=showing.require_unbarred,
    violates="request does not show the answer",
)
def a_seal_spares_what_was_answered(original: Original, ctx: Context, sources: Any, *, erased: bool) -> None:
    """A seal stops new calls, and stored answers are shown until they are erased."""
    original(ctx, None, erased=erased)


@mutant("model-gateway.purge/erased", replaces=erasing.blank, violates="no store or reply holds the text")
def only_the_answer_is_erased(original: Original, db: Unit, request: RequestRow) -> None:
    """The stored command, which no read shows, keeps its messages."""
    command = request.command
    original(db, request)
    request.command = command


@mutant(
    "model-gateway.purge/not-stored-again",
    replaces=attempts.may_keep_answer,
    violates="work in flight or to come does not store it again",
)
def an_answer_in_flight_outlives_the_purge(original: Original, request: RequestRow) -> bool:
    """The answer to a call that was in flight is stored as any other."""
    return True


@mutant("model-gateway.purge/rest-stays", replaces=erasing.remember, violates="another source's request is whole")
def a_purge_takes_every_sourced_request(original: Original, db: Unit, subject: str) -> None:
    """Requests are erased if they have any source, and not only if they have this one."""
    original(db, subject)
    for request in db.all(RequestRow):
        if request.sources:
            erasing.blank(db, request)
