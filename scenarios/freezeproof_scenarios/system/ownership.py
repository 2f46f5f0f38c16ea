"""Each fact has one owner, whom the others must ask."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.ids import InvalidationId, MatterId
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import NOT_FOUND, Cause
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.steps import Acceptance, Selector, StepDefinition
from freezeproof_contracts.security import operations as security
from freezeproof_scenarios.application import agents
from freezeproof_scenarios.application.given import Journey
from freezeproof_scenarios.capability import given as capabilities
from freezeproof_scenarios.domain import given as facts
from freezeproof_scenarios.effects import given as actions
from freezeproof_scenarios.evaluation import given as evaluations
from freezeproof_scenarios.knowledge import given as indexes
from freezeproof_scenarios.model_gateway import given as models
from freezeproof_scenarios.runtime import given as runs
from freezeproof_scenarios.system._gates import expect_shut

MADE_UP = "made-up"


@check("system.one-owner-per-fact")
def a_made_up_fact_is_refused_and_a_real_one_taken(s: Stage) -> None:
    journey = Journey(s, agents.EXTRACT).through("draft")
    _decision_to_runtime(s, journey)
    _invalidation_to_application(s, journey)
    _document_to_knowledge(s, journey)
    _allow_to_domain(s, journey.matter_id)
    _receipt_to_runtime(s, journey.matter_id)
    _approval_to_effects(s)
    _evidence_to_gateway(s)
    _readiness_to_runtime(s)
    _eligibility_to_runtime_and_evidence_to_capability(s)


@contextmanager
def _asks(s: Stage, asker: str, owner: str) -> Iterator[None]:
    """Within one backend the question need not be visible. Only telling the real fact from the other shows it."""
    before = len(s.calls(owner))
    yield
    if s.claims(asker) != s.claims(owner):
        s.clause("asks-owner").expect(f"{asker} asks {owner}", len(s.calls(owner)) - before, at_least=1, by=asker)


def _refuses(s: Stage, handed: Call[Any], owner: str, fact: str, cause: Cause) -> None:
    asker = handed.operation.party
    with _asks(s, asker, owner):
        s.clause("refuses-made-up").refused(f"{asker} refuses a made-up {fact}", handed, cause, by=asker)


def _decision_to_runtime(s: Stage, journey: Journey) -> None:
    waiting = journey.interrupts()
    resume = runs.resuming(s, journey.run())
    _refuses(s, resume.but(human_decision_id=MADE_UP), "domain", "human decision", runtime.DECISION_REQUIRED)
    s.clause("refuses-made-up").expect("the run goes on waiting", journey.interrupts(), equals=waiting, by="runtime")
    s.call(resume)
    journey.finish()


def _invalidation_to_application(s: Stage, journey: Journey) -> None:
    journey.publish()
    journey.deliver()
    note = application.note_invalidation(
        matter_id=journey.matter_id, version_id=journey.version_id, invalidation_id=InvalidationId(MADE_UP)
    )
    _refuses(s, note, "domain", "invalidation", NOT_FOUND)
    s.clause("refuses-made-up").expect("no notice is queued", journey.notices(), equals=[], by="application")
    journey.invalidate()
    real = s.items(domain.invalidations(matter_id=journey.matter_id, affected_version_id=journey.version_id))
    noted = s.clause("asks-owner").call(note.but(invalidation_id=real[0].id))
    s.clause("asks-owner").expect("the real one queues a notice", len(noted.delivery_ids), equals=1, by="application")


def _document_to_knowledge(s: Stage, journey: Journey) -> None:
    declare = indexes.declaration(s, journey.matter_id, document_version_ids=journey.documents)
    _refuses(s, declare.but(document_version_ids=[MADE_UP]), "domain", "document", knowledge.BAD_DOCUMENT)
    generations = s.items(knowledge.generations(matter_id=journey.matter_id))
    s.clause("refuses-made-up").expect("no generation is declared", len(generations), equals=1, by="knowledge")
    s.call(declare)


def _allow_to_domain(s: Stage, matter: MatterId) -> None:
    admit, before = facts.admission(s, matter, facts.draft(Kind.CLAIM, "rent")), facts.facts(s, matter)
    _refuses(s, admit.but(authorization_id=MADE_UP), "security", "authorization", security.NOT_AUTHORIZED)
    s.clause("refuses-made-up").expect("nothing is admitted", facts.facts(s, matter), equals=before, by="domain")
    s.call(admit)


def _receipt_to_runtime(s: Stage, matter: MatterId) -> None:
    outside = runs.delegated_step("admit", acceptance=Acceptance.ADMISSION)
    run = runs.worked(s, runs.started(s, outside, matter_id=matter))
    with _asks(s, "runtime", "domain"):
        s.call(runs.reporting(s, runs.step(s, run, "admit"), admission_receipt_id=MADE_UP))
        runs.worked(s, run)
    step = runs.step(s, run, "admit")
    seen = {"output": step.output, "failure": step.failure_class}
    s.clause("refuses-made-up").expect(
        "runtime refuses a made-up receipt", seen, equals={"output": None, "failure": "no_receipt"}, by="runtime"
    )

    run = runs.worked(s, runs.started(s, outside, matter_id=matter))
    step = runs.step(s, run, "admit")
    cause = {"run_id": run.id, "plan_version_id": step.plan_version_id, "step_run_id": step.id}
    receipt = s.call(facts.admission(s, matter, facts.draft(Kind.CLAIM, "notice"), **cause))
    s.call(runs.reporting(s, step, admission_receipt_id=receipt.id))
    runs.outcome(s, run)


def _approval_to_effects(s: Stage) -> None:
    action = s.call(actions.proposal(s, actions.tool(s, needs_approval=True)))
    with _asks(s, "effects", "security"):
        report = s.call(actions.dispatching(action).but(approval_id=MADE_UP))
    expect_shut(s.clause("refuses-made-up"), "effects refuses a made-up approval", "approval", report)
    s.call(actions.dispatching(action).but(approval_id=actions.approve(s, action).id))
    s.clause("asks-owner").expect("the real one lets it act", actions.applied(s, action), equals=1, by="effects")


def _evidence_to_gateway(s: Stage) -> None:
    register = models.registration(s)
    _refuses(s, register.but(evidence_id=MADE_UP), "evaluation", "release evidence", gateway.BAD_EVIDENCE)
    s.clause("refuses-made-up").expect(
        "no model is registered", s.items(gateway.qualifications()), equals=[], by="model-gateway"
    )
    evidence = evaluations.release_evidence(s, models.subject_of(s, register), task_class=models.ROLE)
    s.call(register.but(evidence_id=evidence.id))


def _accepted_on_a_claim(s: Stage, step: StepDefinition, matter: MatterId, **claim: str) -> bool:
    """No operation takes a readiness or an eligibility from its caller, so the claim travels as a step's input."""
    inputs = {**step.inputs, **{name: Selector(field=name) for name in claim}}
    earlier = [runs.retrieve_step(name) for name in step.dependencies]
    run = runs.started(s, *earlier, step.model_copy(update={"inputs": inputs}), matter_id=matter, input=claim)
    s.work(*runs.WORKERS)
    return any(each.accepted_at for each in runs.steps(s, run, step.name))


