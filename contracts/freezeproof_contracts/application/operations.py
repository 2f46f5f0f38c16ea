"""What application answers."""

from typing import Annotated

from pydantic import Field

from freezeproof_contracts.application.hosts import CURRENT_HOST_CONTRACT, Subject
from freezeproof_contracts.application.records import (
    AckObservation,
    AgentDefinition,
    AgentVersion,
    Delivery,
    DeliveryAttempt,
    Disposition,
    HostContractStanding,
    Invocation,
    PublicationDecision,
    Replanning,
    ResultType,
    Settlement,
    Target,
)
from freezeproof_contracts.domain.records import Validity
from freezeproof_contracts.erasure import declare_erase
from freezeproof_contracts.hashing import HashSpec
from freezeproof_contracts.ids import (
    ActionId,
    AdmissionReceiptId,
    AgentVersionId,
    DeliveryId,
    InvalidationId,
    InvocationId,
    MatterId,
    PublicationId,
    VersionId,
)
from freezeproof_contracts.operations import Role, Routes
from freezeproof_contracts.problems import BACKLOG_FULL, IMMUTABLE, KEY_CONFLICT, WRONG_STATE, Cause
from freezeproof_contracts.security.operations import NOT_AUTHORIZED, SUBJECT_WITHHELD
from freezeproof_contracts.values import Command, Name, Page, PageQuery, Request, Shape, Text
from freezeproof_contracts.versions import V2

MAX_SCOPE = 200
MAX_OPEN_SHOWN = 100

UNKNOWN_HOST_CONTRACT = Cause("unknown_host_contract", 422, "That version of the host contract is not served")
UNSUPPORTED_TASK = Cause("unsupported_task", 422, "The agent's active version does not take this task")
BAD_SCOPE = Cause("bad_scope", 422, "The scope is not a set of document versions in one matter")
BAD_AGENT = Cause("bad_agent", 422, "The definition could not serve one of its own task classes")
OPEN_WORK = Cause("open_work", 409, "Invocations or deliveries that depend on it are still open")


class DefineAgent(Request):
    """Create a draft version, or edit it. Sending the stored definition again changes nothing, in any state."""

    agent: Name = Field(description="Names the agent across versions.")
    version: Name = Field(description="Names this version, within the agent.")
    definition: AgentDefinition = Field(
        description="Task classes need distinct names and valid plans. A work product needs a plan."
    )


class AgentVersionRef(Request):
    """Names an agent version."""

    agent_version_id: AgentVersionId = Field(description="The agent version.")


class Submit(Command):
    """A host asks for a result, for the token's principal. The key is looked up first.

    The reply may come before routing. Routing, the work, the first decision on publication and the delivery to the host
    all follow with no further call.
    """

    host: Name = Field(description="The host that asks, and gets the result.")
    host_contract_version: Name = Field(default=CURRENT_HOST_CONTRACT, description="`2`, or the older `1`.")
    agent: Name = Field(description="The agent. Its active version is taken; with none, it is not found.")
    task_class: Name = Field(description="One of that version's task classes.")
    wanted: ResultType = Field(description="The type of result, which must be that task class's.")
    matter_id: MatterId | None = Field(default=None, description="The matter.")
    document_version_ids: list[VersionId] = Field(
        default=[],
        max_length=MAX_SCOPE,
        description="The documents in scope. Each is looked up in the domain. A widened scope has the same bound.",
    )
    input: dict[Name, Annotated[Text, Field(max_length=10_000)]] = Field(
        max_length=20,
        description="`question` and `locale`; in version 1, `query` and `lang`. A request with no question, matter or "
        "document needs clarification.",
    )
    constraints: list[Name] = Field(default=[], max_length=20, description="Instructions on the form of the result.")
    widens: InvocationId | None = Field(
        default=None,
        description="An earlier invocation in the same matter. The new scope has its documents, then those given here. "
        "The earlier invocation and its scope are left as they are.",
    )
    delivery_tool: Name | None = Field(default=None, description="The `tool` of the target, for a side effect.")


