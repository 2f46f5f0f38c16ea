"""What the runtime answers."""

from pydantic import Field

from freezeproof_contracts.erasure import declare_erase
from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.ids import (
    AdmissionReceiptId,
    AgentVersionId,
    HumanDecisionId,
    InvocationId,
    MatterId,
    PlanVersionId,
    RunId,
    StepRunId,
    VersionId,
)
from freezeproof_contracts.model_gateway.records import Amount
from freezeproof_contracts.operations import Role, Routes
from freezeproof_contracts.problems import BACKLOG_FULL, IMMUTABLE, KEY_CONFLICT, LEASE_LOST, WRONG_STATE, Cause
from freezeproof_contracts.runtime.graphs import Persistence, SubgraphVersion
from freezeproof_contracts.runtime.records import (
    AgentRun,
    AnswerPolicy,
    Checkpoint,
    Compatibility,
    Interrupt,
    InterruptId,
    PlanVersion,
    RunState,
    StepRun,
)
from freezeproof_contracts.runtime.steps import MAX_STEPS, StepDefinition
from freezeproof_contracts.security.operations import NOT_AUTHORIZED, SUBJECT_WITHHELD
from freezeproof_contracts.values import Command, Count, Hash, JsonObject, Name, Page, PageQuery, Request, Text
from freezeproof_contracts.versions import V2

INVALID_PLAN = Cause("invalid_plan", 422, "The steps do not form a plan that can be run")
DECISION_REQUIRED = Cause("human_decision_required", 422, "The domain holds no such decision in force on the proposal")
RESULT_CONFLICT = Cause("result_conflict", 409, "Another result has already arrived for this attempt")
WRONG_PAYLOAD_VERSION = Cause("wrong_payload_version", 422, "The interrupt takes another layout of answer")


class Steps(Request):
    """The steps of a plan."""

    steps: list[StepDefinition] = Field(
        min_length=1,
        max_length=MAX_STEPS,
        description="Names are unique, dependencies are in the list, and there is no cycle.",
    )


class StartRun(Command, Steps):
    """Store a run, as `created`, with its first plan activated. Background work does the rest.

    The token's principal must be allowed to `run` the matter. A replay needs no current authorization.
    """

    matter_id: MatterId = Field(description="A matter that the domain knows.")
    invocation_id: InvocationId | None = Field(default=None, description="A label to find it by. It grants nothing.")
    agent_version_id: AgentVersionId | None = Field(default=None, description="A label too.")
    document_version_ids: list[VersionId] = Field(
        default=[],
        max_length=1000,
        description="Current document versions of the matter. Retrieval reads these (with none, the whole matter), "
        "and results are accepted only while they are current.",
    )
    input: JsonObject = Field(default={}, description="The task's input, which steps may select from.")
    budget_limit: Amount = Field(default="10", description="The limit of the budget opened for it in model-gateway.")
    answer_policy: AnswerPolicy = Field(
        default=AnswerPolicy.REQUIRE_EVIDENCE,
        description="With `best_effort`, it goes on when retrieval finds nothing.",
    )


START_HASH = HashSpec(
    "runtime.start",
    (
        "matter_id",
        "invocation_id",
        "agent_version_id",
        "document_version_ids",
        "input",
        "budget_limit",
        "answer_policy",
        "steps",
    ),
    {"matter_id": "matter-1", "input": {"query": "租金"}, "budget_limit": "10", "idempotency_key": "not covered"},
)


class RunRef(Request):
    """Names a run."""

    run_id: RunId = Field(description="The run.")


class Replan(Command, RunRef, Steps):
    """Raise the replan barrier, and store a draft that names the active plan as its previous version.

    From then on the old plan starts nothing, and its open interrupts are withdrawn. Refused if the run has a draft,
    or is still `created`, is stopping or has ended.
    """

    reason: Text = Field(description="Why.")
    document_version_ids: list[VersionId] | None = Field(
        default=None, max_length=1000, description="The documents of the new plan. Absent: those of the old."
    )


REPLAN_HASH = HashSpec(
    "runtime.replan", ("steps", "reason", "document_version_ids"), {"steps": [], "reason": "The tool has changed."}
)


class PlanRef(Request):
    """Names a plan version."""

    plan_version_id: PlanVersionId = Field(description="The plan version.")


class EditPlan(PlanRef, Steps):
    """Replace the steps of a draft, in a run that is not stopping."""


