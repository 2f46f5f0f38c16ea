"""The runtime owner's contract, as one value."""

from freezeproof_contracts.modules import Contract
from freezeproof_contracts.requirements import load_requirements
from freezeproof_contracts.runtime import assessments, graphs, lifecycles, operations, records, steps
from freezeproof_contracts.tracing import load_trace
from freezeproof_contracts.versions import V1, V2, later

LATEST_CONTRACT = Contract(
    routes=operations.ROUTES,
    purpose="Plans and drives runs, and owns control state only. Its proof is step acceptance and the run's outcome; "
    "neither proves an admission, an effect or a publication.",
    records=(
        records.AgentRun,
        records.PlanVersion,
        steps.StepDefinition,
        records.StepRun,
        records.Dispatch,
        records.ControlDecision,
        records.Checkpoint,
        records.Interrupt,
        records.Resume,
        records.ControllerLease,
        assessments.ActionEvaluation,
        assessments.Reflection,
        assessments.StepAcceptance,
        graphs.SubgraphVersion,
    ),
    lifecycles=(lifecycles.RUN, lifecycles.PLAN, lifecycles.STEP, lifecycles.BRANCH, lifecycles.INTERRUPT),
    hashes=(
        records.PLAN_HASH,
        records.INPUT_HASH,
        records.OUTPUT_HASH,
        operations.START_HASH,
        operations.REPLAN_HASH,
        operations.RESUME_HASH,
        operations.SUBGRAPH_HASH,
    ),
    requirements=load_requirements("freezeproof_contracts.runtime"),
    key_namespaces=(
        "run: (tenant, principal)",
        "replan: (tenant, run)",
        "resume: (tenant, run)",
        "step and dispatch: (tenant, plan version, step name, attempt)",
        later(V2, "subgraph: (tenant)"),
    ),
    leases=("a created run, until it has a budget", "each dispatched branch"),
    version=V2,
    earlier=(V1,),
    trace=load_trace("freezeproof_contracts.runtime"),
)
CONTRACT = LATEST_CONTRACT.at(V1)