def _readiness_to_runtime(s: Stage) -> None:
    matter = capabilities.lease(s).matter_id
    find, claim = runs.retrieve_step("find"), {"readiness_id": MADE_UP, "readiness": "ready"}
    with _asks(s, "runtime", "knowledge"):
        accepted = _accepted_on_a_claim(s, find, matter, **claim)
    s.clause("refuses-made-up").expect("runtime refuses a made-up readiness", not accepted, by="runtime")
    indexes.serving(s, matter)
    s.clause("asks-owner").expect(
        "a real one lets it retrieve", _accepted_on_a_claim(s, find, matter, **claim), by="runtime"
    )


def _eligibility_to_runtime_and_evidence_to_capability(s: Stage) -> None:
    matter = capabilities.lease(s).matter_id
    indexes.serving(s, matter)
    bound = s.call(capabilities.binding(s, capabilities.active_version(s)))
    capabilities.examined(s, bound)
    decide = capabilities.deciding(s, bound)
    _refuses(s, decide.but(release_evidence_id=MADE_UP), "evaluation", "release evidence", NOT_FOUND)

    draft, claim = runs.capability_step("draft", evidence="find"), {"eligibility_id": MADE_UP, "binding_id": bound.id}
    with _asks(s, "runtime", "capability"):
        accepted = _accepted_on_a_claim(s, draft, matter, **claim)
    s.clause("refuses-made-up").expect("runtime refuses a made-up eligibility", not accepted, by="runtime")
    decision = s.call(decide.but(release_evidence_id=capabilities.measured(s, bound)))
    s.clause("asks-owner").expect(
        "real evidence makes a provider eligible", decision.state, equals="eligible", by="capability"
    )
    s.clause("asks-owner").expect(
        "a real eligibility lets it draft", _accepted_on_a_claim(s, draft, matter, **claim), by="runtime"
    )