class ResumeRun(Command):
    """Answer one interrupt, which must be open. The token's principal must be allowed to `run` the matter now.

    A replay returns the interrupt that the key first answered, and does nothing else.
    """

    interrupt_id: InterruptId = Field(description="The interrupt.")
    payload: JsonObject = Field(default={}, description="The answer.")
    payload_version: Count = Field(default=1, description="The version of the payload's layout.")
    human_decision_id: HumanDecisionId | None = Field(
        default=None,
        description="Given exactly when the interrupt names a proposal: the domain's latest decision on it. Unless "
        "that accepts or modifies, the run abstains.",
    )
    expected_state: RunState | None = Field(default=None, description="If given, the run must be in this state.")


RESUME_HASH = HashSpec(
    "runtime.resume",
    ("interrupt_id", "payload", "payload_version", "human_decision_id", "expected_state"),
    {"interrupt_id": "interrupt-1", "payload": {"answer": "yes"}, "payload_version": 1},
)


class ReportResult(Request):
    """The result of a delegated step that has begun. It is stored, then judged in the background.

    The same result again changes nothing. One for an attempt that has ended is kept, and never accepted.
    """

    step_run_id: StepRunId = Field(description="The attempt.")
    fencing_token: Count = Field(description="The `fencing_token` of its dispatch.")
    input_hash: Hash = Field(description="The `input_hash` of the inputs on which the worker worked.")
    output: JsonObject = Field(description="The output.")
    admission_receipt_id: AdmissionReceiptId | None = Field(
        default=None, description="An admission made for this attempt. The domain is asked whether that is so."
    )


class RunsQuery(PageQuery):
    """The tenant's runs."""

    matter_id: MatterId | None = Field(default=None, description="Only in this matter.")
    invocation_id: InvocationId | None = Field(default=None, description="Only for this invocation.")


class RunQuery(PageQuery, RunRef):
    """The records of one run."""


class CompatibilityQuery(Request):
    """No input."""


class RegisterSubgraph(Command, Steps):
    """The next version of a subgraph.

    It is an `invalid_plan` if a step admits, needs an admission, plans or calls a subgraph.
    """

    name: Name = Field(description="The subgraph's name.")
    persistence: Persistence = Field(description="What one call knows of those before it.")


SUBGRAPH_HASH = HashSpec(
    "runtime.subgraph",
    ("name", "persistence", "steps"),
    {"name": "研究", "persistence": "per_thread", "steps": []},
    since=V2,
)


class SubgraphsQuery(PageQuery):
    """The tenant's subgraph versions."""

    name: Name | None = Field(default=None, description="Only of this subgraph.")


ROUTES = Routes("runtime")
start_run = ROUTES.write(
    "start_run", StartRun, AgentRun, "Start a run.", KEY_CONFLICT, INVALID_PLAN, NOT_AUTHORIZED, BACKLOG_FULL
)
replan = ROUTES.write(
    "replan", Replan, PlanVersion, "Begin a replan.", KEY_CONFLICT, INVALID_PLAN, WRONG_STATE, NOT_AUTHORIZED
)
edit_plan = ROUTES.write(
    "edit_plan", EditPlan, PlanVersion, "Edit a draft.", IMMUTABLE, INVALID_PLAN, WRONG_STATE, NOT_AUTHORIZED
)
activate_plan = ROUTES.write(
    "activate_plan",
    PlanRef,
    PlanVersion,
    "Activate a draft, supersede the old plan and lower the barrier. For the active plan, it changes nothing.",
    WRONG_STATE,
    NOT_AUTHORIZED,
)
resume = ROUTES.write(
    "resume", ResumeRun, Interrupt, "Answer an interrupt.", KEY_CONFLICT, WRONG_STATE, NOT_AUTHORIZED, DECISION_REQUIRED
)
report_result = ROUTES.write(
    "report_result",
    ReportResult,
    StepRun,
    "Hand in a delegated step's result.",
    RESULT_CONFLICT,
    LEASE_LOST,
    WRONG_STATE,
)
cancel_run = ROUTES.write(
    "cancel_run",
    RunRef,
    AgentRun,
    "Start nothing more, and end the run once all in flight is settled. Nothing is rolled back. A repeat changes "
    "nothing; a run that stopped for another reason, or completed, is refused.",
    WRONG_STATE,
)
run = ROUTES.read("run", RunRef, AgentRun, "Read a run.")
runs = ROUTES.read("runs", RunsQuery, Page[AgentRun], "List runs.")
plans = ROUTES.read("plans", RunQuery, Page[PlanVersion], "List a run's plan versions.")
steps = ROUTES.read("steps", RunQuery, Page[StepRun], "List a run's step runs, with their dispatches and decisions.")
interrupts = ROUTES.read("interrupts", RunQuery, Page[Interrupt], "List a run's interrupts.")
checkpoints = ROUTES.read("checkpoints", RunQuery, Page[Checkpoint], "List a run's checkpoints.")
compatibility = ROUTES.read("compatibility", CompatibilityQuery, Compatibility, "Say which stored runs can resume.")
register_subgraph = ROUTES.write(
    "register_subgraph",
    RegisterSubgraph,
    SubgraphVersion,
    "Register a version of a subgraph.",
    KEY_CONFLICT,
    INVALID_PLAN,
    role=Role.ADMIN,
    since=V2,
)
subgraphs = ROUTES.read(
    "subgraphs",
    SubgraphsQuery,
    Page[SubgraphVersion],
    "List subgraph versions, to a caller whom `security.verify_read` lets read, or who has the role `service`.",
    NOT_AUTHORIZED,
    since=V2,
)
erase = declare_erase(
    ROUTES,
    "Every run that draws on the subject is `erased`, with its plans, step runs, interrupts and child runs. One that "
    "has not ended stops as `forbidden`, and keeps no text that arrives later.",
)

