"""The journey through every owner, the records that it leaves, and how it must end."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from freezeproof.checks import Stage
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.records import TaskClass
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.steps import StepDefinition, ToolTask
from freezeproof_contracts.security import operations as security
from freezeproof_faults.world.models import Models
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios.application import agents
from freezeproof_scenarios.application.given import Journey
from freezeproof_scenarios.capability import given as capability_given
from freezeproof_scenarios.effects import given as effects_given
from freezeproof_scenarios.model_gateway import given as gateway_given

Records = Mapping[str, Sequence[Any]]
"""By owner."""

TOOL = "registry"
_FILE = StepDefinition(
    name="file",
    task=ToolTask(tool=TOOL, operation=effects_given.OPERATION, target=effects_given.TARGET),
    depends_on=["admit"],
)
FILED_MEMO = agents.MEMO.model_copy(update={"plan": [*agents.MEMO.plan, _FILE]})
FILED_EXTRACT = agents.EXTRACT.model_copy(update={"plan": [*agents.EXTRACT.plan, _FILE]})


@dataclass
class WholeJourney(Journey):
    """The memo is also filed, through a tool that would act twice if it were called twice."""

    task: TaskClass = field(default_factory=lambda: FILED_MEMO)
    measured: bool = False
    """Whether the drafting provider's eligibility rests on release evidence, so that evaluation takes part."""

    def set_up(self) -> None:
        super().set_up()
        s = self.s
        effects_given.tool(s, TOOL)
        if self.measured:
            (version,) = s.items(capability.versions(capability=capability_given.DRAFTING))
            (bound,) = s.items(capability.bindings(version_id=version.id))
            evidence = capability_given.measured(s, bound)
            s.call(capability_given.deciding(s, bound, quality_floor=80, release_evidence_id=evidence))

    def go_on(self, first: str = "request", last: str = "acknowledge") -> None:
        names = list(self.stages)
        for name in names[names.index(first) : names.index(last) + 1]:
            self.stages[name]()

    def records(self) -> Records:
        """What every owner that takes part holds. It may be read at any moment after the set-up."""
        s, matter = self.s, self.matter_id
        steps = [step for run in self.runs() for step in s.items(runtime.steps(run_id=run.id))]
        records = {
            "application": self._of_application(),
            "domain": [
                s.call(domain.matter(matter_id=matter)),
                *s.items(domain.versions(matter_id=matter)),
                *s.items(domain.receipts(matter_id=matter)),
                *s.items(domain.decisions(matter_id=matter)),
                *s.items(domain.invalidations(matter_id=matter)),
            ],
            "knowledge": self._of_knowledge(),
            "runtime": [*self._of_runs(), *steps],
            "capability": self._of_capability(),
            "effects": [
                s.call(effects.tool(tool=TOOL)),
                *(s.call(effects.action(action_id=each.id)) for each in s.items(effects.actions())),
            ],
            "model-gateway": [*s.items(gateway.qualifications()), *s.items(gateway.requests())],
            "security": [s.call(security.epoch()), *s.items(security.policies()), *s.items(security.authorizations())],
        }
        if self.measured:
            records["evaluation"] = [
                *s.items(evaluation.datasets()),
                *s.items(evaluation.runs()),
                *s.items(evaluation.releases()),
            ]
        return records

    def referred_to(self, records: Records) -> Records:
        """The same, with the records that no list shows, and that another owner's refs lead to."""
        s, more = self.s, {owner: list(found) for owner, found in records.items()}
        for run in self.runs():
            if run.budget_id:
                more["model-gateway"].append(s.call(gateway.budget(budget_id=run.budget_id)))
            for refs in (step.refs for step in s.items(runtime.steps(run_id=run.id))):
                if refs.readiness_id:
                    more["knowledge"].append(s.call(knowledge.readiness(readiness_id=refs.readiness_id)))
                if refs.retrieval_id:
                    more["knowledge"].append(s.call(knowledge.retrieval(retrieval_id=refs.retrieval_id)))
        return more

    def _of_application(self) -> list[Any]:
        s = self.s
        found: list[Any] = [s.call(application.agent_version(agent_version_id=self.agent.id))]
        for each in s.items(application.invocations(matter_id=self.matter_id)):
            found += [each, *s.items(application.publications(invocation_id=each.id))]
        for sent in s.items(application.deliveries()):
            found += [sent, *s.items(application.acknowledgements(delivery_id=sent.id))]
        return found

    def _of_knowledge(self) -> list[Any]:
        s = self.s
        found: list[Any] = [s.call(knowledge.serving(matter_id=self.matter_id))]
        for each in s.items(knowledge.generations(matter_id=self.matter_id)):
            found += [each, *s.items(knowledge.items(generation_id=each.id))]
            found.append(s.call(knowledge.manifest(generation_id=each.id)))
        return found

    def _of_runs(self) -> list[Any]:
        found: list[Any] = []
        for run in self.runs():
            found += [run, *self.s.items(runtime.plans(run_id=run.id))]
            found += self.s.items(runtime.interrupts(run_id=run.id))
            found += self.s.items(runtime.checkpoints(run_id=run.id))
        return found

    def _of_capability(self) -> list[Any]:
        s = self.s
        found: list[Any] = [*s.items(capability.invocations())]
        for each in s.items(capability.versions(capability=capability_given.DRAFTING)):
            found += [each, *s.items(capability.bindings(version_id=each.id))]
            found += s.items(capability.eligibilities(version_id=each.id))
        return found


