"""The operations that ask the world. Each asks outside any transaction, and then stores all or nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import Refusal
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.proposals import Lead
from freezeproof_packs.research.contracts.records import Candidate, Failure, Mode, Operation, Origin, Outcome, Step
from freezeproof_packs.research.reference import catalogue, material, providers
from freezeproof_packs.research.reference.journal import Entry
from freezeproof_packs.research.reference.store import CandidateRow, RunRow
from freezeproof_reference.kit import Context, Handlers, Unit

handles = Handlers()


@dataclass(frozen=True)
class Gathered:
    outcome: Outcome = Outcome.DONE
    hits: Sequence[world.Hit] = ()
    fetched: Mapping[str, world.Document | Failure] = field(default_factory=dict)
    """By candidate."""


@handles(research.perform)
def perform(ctx: Context, command: research.Perform) -> Operation:
    entry = Entry(ctx, Step(command.obligation), command)
    with ctx.read() as db:
        run, earlier = entry.open(db)
        candidates = db.all(CandidateRow, run_id=run.id)
    if earlier:
        return Operation.model_validate(earlier)
    gathered = gather(ctx, run, entry.step, candidates)
    with ctx.write(run.id) as db:
        run, earlier = entry.open(db)
        done = earlier or entry.close(db, run, keep(ctx, db, run, entry.step, gathered), gathered.outcome)
        return Operation.model_validate(done)


def gather(ctx: Context, run: RunRow, step: Step, candidates: Sequence[CandidateRow]) -> Gathered:
    if is_skipped(ctx, run, step):
        return Gathered(Outcome.SKIPPED)
    if step is Step.RECALL:
        found = Gathered(Outcome.WITHHELD) if run.private else ask(ctx, world.search(query=run.query))
        return replace(found, hits=found.hits[: most_hits(run)])
    if step is Step.HISTORY:
        return ask(ctx, world.history(identifiers=sorted({each.identifier for each in candidates})))
    leads = {each.id: Lead(identifier=each.identifier, locator=each.locator) for each in candidates}
    answers = {lead: providers.fetch(ctx, run, lead) for lead in dict.fromkeys(leads.values())}
    return Gathered(fetched={id: answers[lead] for id, lead in leads.items()})


def is_skipped(ctx: Context, run: RunRow, step: Step) -> bool:
    if step is Step.HISTORY:
        return bool(run.quick) or catalogue.settings_of(ctx.config).legislative_history is False
    return step is Step.RECALL and not uses_recall(ctx)


def uses_recall(ctx: Context) -> bool:
    return catalogue.mode_of(ctx.config) is not Mode.OFFICIAL_ONLY


def most_hits(run: RunRow) -> int:
    return research.MAX_VERIFIED if run.quick else world.MAX_HITS


def ask(ctx: Context, search: Call[world.Hits]) -> Gathered:
    """A search that is down limits the answer, and does not hold up the run."""
    try:
        return Gathered(hits=ctx.world(search).hits[: world.MAX_HITS])
    except Refusal:
        return Gathered(Outcome.FAILED)


def keep(ctx: Context, db: Unit, run: RunRow, step: Step, gathered: Gathered) -> Sequence[CandidateRow]:
    if step is not Step.VERIFY:
        return material.add_candidates(db, run, Origin(step), gathered.hits)
    candidates = db.all(CandidateRow, run_id=run.id)
    for candidate in candidates:
        material.settle(ctx, db, run, candidate, gathered.fetched[candidate.id])
    return candidates


@handles(research.look_up)
def look_up(ctx: Context, command: research.LookUp) -> Candidate:
    entry = Entry(ctx, Step.LOOK_UP, command)
    with ctx.read() as db:
        run, earlier = entry.open(db)
        if earlier:
            return Candidate.model_validate(db.get(CandidateRow, earlier.result_ids[0]))
    fetched = providers.fetch(ctx, run, command.lead)
    with ctx.write(run.id) as db:
        run, done = entry.open(db)
        if not done:
            (candidate,) = material.add_candidates(db, run, Origin.CALLER, [command.lead])
            material.settle(ctx, db, run, candidate, fetched)
            done = entry.close(db, run, [candidate])
        return Candidate.model_validate(db.get(CandidateRow, done.result_ids[0]))
