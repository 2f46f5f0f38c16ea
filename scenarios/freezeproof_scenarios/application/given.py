"""The journey from documents to an acknowledged notice, as stages that any check may take one by one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from freezeproof.checks import Stage, call
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.hosts import Subject
from freezeproof_contracts.application.records import (
    AckObservation,
    AgentVersion,
    AnswerPolicy,
    Delivery,
    DeliveryState,
    Disposition,
    Invocation,
    InvocationState,
    PublicationDecision,
    Settlement,
    Target,
    TaskClass,
)
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.operations import Move
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.operations import Draft, Mutation, Withdraw
from freezeproof_contracts.domain.records import AdmissionReceipt, Judgement, Kind
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.ids import InvocationId, MatterId, VersionId
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.operations import Call, Role
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.records import AgentRun, Interrupt
from freezeproof_contracts.runtime.steps import CapabilityTask, InterruptTask, ModelTask
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.versions import V2
from freezeproof_contracts.world import hosts
from freezeproof_faults.world.hosts import Applied, Hosts
from freezeproof_faults.world.providers import Recipe
from freezeproof_scenarios._named_fields import fields_of
from freezeproof_scenarios.application import agents
from freezeproof_scenarios.capability import given as capability_given
from freezeproof_scenarios.domain import given as domain_given
from freezeproof_scenarios.effects import given as effects_given
from freezeproof_scenarios.knowledge import given as knowledge_given
from freezeproof_scenarios.model_gateway import given as gateway_given
from freezeproof_scenarios.security.given import allow_all

HOST = "portal"
QUESTION = "How many days of written notice end the lease?"
TWO_TEXTS = (domain_given.LEASE, "Letter to the tenant\n\nWe gave written notice on the third of May.\n")
RECEIVE = call(hosts.receive)
"""The boundaries of a message to a host."""

_RUNNERS = ("runtime", "capability", "model-gateway", "effects")


def observer(s: Stage) -> Stage:
    """A caller who reads what is stored, whatever the policy now lets the stage's principal see."""
    return s.as_(roles=[Role.SERVICE]) if s.speaks(V2) else s