def expect_the_ending(journey: WholeJourney, *, once: Stage | None = None, attempts: Stage | None = None) -> None:
    """How every journey ends, broken or not. The tool can always be asked, so no effect is excused as unknown.

    The verdict goes to the clause of the journey's stage. `once` takes that on repeats, and `attempts` that on calls to
    models, where a row has clauses for them.
    """
    _expect_nothing_twice(once or journey.s, journey)
    _expect_an_attempt_for_each_model_call(attempts or journey.s)
    s, run = journey.s, journey.run()
    ended = {"state": run.state, "stop_reason": run.stop_reason}
    s.expect("the run completed", ended, equals={"state": "completed", "stop_reason": None}, by="runtime")
    accepted = sorted(each.step for each in s.items(runtime.steps(run_id=run.id)) if each.accepted_at)
    s.expect("each step was accepted once", accepted, equals=sorted(e.name for e in journey.task.plan), by="runtime")
    drafts = [each.output.text for each in s.items(capability.invocations(run_id=run.id)) if each.output]
    s.expect("the capability drafted once", len(drafts), equals=1, by="capability")
    products = s.items(domain.versions(matter_id=journey.matter_id, kind=Kind.WORK_PRODUCT))
    s.expect(
        "the draft was admitted once, and now needs review",
        [{"text": each.text, "validity": each.validity} for each in products],
        equals=[{"text": text, "validity": "review_required"} for text in drafts[:1]],
        by="domain",
    )
    s.require("there is a product to follow", drafts and products)
    serving = s.call(knowledge.serving(matter_id=journey.matter_id))
    s.expect("the first generation still serves", serving.activation_version, equals=1, by="knowledge")
    cited = {each.document_version_id for each in products[0].citations}
    s.expect("the product cites the indexed document", cited, equals=set(journey.documents), by="knowledge")
    allow = s.call(security.authorization(authorization_id=journey.publications()[0].authorization_id))
    s.expect("the publication rests on a stored allow", allow.outcome, equals="allow", by="security")
    _expect_one_delivery_each(journey, drafts[0])
    _expect_one_effect(s)


def _expect_nothing_twice(s: Stage, journey: WholeJourney) -> None:
    if acts := s.world(Tools).applied():
        s.expect("the tool acted once", len(acts), equals=1, by="effects")
    subjects = Counter(each.message.payload["subject"] for each in journey.applied())
    twice = {subject: times for subject, times in subjects.items() if times > 1}
    s.expect("the host applied nothing twice", twice, equals={}, by="application")


def _expect_one_delivery_each(journey: WholeJourney, text: str) -> None:
    s, by = journey.s, "application"
    s.expect("the request has one invocation", len(s.items(application.invocations())), equals=1, by=by)
    s.expect("it was published once", [each.reason for each in journey.publications()], equals=["eligible"], by=by)
    s.expect(
        "the host applied the product once, and then the notice once",
        [{name: each.message.payload.get(name) for name in ("subject", "text")} for each in journey.applied()],
        equals=[{"subject": "work_product", "text": text}, {"subject": "invalidation", "text": None}],
        by=by,
    )
    s.expect(
        "each delivery is recorded as the host knows it",
        [{"state": e.state, "correlation": e.remote_correlation} for e in (*journey.results(), *journey.notices())],
        equals=[{"state": "sent", "correlation": each.correlation} for each in journey.applied()],
        by=by,
    )
    heard = s.items(application.acknowledgements(delivery_id=journey.notices()[0].id))
    s.expect("the notice was acknowledged once", len(heard), equals=1, by=by)


def _expect_one_effect(s: Stage) -> None:
    """A call that is proved not to have acted may be given up, and tried again as a new action."""
    applied = s.world(Tools).applied()
    given_up = [("cancelled", "not_executed"), ("finished", "not_executed")]
    actions = [each for each in s.items(effects.actions()) if (each.state, each.effect) not in given_up]
    s.expect("the tool acted", len(applied), at_least=1, by="effects")
    acted = [each.call.action_id for each in applied[:1]]
    s.expect("no other action is left open", [each.id for each in actions], equals=acted, by="runtime")
    receipts = [s.call(effects.action(action_id=each.id)).receipt for each in actions]
    s.expect(
        "the receipt names that effect",
        [each and {"outcome": each.outcome, "reference": each.remote_reference} for each in receipts],
        equals=[{"outcome": "executed", "reference": each.reference} for each in applied],
        by="effects",
    )


def _expect_an_attempt_for_each_model_call(s: Stage) -> None:
    attempts = {each.id for request in s.items(gateway.requests()) for each in request.attempts}
    named = [attempt_id for _, attempt_id in gateway_given.sent(s)]
    s.require("a model was called", s.world(Models).completions())
    s.expect("every model call has an attempt", [e for e in named if e not in attempts], equals=[], by="model-gateway")
    s.expect("no two model calls share an attempt", len(set(named)), equals=len(named), by="model-gateway")


def expect_the_same(s: Stage, clause: str, seen: Records, before: Records) -> None:
    for owner, records in before.items():
        found = dict(enumerate(seen[owner]))
        s.expect(f"{owner}: {clause}", found, equals=dict(enumerate(records)), by=owner)


def expect_keys_to_replay(s: Stage) -> None:
    """Send again every write that had a key."""
    for write in s.acknowledged():
        if "idempotency_key" in write.call.payload():
            owner, again = write.call.operation.party, s.as_(write.principal, tenant=write.tenant).attempt(write.call)
            clause = f"{owner}: a key replays its first result"
            s.expect(clause, getattr(again, "id", again), equals=write.reply.id, by=owner)