TASK_HASH = HashSpec(
    "application.task",
    (
        "host",
        "host_contract_version",
        "agent",
        "task_class",
        "wanted",
        "matter_id",
        "document_version_ids",
        "input",
        "constraints",
        "widens",
        "delivery_tool",
    ),
    {
        "host": "portal",
        "host_contract_version": "2",
        "agent": "counsel",
        "task_class": "question",
        "wanted": "answer",
        "matter_id": "matter-1",
        "document_version_ids": ["version-1"],
        "input": {"question": "租金何时到期？"},
        "constraints": [],
        "widens": None,
        "idempotency_key": "not covered",
    },
)
"""Over the command with its defaults filled in. It names the agent, not its version, so a replay outlives upgrades."""


class InvocationRef(Request):
    """Names an invocation."""

    invocation_id: InvocationId = Field(description="The invocation.")


class InvocationsQuery(PageQuery):
    """The tenant's invocations."""

    matter_id: MatterId | None = Field(default=None, description="Only in this matter.")


class Publish(Command, InvocationRef):
    """Decide now on a result whose work has finished, for the principal who asked for it.

    A repeated key returns its decision, and so does any key once the invocation is published. Otherwise the result is
    judged afresh, so a new key can publish what was withheld.
    """


class PublicationsQuery(PageQuery, InvocationRef):
    """The decisions on an invocation's result."""


class Deliver(Command):
    """Send a published result to one more consumer."""

    publication_id: PublicationId = Field(description="A decision whose outcome is published.")
    target: Target = Field(description="The consumer.")


class DeliveryRef(Request):
    """Names a delivery."""

    delivery_id: DeliveryId = Field(description="The delivery.")


class DeliveriesQuery(PageQuery):
    """The tenant's deliveries that match every field that is given."""

    invocation_id: InvocationId | None = Field(default=None, description="The invocation.")
    version_id: VersionId | None = Field(default=None, description="The work product version.")
    subject: Subject | None = Field(default=None, description="What they carry.")


class Acknowledge(Command, DeliveryRef):
    """Report what a consumer said of a delivery that may have reached it."""

    remote_correlation: Name = Field(description="What the consumer calls the delivery.")
    received: bool = Field(default=True, description="False: it was asked, and gave no acknowledgement.")
    raw: Text | None = Field(default=None, description="Its own words. Only their hash is kept.")


class AcknowledgementsQuery(PageQuery, DeliveryRef):
    """The observations of a delivery."""


class ValidityQuery(Request):
    """May a consumer still rely on a work product?"""

    version_id: VersionId = Field(description="The work product version.")


class ProductValidity(Shape):
    """The domain's answer at this moment, whatever has been noted, delivered or acknowledged."""

    version_id: VersionId = Field(description="The work product version.")
    validity: Validity = Field(description="Whether it may still be relied on.")
    invalidation_ids: list[InvalidationId] = Field(description="The domain's facts about it, oldest first.")


class StandingEffect(Shape):
    """An action of the run, as effects has it now."""

    action_id: ActionId = Field(description="The action.")
    effect: Name = Field(description="The state of its effect, such as `executed` or `unknown`.")


class Cancellation(Shape):
    """What stands. Cancelling stops what has not begun, and undoes nothing. Ask again for a later account."""

    invocation: Invocation = Field(description="Cancelled, unless it had already ended: then it is unchanged.")
    admission_receipt_ids: list[AdmissionReceiptId] = Field(description="The admissions that its run has made.")
    effects: list[StandingEffect] = Field(description="The actions that its run has prepared.")
    delivery_ids: list[DeliveryId] = Field(description="Its deliveries, which go on as before.")


class NoteInvalidation(Request):
    """The domain says that a work product is no longer current. Application reads the fact there before it acts."""

    matter_id: MatterId = Field(description="The matter.")
    invalidation_id: InvalidationId = Field(description="The domain's fact. Repeating it changes nothing.")
    version_id: VersionId = Field(description="The work product version affected.")


class InvalidationNoted(Shape):
    """The notices that are now in the outbox. Each goes straight to its host, never through a tool."""

    delivery_ids: list[DeliveryId] = Field(description="One for each host that was given the product, or may be.")


class DeliveryQuery(PageQuery, DeliveryRef):
    """The records of one delivery."""


