"""The research owner's contract, as one value."""

from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.requirements import load_requirements
from freezeproof_contracts.tracing import load_trace
from freezeproof_contracts.versions import V1, V2, later
from freezeproof_packs.research.contracts import deployment, lifecycles, operations, records

LATEST_CONTRACT = Contract(
    routes=operations.ROUTES,
    version=V2,
    earlier=(V1,),
    purpose="Decides what an outside agent's legal research may rely on. Its proof is a span that it fetched from the "
    "official source, and the validation of a draft against such spans; a search hit or a caller's label is none.",
    records=(
        records.ResearchRun,
        records.Operation,
        records.Candidate,
        records.Source,
        records.EvidenceSpan,
        records.SnapshotReceipt,
        records.AnalysisEnvelope,
        records.Finalization,
        records.AnswerValidation,
        records.ToolCatalogue,
        records.ResearchSettings,
        records.Search,
        deployment.DataPack,
    ),
    lifecycles=(lifecycles.RUN, lifecycles.CANDIDATE),
    hashes=(TEXT_HASH, records.MATERIAL_HASH),
    requirements=load_requirements("freezeproof_packs.research.contracts"),
    key_namespaces=("run: (tenant)", "operation: (tenant, run)", later(V2, "data pack: (tenant)")),
    trace=load_trace("freezeproof_packs.research.contracts"),
)
CONTRACT = LATEST_CONTRACT.at(V1)
