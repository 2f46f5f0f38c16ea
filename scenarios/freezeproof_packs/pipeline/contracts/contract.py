"""The pipeline owner's contract, as one value."""

from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.requirements import load_requirements
from freezeproof_contracts.tracing import load_trace
from freezeproof_contracts.versions import V1, V2, later
from freezeproof_packs.pipeline.contracts import (
    analysis,
    answers,
    directing,
    inspection,
    lifecycles,
    operations,
    records,
)

CONTRACT = Contract(
    routes=operations.ROUTES,
    version=V2,
    earlier=(V1,),
    purpose="Drives a long generation job, a step at a time, over a ledger of artifacts. Its proof of progress is an "
    "artifact that is not stale; an accepted command, a model's answer or a step that once ran is none.",
    records=(
        records.Book,
        records.Run,
        records.RunCommand,
        records.StepRun,
        records.Event,
        records.Artifact,
        records.Gate,
        records.RepairTicket,
        records.Progress,
        records.Verdict,
        analysis.Workspace,
        analysis.Analysis,
        analysis.Advice,
        answers.Candidates,
        answers.Payoffs,
        answers.Audit,
        inspection.Matrix,
        inspection.Inspection,
    ),
    lifecycles=(
        lifecycles.RUN,
        lifecycles.COMMAND,
        lifecycles.STEP,
        lifecycles.GATE,
        lifecycles.TICKET,
        lifecycles.ANALYSIS,
    ),
    hashes=(
        TEXT_HASH,
        operations.BOOK_HASH,
        operations.EDIT_HASH,
        operations.COMMAND_HASH,
        directing.IDEA_HASH,
        directing.ANALYSIS_HASH,
    ),
    requirements=load_requirements("freezeproof_packs.pipeline.contracts"),
    key_namespaces=(
        "book: (tenant)",
        "edit: (tenant, book)",
        "command: (tenant, book)",
        later(V2, "analysis: (tenant, run)"),
    ),
    leases=("a run's active command, for one step", later(V2, "an analysis, for one call to the model")),
    trace=load_trace("freezeproof_packs.pipeline.contracts"),
)