@dataclass
class Journey:
    """One request in a matter of its own.

    The stages are methods, in the order of `stages`. Every key is fixed, so after a crash a stage may simply be taken
    again: it does what is left, waits for leases to run out, and insists that it got where it was going.
    """

    s: Stage
    task: TaskClass = agents.MEMO
    name: str = "journey"
    """Tells apart the keys of two journeys in one tenant."""
    texts: Sequence[str] = (domain_given.LEASE,)
    indexed: int | None = None
    """How many of the documents the index gets. By default, all."""
    policy: AnswerPolicy = field(default_factory=AnswerPolicy)
    title: str = "Unit 4 lease"
    question: str = QUESTION
    delivery_tool: str | None = None
    """With a name, the delivery is a side effect through this tool."""
    changes: dict[str, Any] = field(default_factory=dict)
    """To the `submit` command."""

    matter_id: MatterId = field(init=False, repr=False)
    documents: list[VersionId] = field(init=False, repr=False)
    agent: AgentVersion = field(init=False, repr=False)
    invocation_id: InvocationId = field(init=False, repr=False)

    def key(self, purpose: str) -> str:
        return f"{self.name}-{purpose}"

    @property
    def stages(self) -> dict[str, Callable[[], object]]:
        """By name, in order. Those that the task class has no use for are left out."""
        asks = any(isinstance(step.task, InterruptTask) for step in self.task.plan)
        stages: list[Callable[[], object]] = [self.set_up, self.request]
        stages += [self.draft, self.decide] if asks else []
        stages += [self.finish, self.publish] if self.task.plan else []
        stages += [self.deliver]
        stages += [self.invalidate, self.notify, self.acknowledge] if asks else []
        return {stage.__name__: stage for stage in stages}

    def through(self, last: str) -> Self:
        """Take every stage up to and including this one."""
        names = list(self.stages)
        for name in names[: names.index(last) + 1]:
            self.stages[name]()
        return self

    # The stages

    def set_up(self) -> None:
        """A policy if there is none, the matter with its documents and index, and the agent with all that it needs."""
        s = self.s
        if s.call(security.epoch()).policy_version_id is None:
            allow_all(s)
        self.matter_id = s.call(domain.open_matter(idempotency_key=self.key("matter"), title=self.title)).id
        drafts = [domain_given.draft(Kind.DOCUMENT, f"document-{n}", text) for n, text in enumerate(self.texts, 1)]
        self.documents = self._admit("documents", domain_given.write(*drafts)).version_ids
        if served := self.documents[: self.indexed]:
            self.index(served)
        self._set_up_agent()

    def _set_up_agent(self) -> None:
        s, tasks = self.s, [step.task for step in self.task.plan]
        if not tasks or any(isinstance(task, ModelTask | CapabilityTask) for task in tasks):
            self._qualify_model()
        if any(isinstance(task, CapabilityTask) for task in tasks):
            self._offer_capability()
        if self.delivery_tool:
            delivering = effects_given.operation(name="deliver")
            s.call(effects.register_tool(tool=self.delivery_tool, version="1", operations=[delivering]))
        self.agent = agents.active(s, agents.definition(self.task, answer_policy=self.policy), agent=self.key("agent"))

    def request(self) -> Invocation:
        """Submit, and have application start the run or, on the simple route, answer and deliver."""
        self.submit()
        return self.take_up()

    def take_up(self) -> Invocation:
        """The same, for a request that has been submitted."""
        self._until("application", "the request is taken up", self._taken_up, "application", "model-gateway")
        return self.invocation()

    def draft(self) -> Interrupt:
        """Run as far as the question to a person."""
        self._until("runtime", "the run comes to its interrupt", self.interrupts, *_RUNNERS)
        return self.interrupts()[0]

    def decide(self, judgement: Judgement = Judgement.ACCEPT) -> None:
        """The person decides in the domain, and the run is told. It has not yet gone on."""
        asked = self.interrupts()[0]
        assert asked.proposal
        deciding = domain.decide(
            idempotency_key=self.key("decision"), matter_id=self.matter_id, proposal=asked.proposal, judgement=judgement
        ).but(content_hash=asked.content_hash)
        decision = self.s.as_("reviewer").call(deciding)
        self.s.call(
            runtime.resume(idempotency_key=self.key("resume"), interrupt_id=asked.id, human_decision_id=decision.id)
        )

    def finish(self) -> AgentRun:
        """The run admits its product and completes. Application has not yet looked."""
        self._until("runtime", "the run ends", lambda: self.run().outcome, *_RUNNERS)
        run = self.run()
        ending = fields_of(run, "state", "stop_reason")
        self.s.expect("the run completes", ending, equals={"state": "completed", "stop_reason": None}, by="runtime")
        return run

    def publish(self) -> PublicationDecision:
        """The result is published, and its delivery is in the outbox."""
        decision = self.s.call(self.publishing())
        self.s.expect("a sound result is published", decision.reason, equals="eligible", by="application")
        return decision

    def deliver(self) -> Delivery:
        self._until("application", "the result is sent", lambda: self._sent(self.results()), "application", "effects")
        return self.results()[0]

    def invalidate(self) -> AdmissionReceipt:
        """New evidence contradicts the product, which then needs review. Nobody has been told."""
        return self._admit("evidence", domain_given.evidence_against(self.version_id))

    def notify(self) -> Delivery:
        self._until("application", "the notice is sent", lambda: self._sent(self.notices()), "domain", "application")
        return self.notices()[0]

    def acknowledge(self) -> AckObservation:
        """The consumer acknowledges the notice."""
        return self.s.call(self.acknowledging(self.notices()[0]))

    # Other ways to go

    def submit(self) -> Invocation:
        """Submit, and do no work."""
        invocation = self.s.call(self.submitting())
        self.invocation_id = invocation.id
        return invocation

    def another(self, name: str, task: TaskClass | None = None, **changes: Any) -> Self:
        """A further request over the same documents, which is set up and goes on from `request`."""
        other = replace(self, name=name, task=task or self.task, **changes)
        other.matter_id, other.documents = self.matter_id, self.documents
        other._set_up_agent()
        return other

    def index(self, documents: list[VersionId]) -> None:
        """Have a generation of these documents serve."""
        s, key = self.s, self.key(f"generation-{len(documents)}")
        declared = s.call(
            knowledge.declare(idempotency_key=key, matter_id=self.matter_id, document_version_ids=documents)
        )
        if declared.state in ("declared", "processing", "staged"):
            s.call(knowledge_given.activation(s, knowledge_given.built(s, declared)).but(idempotency_key=key))

    def withdraw_support(self) -> AdmissionReceipt:
        """In place of `invalidate`: the first document is withdrawn, so what cites it is stale."""
        return self._admit("withdrawal", Withdraw(type="withdraw", version_id=self.documents[0]))

    # Calls, not yet sent

    def submitting(self) -> Call[Invocation]:
        return application.submit(
            idempotency_key=self.key("request"),
            host=HOST,
            agent=self.agent.agent,
            task_class=self.task.name,
            wanted=self.task.result_type,
            matter_id=self.matter_id,
            document_version_ids=self.documents,
            input={"question": self.question},
            delivery_tool=self.delivery_tool,
        ).but(**self.changes)

    def publishing(self) -> Call[PublicationDecision]:
        return application.publish(idempotency_key=self.key("publication"), invocation_id=self.invocation_id)

    def acknowledging(self, delivery: Delivery) -> Call[AckObservation]:
        return application.acknowledge(
            idempotency_key=self.key("acknowledgement"),
            delivery_id=delivery.id,
            remote_correlation=delivery.remote_correlation or "unheard-of",
        )

    def delivering(self, host: str, version: str = "2", tool: str | None = None) -> Call[Delivery]:
        """Of the published result, to one more consumer. Each has a key of its own."""
        publication_id = self.invocation().publication_id
        self.s.require("the result is published", publication_id)
        assert publication_id
        target = Target(host=host, host_contract_version=version, tool=tool)
        return application.deliver(idempotency_key=self.s.key(), publication_id=publication_id, target=target)

    # Reads

    def reread(self, delivery: Delivery) -> Delivery:
        return observer(self.s).call(application.delivery(delivery_id=delivery.id))

    def invocation(self) -> Invocation:
        return observer(self.s).call(application.invocation(invocation_id=self.invocation_id))

    def runs(self) -> list[AgentRun]:
        """All in the matter, whatever application has recorded."""
        return observer(self.s).items(runtime.runs(matter_id=self.matter_id))

    def run(self) -> AgentRun:
        found = observer(self.s).items(runtime.runs(invocation_id=self.invocation_id))
        self.s.expect("an invocation has one run", len(found), equals=1, by="application")
        return found[0]

    def interrupts(self) -> list[Interrupt]:
        return observer(self.s).items(runtime.interrupts(run_id=self.run().id))

    @property
    def version_id(self) -> VersionId:
        """The work product, as the domain has it."""
        products = observer(self.s).items(domain.versions(matter_id=self.matter_id, kind=Kind.WORK_PRODUCT))
        self.s.require("a work product has been admitted", products)
        return products[0].id

    def publications(self) -> list[PublicationDecision]:
        return observer(self.s).items(application.publications(invocation_id=self.invocation_id))

    def results(self) -> list[Delivery]:
        """The deliveries of the result."""
        found = observer(self.s).items(application.deliveries(invocation_id=self.invocation_id))
        return [each for each in found if each.subject is not Subject.INVALIDATION]

    def notices(self) -> list[Delivery]:
        return observer(self.s).items(
            application.deliveries(invocation_id=self.invocation_id, subject=Subject.INVALIDATION)
        )

    def applied(self, host: str = HOST) -> list[Applied]:
        """What the host really acted on, from any journey of the tenant."""
        return self.s.world(Hosts).applied(self.s.tenant, host)

    def _until(self, owner: str, clause: str, reached: Callable[[], object], *modules: str) -> None:
        self.s.settle(*modules, until=reached)
        self.s.expect(clause, bool(reached()), by=owner)

    def _taken_up(self) -> bool:
        invocation = self.invocation()
        return bool(invocation.run_id) or invocation.state not in (InvocationState.ROUTING, InvocationState.WORKING)

    def _sent(self, deliveries: list[Delivery]) -> bool:
        return {each.state for each in deliveries} == {DeliveryState.SENT}

    def _admit(self, purpose: str, mutation: Mutation | Draft) -> AdmissionReceipt:
        s, key = self.s, self.key(purpose)
        if earlier := s.items(domain.receipts(matter_id=self.matter_id, idempotency_key=key)):
            return earlier[0]
        return s.call(domain_given.admission(s, self.matter_id, mutation, idempotency_key=key, proposal=key))

    def _qualify_model(self) -> None:
        registered = self.s.call(gateway_given.registration(self.s).but(idempotency_key="journey-model"))
        qualified = self.s.call(gateway.qualify(qualification_id=registered.id))
        self.s.require("a model is qualified to draft", qualified.state == "qualified")

    def _offer_capability(self) -> None:
        s, key = self.s, {"idempotency_key": "journey-capability"}
        drafting = capability.draft_version(
            **key, capability=capability_given.DRAFTING, definition=capability_given.definition()
        )
        version = s.call(capability.version(version_id=s.call(drafting).id))
        moves = [Move.REGISTER, Move.ACTIVATE] if version.state == "draft" else [Move.ACTIVATE]
        version = capability_given.moved(s, version, *moves)
        recipe = Recipe(role=gateway_given.ROLE).model_dump(mode="json")
        bound = s.call(capability_given.binding(s, version, config=recipe, **key))
        s.call(capability.run_conformance(**key, binding_id=bound.id))
        decision = s.call(capability_given.deciding(s, bound, **key))
        s.require("a provider is eligible to draft", decision.state == "eligible")


def settling(s: Stage, delivery: Delivery, disposition: str) -> Call[Settlement]:
    return application.settle_delivery(
        idempotency_key=s.key(),
        delivery_id=delivery.id,
        disposition=Disposition(disposition),
        evidence="The host's operator looked it up.",
    )


def drafting_answers(journey: Journey, version: str, **changes: Any) -> AgentVersion:
    """Activate the next version of the drafting capability, and a version of the agent whose plan assumes it."""
    offered = capability_given.drafting(journey.s, model=False, quality_floor=0, **changes)
    journey.task = agents.brief(offered.version.id)
    return agents.active(journey.s, agents.definition(journey.task), version, journey.agent.agent)


def misfit(s: Stage) -> tuple[Journey, AgentVersion]:
    """An invocation that waits for a replan, and a version whose plan would fit."""
    journey = Journey(s, agents.LOOKUP, "misfit").through("set_up")
    drafting_answers(journey, "planned")
    journey.submit()
    fitting = drafting_answers(journey, "fitting", meaning=2)
    s.require("the plan no longer fits", journey.take_up().waits_for == "replan")
    return journey, fitting


def host_contract_states(s: Stage) -> dict[str, str]:
    return {each.version: each.state for each in s.call(application.host_contracts()).versions}
