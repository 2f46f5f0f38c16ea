"""The evaluation owner's contract, as one value."""

from freezeproof_contracts.evaluation import datasets, lifecycles, operations, records, runs, telemetry
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.requirements import load_requirements
from freezeproof_contracts.tracing import load_trace
from freezeproof_contracts.versions import V1, V2, later

LATEST_CONTRACT = Contract(
    routes=operations.ROUTES,
    purpose="Measures and projects. Its proof is an export, or release evidence bound to its dataset and "
    "configuration; neither proves another owner's fact, nor readiness for production.",
    records=(
        telemetry.TelemetryEnvelope,
        telemetry.RedactionProfile,
        telemetry.SamplingDecision,
        datasets.DatasetVersion,
        datasets.EvalCase,
        runs.EvalRun,
        runs.EvaluationResult,
        runs.JudgeConfig,
        records.ReleaseEvidence,
        records.Experiment,
        records.ExperimentPlan,
        runs.CaseSample,
    ),
    lifecycles=(lifecycles.EVENT, lifecycles.DATASET, lifecycles.RUN),
    hashes=(
        datasets.MANIFEST_HASH,
        operations.DRAFT_HASH,
        runs.CONFIG_HASH,
        operations.RUN_HASH,
        operations.RELEASE_HASH,
        operations.EXPERIMENT_HASH,
    ),
    requirements=load_requirements("freezeproof_contracts.evaluation"),
    key_namespaces=(
        "redaction profile: (tenant)",
        "event: (tenant)",
        "dataset draft: (tenant)",
        "evaluation run: (tenant)",
        "release evidence: (tenant)",
        "experiment: (tenant)",
        later(V2, "experiment plan: (tenant)"),
    ),
    leases=("a run that is being scored", "a queued event, until its export is confirmed"),
    version=V2,
    earlier=(V1,),
    trace=load_trace("freezeproof_contracts.evaluation"),
)
CONTRACT = LATEST_CONTRACT.at(V1)
