"""Starting a run, reading it, and the tools that belong to no run."""

from datetime import date

from freezeproof_contracts.problems import UNAVAILABLE
from freezeproof_contracts.versions import V2
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.deployment import Capabilities
from freezeproof_packs.research.contracts.findings import Trust
from freezeproof_packs.research.contracts.proposals import Lead
from freezeproof_packs.research.contracts.records import (
    CitationCheck,
    Failure,
    Origin,
    Outcome,
    ResearchRun,
    RunState,
    ToolCatalogue,
)
from freezeproof_packs.research.reference import gathering, material, official, rules, store
from freezeproof_packs.research.reference.catalogue import capabilities, catalogue, mode_of
from freezeproof_packs.research.reference.journal import INPUT_HASH
from freezeproof_packs.research.reference.store import RunRow
from freezeproof_reference.kit import (
    Context,
    Handlers,
    Key,
)

_PARTS: dict[str, type[store.InRunRow]] = {
    "operations": store.OperationRow,
    "candidates": store.CandidateRow,
    "sources": store.SourceRow,
    "spans": store.SpanRow,
    "receipts": store.ReceiptRow,
    "analyses": store.AnalysisRow,
    "finalizations": store.FinalizationRow,
    "validations": store.ValidationRow,
}

handles = Handlers()
STARTS = Key(RunRow, lambda row, command: INPUT_HASH.matches(row.input_hash, {"command": command}))


@handles(research.start_run)
def start_run(ctx: Context, command: research.StartRun) -> ResearchRun:
    with ctx.write(f"start/{command.idempotency_key}") as db:
        if row := STARTS.replayed(db, command):
            return ResearchRun.model_validate(row)
        row = RunRow(
            **{name: value for name, value in command if name not in ("leads", "private")},
            mode=mode_of(ctx.config),
            input_hash=ctx.hash(INPUT_HASH, {"command": command}),
            private=rules.is_private(command),
            state=RunState.RECALL_DUE,
        )
        material.add_candidates(db, db.add(row), Origin.CALLER, command.leads)
        return ResearchRun.model_validate(row)


@handles(research.dossier)
def dossier(ctx: Context, query: research.RunRef) -> research.Dossier:
    with ctx.read() as db:
        row = db.get(RunRow, query.run_id)
        parts = {name: db.all(table, run_id=row.id) for name, table in _PARTS.items()}
        searches = db.all(store.SearchRow, run_id=row.id) or ([] if ctx.speaks(V2) else None)
        return research.Dossier.model_validate({"run": row, **parts, "searches": searches})


@handles(research.list_tools)
def list_tools(ctx: Context, query: research.Nothing) -> ToolCatalogue:
    return catalogue(ctx)


@handles(research.capabilities)
def offer(ctx: Context, query: research.Nothing) -> Capabilities:
    return capabilities(ctx)


@handles(research.find_source)
def find_source(ctx: Context, query: research.FindSource) -> research.FoundSource:
    found = official.verify(ctx, Lead(identifier=query.identifier), query.as_of)
    return research.FoundSource(failure=found) if isinstance(found, Failure) else research.FoundSource(document=found)


@handles(research.check_citations)
def check_citations(ctx: Context, request: research.CheckCitations) -> CitationCheck:
    unlabelled = [place for place, each in enumerate(request.citations) if not each.claimed_official]
    return CitationCheck(unlabelled=unlabelled, trust=Trust.UNTRUSTED_CLIENT_PROPOSAL, may_be_shown=False)


@handles(research.search)
def search(ctx: Context, question: research.Question) -> world.Hits:
    if rules.is_private(question):
        raise research.PRIVATE_QUERY("start a run, which does without recall")
    if not gathering.uses_recall(ctx):
        return world.Hits(hits=[])
    gathered = gathering.ask(ctx, world.search(query=question.query))
    if gathered.outcome is Outcome.FAILED:
        raise UNAVAILABLE("recall gave no usable answer")
    return world.Hits(hits=list(gathered.hits))


@handles(research.demo_document)
def demo_document(ctx: Context, query: research.Nothing) -> world.Document:
    return world.Document(
        identifier="invented/demo-act/1",
        kind=world.SourceKind.STATUTE,
        title="Demonstration Act (invented), section 1",
        in_force_from=date(2000, 1, 1),
        passages=[world.Passage(role=world.SpanRole.PROVISION, text="Invented: this section binds nobody.")],
    )


handles.read(research.run, RunRow)
