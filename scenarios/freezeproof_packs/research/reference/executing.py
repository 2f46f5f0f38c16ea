"""Several obligations in one call. All of them ask the world first, and one commit then stores what they found."""

from collections.abc import Sequence
from dataclasses import replace

from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts.records import Operation, RunState, Step
from freezeproof_packs.research.reference import gathering
from freezeproof_packs.research.reference.gathering import Gathered
from freezeproof_packs.research.reference.journal import Entry
from freezeproof_packs.research.reference.store import CandidateRow, OperationRow, RunRow
from freezeproof_reference.kit import Context, Handlers, Unit

handles = Handlers()

_DUE = {RunState.RECALL_DUE: Step.RECALL, RunState.HISTORY_DUE: Step.HISTORY, RunState.VERIFICATION_DUE: Step.VERIFY}


@handles(research.execute)
def execute(ctx: Context, command: research.Execute) -> Operation:
    entry = Entry(ctx, Step.EXECUTE, command)
    while True:  # It goes round again only if another call has moved the run on, which can happen three times.
        with ctx.read() as db:
            seen, done = entry.open(db)
            candidates = db.all(CandidateRow, run_id=seen.id)
        if done:
            return Operation.model_validate(done)
        found = gather_all(ctx, seen, steps_due(seen, command.max_steps), candidates)
        with ctx.write(seen.id) as db:
            run, done = entry.open(db)
            if not done and run.state is seen.state:
                return Operation.model_validate(keep_all(entry, db, run, found))


def steps_due(run: RunRow, most: int) -> list[Step]:
    return list(_DUE.values())[list(_DUE).index(run.state) :][:most]


def gather_all(ctx: Context, run: RunRow, steps: list[Step], stored: Sequence[CandidateRow]) -> dict[Step, Gathered]:
    candidates, found = list(stored), {}
    for step in steps:
        found[step] = gathering.gather(ctx, run, step, candidates)
        for hit in found[step].hits:
            candidates.append(CandidateRow(id=len(candidates), identifier=hit.identifier, locator=hit.locator))
    return found


def keep_all(entry: Entry, db: Unit, run: RunRow, found: dict[Step, Gathered]) -> OperationRow:
    touched: dict[str, CandidateRow] = {}
    for step, gathered in found.items():
        if step is Step.VERIFY:  # The hits had no ids when they were fetched, but they are stored in the same order.
            ids = (each.id for each in db.all(CandidateRow, run_id=run.id))
            gathered = replace(gathered, fetched=dict(zip(ids, gathered.fetched.values(), strict=True)))
        touched |= {each.id: each for each in gathering.keep(entry.ctx, db, run, step, gathered)}
    performed = {step: gathered.outcome for step, gathered in found.items()}
    return entry.close(db, run, list(touched.values()), performed=performed)
