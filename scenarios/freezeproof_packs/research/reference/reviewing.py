"""Help with a draft. Nothing here writes, and nothing here lets an answer be shown."""

from collections.abc import Sequence

from freezeproof_contracts.problems import UNAVAILABLE, Refusal
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.proposals import Claim
from freezeproof_packs.research.contracts.records import DraftReview
from freezeproof_packs.research.reference import catalogue, judging, rules, sufficiency, text
from freezeproof_packs.research.reference.material import Material
from freezeproof_packs.research.reference.store import RunRow
from freezeproof_reference.kit import Context, Handlers

handles = Handlers()


@handles(research.review_draft)
def review_draft(ctx: Context, request: research.ReviewDraft) -> DraftReview:
    with ctx.read() as db:
        material = judging.material_for(ctx, db, db.get(RunRow, request.run_id))
    defects = judging.defects_in(request.claims, material)
    return DraftReview(
        defects=defects,
        uncovered_issues=sufficiency.uncovered_issues(material.run, request.claims, defects),
        opinions=opinions_on(ctx, request.claims, material) if request.advise else None,
        may_be_shown=False,
    )


def opinions_on(ctx: Context, claims: Sequence[Claim], material: Material) -> list[world.Opinion]:
    require_enabled(ctx)
    require_public(material.run, claims)
    try:
        opinions = ctx.world(world.advise(statements=[statement(each, material) for each in claims])).opinions
    except Refusal:
        opinions = []
    if len(opinions) != len(claims):
        raise UNAVAILABLE("the advisor gave no usable answer")
    return opinions


def require_enabled(ctx: Context) -> None:
    if not catalogue.settings_of(ctx.config).advisor:
        raise research.NO_ADVICE("leave out `advise`, or start the server with settings.research.advisor")


def require_public(run: RunRow, claims: Sequence[Claim]) -> None:
    if run.private or any(text.names_a_person(each.text) for each in claims):
        raise research.NO_ADVICE("a private draft stays on this server; leave out `advise`")


def statement(claim: Claim, material: Material) -> world.Statement:
    cited = ((each.quote, material.evidence(each.span_id)) for each in claim.quotations)
    quotes = [quote for quote, span in cited if span and rules.is_quoted(quote, span, claim)]
    return world.Statement(text=claim.text, quotes=quotes)