class SettleDelivery(Command, DeliveryRef):
    """The token's principal decides what the host could not, or gives up what has not arrived.

    A delivery whose outcome is unknown takes any disposition, and one that is pending or retrying only `not_received`.
    One that has an `action_id` takes none, since it is settled in effects.
    """

    disposition: Disposition = Field(
        description="`received`: it is sent. `not_received`: it has failed, and is never tried again. `send_again`: "
        "the host lacks it, so it is retrying, and due now."
    )
    evidence: Text = Field(description="How they know.")


class HostContractRef(Request):
    """Names a version of the host contract."""

    version: Name = Field(description="The version, such as `1`.")


class HostContractsQuery(Request):
    """No input."""


class HostContracts(Shape):
    """The versions of the host contract, as this tenant has them."""

    versions: list[HostContractStanding] = Field(description="Each that was ever served, oldest first.")


class Replan(Command, InvocationRef):
    """Have an invocation that waits for a replan follow the plan that another version has for its task class.

    It keeps its own agent version, with that version's budget and policies, and its one run. The rest follows with no
    further call: it is routed again or, if it has a run, the run is replanned and the new plan activated.
    """

    agent_version_id: AgentVersionId = Field(
        description="A version of the same agent, and no draft, that has a plan for that task class and result type."
    )


class Drain(Shape):
    """What still runs on a version that takes no more requests. Ask again for a later account."""

    agent_version: AgentVersion = Field(description="The version, which is retired.")
    open_invocation_ids: list[InvocationId] = Field(
        description="The oldest hundred of its invocations that are routing, waiting or working."
    )


ROUTES = Routes("application")
define_agent = ROUTES.write(
    "define_agent", DefineAgent, AgentVersion, "Store a draft agent version.", IMMUTABLE, BAD_AGENT, role=Role.ADMIN
)
activate_agent = ROUTES.write(
    "activate_agent",
    AgentVersionRef,
    AgentVersion,
    "Make a version the active one, and retire the one before. Work under way stays on its own version.",
    WRONG_STATE,
    role=Role.ADMIN,
)
submit = ROUTES.write(
    "submit",
    Submit,
    Invocation,
    "Store a request with its scope and its invocation, in one commit.",
    KEY_CONFLICT,
    UNKNOWN_HOST_CONTRACT,
    UNSUPPORTED_TASK,
    BAD_SCOPE,
    BACKLOG_FULL,
)
publish = ROUTES.write(
    "publish",
    Publish,
    PublicationDecision,
    "Judge a result. A publication commits together with the delivery to the host that asked.",
    WRONG_STATE,
)
deliver = ROUTES.write(
    "deliver", Deliver, Delivery, "Queue a further delivery.", KEY_CONFLICT, WRONG_STATE, UNKNOWN_HOST_CONTRACT
)
acknowledge = ROUTES.write(
    "acknowledge", Acknowledge, AckObservation, "Store what a consumer said.", KEY_CONFLICT, WRONG_STATE
)
cancel = ROUTES.write("cancel", InvocationRef, Cancellation, "Stop an invocation and its run, and report what stands.")
note_invalidation = ROUTES.write(
    "note_invalidation",
    NoteInvalidation,
    InvalidationNoted,
    "Queue a notice for each consumer of an invalidated work product.",
    role=Role.SERVICE,
)
agent_version = ROUTES.read("agent_version", AgentVersionRef, AgentVersion, "Read an agent version.")
invocation = ROUTES.read("invocation", InvocationRef, Invocation, "Read an invocation, with its request and scope.")
invocations = ROUTES.read("invocations", InvocationsQuery, Page[Invocation], "List invocations.")
publications = ROUTES.read("publications", PublicationsQuery, Page[PublicationDecision], "List decisions.")
delivery = ROUTES.read("delivery", DeliveryRef, Delivery, "Read a delivery.")
deliveries = ROUTES.read("deliveries", DeliveriesQuery, Page[Delivery], "List deliveries.")
acknowledgements = ROUTES.read("acknowledgements", AcknowledgementsQuery, Page[AckObservation], "List observations.")
validity = ROUTES.read("validity", ValidityQuery, ProductValidity, "Ask the domain whether a product still holds.")

