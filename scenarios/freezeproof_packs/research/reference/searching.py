"""The bounded searches, for contrary authority and for appeals, and the read of what a run's sources weigh."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import Refusal
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.findings import Authority
from freezeproof_packs.research.contracts.proposals import Lead
from freezeproof_packs.research.contracts.records import Failure, Origin, Outcome, Search, SearchResult, Step
from freezeproof_packs.research.reference import appeals, applicability, gathering, material, providers, text
from freezeproof_packs.research.reference.journal import Entry
from freezeproof_packs.research.reference.store import RunRow, SearchRow, SourceRow
from freezeproof_reference.kit import Context, Handlers, Unit

handles = Handlers()

_OUTCOMES = {
    SearchResult.FAILED: Outcome.FAILED,
    SearchResult.WITHHELD: Outcome.WITHHELD,
    SearchResult.SKIPPED: Outcome.SKIPPED,
}


@dataclass(frozen=True)
class Plan:
    subjects: list[str]
    query: Call[world.Hits] | SearchResult
    """What to send, or why nothing is sent."""
    passed_over: Collection[str] = ()


@dataclass(frozen=True)
class Searched:
    result: SearchResult
    checked: Sequence[tuple[world.Hit, world.Document | Failure]] = ()


@handles(research.search_contrary)
def search_contrary(ctx: Context, command: research.SearchContrary) -> Search:
    entry = Entry(ctx, Step.SEARCH_CONTRARY, command)
    return once(entry, Origin.CONTRARY, command.limit, lambda db, run: plan_contrary(run, command.terms))


def plan_contrary(run: RunRow, terms: list[str]) -> Plan:
    is_private = run.private or any(map(text.names_a_person, terms))
    return Plan(terms, SearchResult.WITHHELD if is_private else world.keywords(terms=terms))


@handles(research.trace_appeals)
def trace_appeals(ctx: Context, command: research.Bounded) -> Search:
    entry = Entry(ctx, Step.TRACE_APPEALS, command)
    return once(entry, Origin.APPEALS, command.limit, lambda db, run: plan_appeals(ctx, db, run))


def plan_appeals(ctx: Context, db: Unit, run: RunRow) -> Plan:
    sources = db.all(SourceRow, run_id=run.id)
    subjects = appeals.untraced(sources, db.all(SearchRow, run_id=run.id))[: research.MAX_TRACED]
    if not subjects or not gathering.uses_recall(ctx):
        return Plan(subjects, SearchResult.SKIPPED)
    query = SearchResult.WITHHELD if run.private else world.appeals(identifiers=subjects)
    return Plan(subjects, query, {each.identifier for each in sources})


def once(entry: Entry, origin: Origin, limit: int, plan_for: Callable[[Unit, RunRow], Plan]) -> Search:
    """The world is asked outside any transaction. If another write changed what to ask meanwhile, it is asked again."""
    ctx = entry.ctx
    while True:
        with ctx.read() as db:
            run, done = entry.open(db)
            if done:
                return Search.model_validate(db.get(SearchRow, done.result_ids[0]))
            plan = plan_for(db, run)
        searched = carry_out(ctx, run, plan, limit)
        with ctx.write(run.id) as db:
            run, done = entry.open(db)
            if not done and plan_for(db, run) == plan:
                row = keep(ctx, db, run, origin, plan, searched)
                entry.close(db, run, [row], _OUTCOMES.get(row.result, Outcome.DONE))
                return Search.model_validate(row)


def carry_out(ctx: Context, run: RunRow, plan: Plan, limit: int) -> Searched:
    if isinstance(plan.query, SearchResult):
        return Searched(plan.query)
    try:
        hits = ctx.world(plan.query).hits
    except Refusal:
        return Searched(SearchResult.FAILED)
    distinct: dict[str, world.Hit] = {}
    for hit in (each for each in hits if each.identifier not in plan.passed_over):
        distinct.setdefault(hit.identifier, hit)
    checked = [(hit, check(ctx, run, hit)) for hit in list(distinct.values())[:limit]]
    return Searched(result_of([fetched for _, fetched in checked], is_cut_short=len(distinct) > limit), checked)


def check(ctx: Context, run: RunRow, hit: world.Hit) -> world.Document | Failure:
    return providers.fetch(ctx, run, Lead(identifier=hit.identifier, locator=hit.locator))


def result_of(fetched: Sequence[world.Document | Failure], *, is_cut_short: bool) -> SearchResult:
    failures = [each for each in fetched if isinstance(each, Failure)]
    if is_cut_short or any(each is not Failure.NOT_FOUND for each in failures):
        return SearchResult.PARTIAL
    return SearchResult.FOUND if len(failures) < len(fetched) else SearchResult.NOT_FOUND_IN_SCOPE


def keep(ctx: Context, db: Unit, run: RunRow, origin: Origin, plan: Plan, searched: Searched) -> SearchRow:
    candidates = material.add_candidates(db, run, origin, (hit for hit, _ in searched.checked))
    for candidate, (_, fetched) in zip(candidates, searched.checked, strict=True):
        material.settle(ctx, db, run, candidate, fetched)
    ids = [each.id for each in candidates]
    return db.add(
        SearchRow(run_id=run.id, origin=origin.value, subjects=plan.subjects, result=searched.result, candidate_ids=ids)
    )


@handles(research.authority)
def authority(ctx: Context, query: research.RunRef) -> Authority:
    with ctx.read() as db:
        run = db.get(RunRow, query.run_id)
        sources, searches = db.all(SourceRow, run_id=run.id), db.all(SearchRow, run_id=run.id)
    return Authority(applicability=applicability.resolve(sources, run.as_of), appeals=appeals.chains(sources, searches))
