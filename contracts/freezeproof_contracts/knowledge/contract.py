"""The knowledge owner's contract, as one value."""

from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.knowledge import lifecycles, operations, records
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.requirements import load_requirements
from freezeproof_contracts.tracing import load_trace
from freezeproof_contracts.versions import V1, V2, later
from freezeproof_contracts.world.index import CHUNKS_HASH

LATEST_CONTRACT = Contract(
    routes=operations.ROUTES,
    purpose="Builds rebuildable indexes from document versions, decides whether a task may rely on them, and retrieves "
    "candidates. Its proof is a validated manifest, the serving pointer and a readiness decision for the task; an "
    "upload or any single write to the index is none.",
    records=(
        records.KnowledgeGeneration,
        records.ProcessingItem,
        records.IndexManifest,
        records.ServingPointer,
        records.Activation,
        records.ReadinessDecision,
        records.Retrieval,
        records.EvidenceCandidate,
        records.CitationLineage,
        records.ServingProfile,
        records.BuildQuota,
    ),
    lifecycles=(lifecycles.GENERATION, lifecycles.ITEM),
    hashes=(
        TEXT_HASH,
        CHUNKS_HASH,
        records.SPEC_HASH,
        records.DOCUMENT_SET_HASH,
        records.LINEAGE_HASH,
        records.MANIFEST_HASH,
        records.FINGERPRINT_HASH,
        operations.DECLARATION_HASH,
        operations.READINESS_INPUT_HASH,
        operations.RETRIEVAL_INPUT_HASH,
    ),
    requirements=load_requirements("freezeproof_contracts.knowledge"),
    key_namespaces=(
        "generation: (tenant, matter)",
        "activation: (tenant, matter)",
        "readiness: (tenant, principal)",
        "retrieval: (tenant, principal)",
        later(V2, "rollback: shares the keys of activation"),
    ),
    leases=("a processing item", "the validation of a generation"),
    version=V2,
    earlier=(V1,),
    trace=load_trace("freezeproof_contracts.knowledge"),
)
CONTRACT = LATEST_CONTRACT.at(V1)
