"""Application's guards and decisions. None does any I/O."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pydantic import JsonValue

from freezeproof_contracts.application.hosts import CURRENT_HOST_CONTRACT, HOST_CONTRACTS, HostContract, Payload
from freezeproof_contracts.application.operations import (
    BAD_AGENT,
    BAD_SCOPE,
    MAX_SCOPE,
    OPEN_WORK,
    UNKNOWN_HOST_CONTRACT,
    UNSUPPORTED_TASK,
    Acknowledge,
    Submit,
)
from freezeproof_contracts.application.records import (
    AgentDefinition,
    AgentState,
    AnswerPolicy,
    Awaited,
    DeliveryState,
    Disposition,
    HostContractStanding,
    HostContractState,
    NormalisedInput,
    Observed,
    PublicationReason,
    PublicationState,
    Removal,
    Result,
    ResultType,
    Route,
    Target,
    TaskClass,
)
from freezeproof_contracts.domain.operations import Citation
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.ids import VersionId
from freezeproof_contracts.knowledge.records import Readiness
from freezeproof_contracts.problems import BACKLOG_FULL, IMMUTABLE, WRONG_STATE, Refusal
from freezeproof_contracts.runtime.steps import plan_fault
from freezeproof_reference.owners.application.store import AckRow, AgentRow, DeliveryRow, InvocationRow, ScopeRow


def require_sound(definition: AgentDefinition) -> None:
    if len({task.name for task in definition.task_classes}) < len(definition.task_classes):
        raise BAD_AGENT("two task classes have the same name")
    for task in definition.task_classes:
        if task.result_type is ResultType.WORK_PRODUCT and not task.plan:
            raise BAD_AGENT(f"{task.name} yields a work product, which only a plan can admit")
        if fault := plan_fault(task.plan):
            raise BAD_AGENT(f"{task.name}: {fault}")


def require_editable(version: AgentRow) -> None:
    if version.state is not AgentState.DRAFT:
        raise IMMUTABLE(f"version {version.version} has been activated")


def host_contract(version: str) -> HostContract:
    if version not in HOST_CONTRACTS:
        raise UNKNOWN_HOST_CONTRACT(f"the versions are {', '.join(HOST_CONTRACTS)}")
    return HOST_CONTRACTS[version]


def require_compatible(definition: AgentDefinition, version: str) -> None:
    if version not in definition.compatibility:
        raise UNKNOWN_HOST_CONTRACT("the agent version does not serve it")


def require_served(state: HostContractState) -> None:
    if state is not HostContractState.SERVED:
        raise UNKNOWN_HOST_CONTRACT(f"it is {state}")


def require_superseded(version: str) -> None:
    host_contract(version)
    if version == CURRENT_HOST_CONTRACT:
        raise WRONG_STATE("the current version has none to take its place")


def require_drained(standing: HostContractStanding) -> None:
    if standing.open_invocation_ids or standing.open_delivery_ids:
        raise OPEN_WORK("`host_contracts` lists them; let them end, cancel them or settle them")


def require_settleable(delivery: DeliveryRow, disposition: Disposition) -> None:
    if delivery.action_id:
        raise WRONG_STATE(f"effects carries it, and has the last word on action {delivery.action_id}")
    if delivery.state is not DeliveryState.OUTCOME_UNKNOWN and disposition is not Disposition.NOT_RECEIVED:
        raise WRONG_STATE("it is known not to have arrived, and is still being tried")


def require_misfit(invocation: InvocationRow) -> None:
    if invocation.waits_for is not Awaited.REPLAN:
        raise WRONG_STATE("the invocation does not wait for a replan")


def replacement_task(invocation: InvocationRow, version: AgentRow) -> TaskClass:
    if version.agent != invocation.agent.agent or version.state is AgentState.DRAFT:
        raise UNSUPPORTED_TASK("that is a draft, or a version of another agent")
    for task in version.definition.task_classes:
        if task.plan and (task.name, task.result_type) == (invocation.task.name, invocation.task.result_type):
            return task
    raise UNSUPPORTED_TASK("that version has no plan for the task class and result type")


def require_supported(definition: AgentDefinition, command: Submit) -> None:
    if (command.task_class, command.wanted) not in [(t.name, t.result_type) for t in definition.task_classes]:
        raise UNSUPPORTED_TASK("it has no task class of that name and result type")


def require_room(unfinished: int, backlog: int, retry_seconds: int) -> None:
    if unfinished >= backlog:
        raise BACKLOG_FULL(f"{unfinished} invocations are unfinished", retry_after_seconds=retry_seconds)


def normalise(raw: Mapping[str, str], contract: HostContract) -> NormalisedInput:
    def given(name: str) -> str:
        return raw.get(contract.input_names.get(name, name), "").strip()

    return NormalisedInput(question=given("question"), locale=given("locale") or "en")


def as_sent(payload: Payload, contract: HostContract) -> dict[str, JsonValue]:
    fields = payload.model_dump(mode="json", exclude_none=True)
    return {contract.payload_names.get(name, name): value for name, value in fields.items()}


def sources_of(result: Result, covered: Iterable[VersionId]) -> list[VersionId]:
    """`covered` stands in for what went into a result that does not say."""
    cited = (each.document_version_id for each in result.citations)
    product = [result.version_id] if result.version_id else []
    return list(dict.fromkeys([*(covered if result.sources is None else result.sources), *cited, *product]))


def without_headings(citations: Iterable[Citation]) -> list[Citation]:
    """A section's name is the document's own words."""
    return [
        each.model_copy(update={"location": each.location and each.location.model_copy(update={"section": None})})
        for each in citations
    ]


def without_text(result: Result, why: Removal) -> Result:
    return result.model_copy(update={"text": "", "citations": without_headings(result.citations), "text_removed": why})


def payload_without_text(payload: Mapping[str, JsonValue], target: Target) -> dict[str, JsonValue]:
    contract = HOST_CONTRACTS[target.host_contract_version]
    current_names = {theirs: ours for ours, theirs in contract.payload_names.items()}
    whole = Payload.model_validate({current_names.get(name, name): value for name, value in payload.items()})
    citations = whole.citations and without_headings(whole.citations)
    return as_sent(whole.model_copy(update={"text": None, "citations": citations}), contract)


def documents_in_scope(command: Submit, earlier: ScopeRow | None) -> list[VersionId]:
    if earlier and earlier.matter_id != command.matter_id:
        raise BAD_SCOPE("the scope to be widened is in another matter")
    documents = list(dict.fromkeys([*(earlier.document_version_ids if earlier else []), *command.document_version_ids]))
    if len(documents) > MAX_SCOPE:
        raise BAD_SCOPE(f"a scope holds at most {MAX_SCOPE} documents")
    return documents


def needs_clarification(invocation: InvocationRow) -> bool:
    return not (invocation.request.normalised_input.question and invocation.scope.document_version_ids)


def route_for(readiness: Readiness, policy: AnswerPolicy, task: TaskClass) -> Route:
    if readiness is Readiness.BLOCKED or (readiness is Readiness.PARTIAL and not policy.allow_partial):
        return Route.WAIT
    return Route.RUNTIME if task.plan else Route.SIMPLE


def is_passing(refusal: Refusal) -> bool:
    """Whether the same call may succeed later."""
    return refusal.problem.status >= 500 or refusal.problem.status in (408, 429)


@dataclass(frozen=True)
class Facts:
    """What the owners say of a draft, at the moment of judging it."""

    authorized: bool
    lacks_admission: bool
    current: bool
    cited: bool
    complete: bool
    barred: bool = False


def verdict(facts: Facts, policy: AnswerPolicy) -> tuple[PublicationState, PublicationReason]:
    if facts.barred:
        return PublicationState.REJECTED, PublicationReason.SUBJECT_WITHHELD
    if not facts.authorized:
        return PublicationState.REJECTED, PublicationReason.NOT_AUTHORIZED
    if facts.lacks_admission:
        return PublicationState.REJECTED, PublicationReason.NO_ADMISSION
    if not facts.current:
        return PublicationState.REVIEW_REQUIRED, PublicationReason.NOT_CURRENT
    if policy.require_citations and not facts.cited:
        return PublicationState.REVIEW_REQUIRED, PublicationReason.NO_CITATIONS
    if not (facts.complete or policy.allow_partial):
        return PublicationState.REVIEW_REQUIRED, PublicationReason.PARTIAL_COVERAGE
    return PublicationState.PUBLISHED, PublicationReason.ELIGIBLE


def in_doubt(state: DeliveryState) -> bool:
    """Whether an attempt that has not been answered may have reached the consumer."""
    return state in (DeliveryState.IN_FLIGHT, DeliveryState.OUTCOME_UNKNOWN)


def observed(delivery: DeliveryRow, command: Acknowledge) -> Observed:
    if delivery.remote_correlation not in (None, command.remote_correlation):
        return Observed.INVALID
    return Observed.ACKNOWLEDGED if command.received else Observed.NO_ACKNOWLEDGEMENT


def says_the_same(row: AckRow, command: Acknowledge) -> bool:
    if (row.remote_correlation, row.received) != (command.remote_correlation, command.received):
        return False
    return TEXT_HASH.matches(row.raw_hash, {"text": command.raw}) if row.raw_hash else command.raw is None