start_run.amend(
    V2,
    "An admit step gives a work product, a finding or evidence the citations of its content. What it writes rests on "
    "each of the step run's `sources`, by a citation or by `rests_on`. With no sources, anything but a document rests "
    "on the plan's documents. "
    "Here, in `replan` and in `edit_plan`, it is an `invalid_plan` if two admit steps take their `decision` from one "
    "step, or if that step does not depend, directly or not, on every other step that the admit step selects from.",
)
start_run.amend(
    V2,
    "A step other than an admit step needs a replan, and does not begin, unless each of its `sources` is a current "
    "version in the matter. A passing fault is retried only while those, and the plan's documents, are current; "
    "otherwise it needs a replan too.",
)
start_run.amend(
    V2,
    "Within a run and its children, whatever their plans and with no conflict key declared, two steps never run at "
    "once if both may use an operation that its tool declares `high_risk`, or both may write to one target of one "
    "tool. A capability step may write to any target of each of its `tools` that has an operation which writes. "
    "The one that waits is `ready` or `dispatched`, and the other keeps its turn until its step run has ended.",
)
start_run.amend(
    V2,
    "A run draws on the documents of its plans, the `sources` of its steps and, at any depth, what their drafts "
    "rested on or cited, what its input and results cite, what it admits, and all that its children draw on. "
    "While one of these is in `security.barred`, it stops as `forbidden` "
    "rather than begin a step or accept a result; an admission that was made stands. A run whose documents, named "
    "sources or input's citations are barred or erased is refused.",
    SUBJECT_WITHHELD,
)
start_run.amend(
    V2,
    "A `budget_share` holds for a step of any class. It bounds all the model requests of one attempt together: its "
    "own, its capability's and its reflection's. The steps of a subgraph have their own shares.",
)
replan.amend(
    V2,
    "Documents or named sources that are barred or erased are refused. A subgraph's run is in the `wrong_state`.",
    SUBJECT_WITHHELD,
)
edit_plan.amend(V2, "Named sources that are barred or erased are refused.", SUBJECT_WITHHELD)
resume.amend(
    V2,
    "If the interrupt has a `content_hash`, a decision that accepts or modifies must have judged that content. If it "
    "has a `payload_version`, the answer must have the same.",
    WRONG_PAYLOAD_VERSION,
)
report_result.amend(
    V2,
    "A branch that is `closed` has not reached an end: it only means that its attempt ended with no result judged. A "
    "result that comes afterwards still arrives, and may be judged `rejected_stale` or `reevaluate`, never `accepted`.",
)
for _read in (run, runs, plans, steps, interrupts):
    _read.amend(
        V2,
        "A caller without the role `service` must pass `security.verify_read` for the matter, and is shown a run that "
        "draws on a barred subject as `withheld`.",
        NOT_AUTHORIZED,
    )
runs.amend(
    V2, "With no `matter_id` the caller must pass it for no matter, and is shown only the matters they may read."
)
for _write in (activate_plan, resume, report_result, cancel_run):
    _write.amend(V2, "The reply is `withheld` unless a read would show the caller its text now.")
start_run.amend(V2, "A replay that has an outcome is `withheld` unless a read would show the caller its text now.")