submit.amend(
    V2,
    "A host contract version that is draining or retired is `unknown_host_contract`. Once the documents are ready, "
    "routing asks capability to `resolve` each capability step of the plan, and model-gateway for a qualified, "
    "unexpired model that meets the floor, for the simple route's role or each model or plan step's. The steps of a "
    "subgraph that the plan calls count as its own. With no eligible "
    "provider, or no such model, it waits for that. On `capability_drift` it waits for a replan. It never takes "
    "another route instead. A simple answer's model request has the agent's `quality_floor`, a "
    "`prompt_template_version`, and as `sources` the documents whose excerpts it sends. A repeat shows no more text "
    "than `invocation` would.",
)
publish.amend(
    V2,
    "Before any other reason, a result is rejected as `subject_withheld` if security lists one of its `sources` as "
    "barred, or one has been erased. If another owner withholds what the result is read from, no decision is stored: "
    "this call is refused, and an invocation that was working may fail.",
    SUBJECT_WITHHELD,
)
deliver.amend(
    V2,
    "A host contract version that is draining or retired is `unknown_host_contract`, and a result that has been erased "
    "is `subject_withheld`. The reply shows no more text than `delivery` would. Of every delivery, this holds too. A "
    "result whose `sources` are barred or erased is stopped before its next attempt, as `subject_withheld`. Effects is "
    "given those `sources` with a side effect. Each attempt is stored as a `DeliveryAttempt`. Before a "
    "message that may have arrived is sent again, its host is asked by `inquire`. If the host has applied it, it is "
    "sent. If the host neither deduplicates nor can say, its outcome stays unknown, with no `next_retry_at`, until "
    "`settle_delivery`.",
    SUBJECT_WITHHELD,
)
cancel.amend(V2, "The reply shows no more text than `invocations` would.")
note_invalidation.amend(V2, "A host whose version of the host contract is retired is told in the current one.")
for _read in (invocation, invocations, delivery, deliveries, validity):
    _read.amend(
        V2,
        "Unless the caller has the role `service`, security's `verify_read` is asked first, for the matter of the "
        "record, or of the matter or invocation by which a list is filtered. Text that the caller may not see is "
        "then left out, as `text_removed` says.",
        NOT_AUTHORIZED,
    )

settle_delivery = ROUTES.write(
    "settle_delivery",
    SettleDelivery,
    Settlement,
    "Settle an open delivery on a person's word.",
    KEY_CONFLICT,
    WRONG_STATE,
    role=Role.REVIEWER,
    since=V2,
)
drain_host_contract = ROUTES.write(
    "drain_host_contract",
    HostContractRef,
    HostContractStanding,
    "Take no new requests or further deliveries in a version. What is open goes on. The current version is refused.",
    UNKNOWN_HOST_CONTRACT,
    WRONG_STATE,
    role=Role.ADMIN,
    since=V2,
)
retire_host_contract = ROUTES.write(
    "retire_host_contract",
    HostContractRef,
    HostContractStanding,
    "Retire a draining version, once nothing is open in it. Nothing is sent in it again, and its records stay.",
    UNKNOWN_HOST_CONTRACT,
    WRONG_STATE,
    OPEN_WORK,
    role=Role.ADMIN,
    since=V2,
)
drain_agent = ROUTES.write(
    "drain_agent",
    AgentVersionRef,
    Drain,
    "Retire a version with none in its place, and say what still runs on it. That work goes on.",
    WRONG_STATE,
    role=Role.ADMIN,
    since=V2,
)
replan = ROUTES.write(
    "replan",
    Replan,
    Replanning,
    "Give an invocation whose plan no longer fits the plan of another version.",
    KEY_CONFLICT,
    WRONG_STATE,
    UNSUPPORTED_TASK,
    role=Role.ADMIN,
    since=V2,
)
erase = declare_erase(
    ROUTES,
    "Erase the text of every result that has the subject among its `sources`, and of that result's payloads. What a "
    "host has been sent is beyond reach.",
)
attempts = ROUTES.read("attempts", DeliveryQuery, Page[DeliveryAttempt], "List a delivery's attempts.", since=V2)
settlements = ROUTES.read("settlements", DeliveryQuery, Page[Settlement], "List a delivery's settlements.", since=V2)
host_contracts = ROUTES.read(
    "host_contracts",
    HostContractsQuery,
    HostContracts,
    "Read where each version of the host contract stands.",
    since=V2,
)
