"""The audit owner's contract, as one value."""

from freezeproof_contracts.modules import Contract
from freezeproof_contracts.requirements import load_requirements
from freezeproof_contracts.tracing import load_trace
from freezeproof_contracts.versions import V1, V2, later
from freezeproof_packs.audit.contracts import folder, lifecycles, operations, providers, records, resanity, trials

LATEST_CONTRACT = Contract(
    routes=operations.ROUTES,
    version=V2,
    earlier=(V1,),
    purpose="A deterministic shell around a model-written report. Its proof is a receipt that binds the files and the "
    "method's version; a saved report is none, and a receipt never says that a claim is true.",
    records=(
        records.Report,
        folder.Manifest,
        folder.SourceSnapshot,
        records.MethodIdentity,
        folder.Budget,
        folder.HostUsage,
        folder.HostReceipt,
        records.AuditResult,
        records.AuditReceipt,
        records.Anchor,
        records.CollectionReceipt,
        resanity.ResanityReceipt,
        resanity.ResanityHostReceipt,
        providers.AuditSettings,
        providers.Acquisition,
        trials.Trial,
    ),
    lifecycles=(lifecycles.REPORT_LIFECYCLE, lifecycles.ANCHOR_LIFECYCLE),
    hashes=(folder.PROFILE_HASH, resanity.SKILL_PROFILE_HASH, providers.POLICY_HASH, providers.PACKET_HASH),
    requirements=load_requirements("freezeproof_packs.audit.contracts"),
    key_namespaces=(
        "delivery: (tenant)",
        "audit: (tenant)",
        "anchor: (tenant)",
        "collection: (tenant)",
        later(V2, "acquisition: (tenant)"),
        later(V2, "trial: (tenant)"),
    ),
    trace=load_trace("freezeproof_packs.audit.contracts"),
)
CONTRACT = LATEST_CONTRACT.at(V1)
