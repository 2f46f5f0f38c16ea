"""The unbroken journey, and the way back from its delivery to its request."""

from typing import TypeVar

from freezeproof.checks import Stage, check
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.records import AgentRun, StepRefs
from freezeproof_contracts.security import operations as security
from freezeproof_faults.world.models import Models
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios.system.whole import WholeJourney, expect_the_ending

_Ref = TypeVar("_Ref")


@check("system.journey")
def refs_lead_back_over_http_ports(s: Stage) -> None:
    _go_and_trace_back(s)


@check("system.journey", in_process=True)
def refs_lead_back_in_one_process(s: Stage) -> None:
    _go_and_trace_back(s)


def _go_and_trace_back(s: Stage) -> None:
    journey = WholeJourney(s.clause("end-to-end"), measured=True).through("acknowledge")
    expect_the_ending(journey)

    s = s.clause("refs-lead-back")
    run = _back_to_the_run(s, journey)
    invocation = s.call(application.invocation(invocation_id=_ref(s, "runtime", "invocation", run.invocation_id)))
    request = invocation.request
    s.expect(
        "the way back ends at the host's request",
        {"key": request.idempotency_key, "question": request.normalised_input.question, "run_id": invocation.run_id},
        equals={"key": journey.key("request"), "question": journey.question, "run_id": run.id},
        by="application",
    )


def _ref(s: Stage, owner: str, to: str, ref: _Ref | None) -> _Ref:
    s.expect(f"{owner} keeps a ref to the {to}", ref, differs_from=None, by=owner)
    s.require(f"the way back goes on to the {to}", ref is not None)
    assert ref is not None
    return ref


def _back_to_the_run(s: Stage, journey: WholeJourney) -> AgentRun:
    """Every id that is read here comes from the record before it."""
    delivery, notice = journey.results()[0], journey.notices()[0]
    publications = {each.id: each for each in s.items(application.publications(invocation_id=delivery.invocation_id))}
    publication = _ref(s, "application", "publication", publications.get(delivery.publication_id))
    receipt = s.call(domain.receipt(receipt_id=_ref(s, "application", "admission", publication.admission_receipt_id)))
    s.expect("the receipt is for what was delivered", receipt.version_ids, equals=[delivery.version_id], by="domain")
    facts = s.items(domain.invalidations(matter_id=receipt.matter_id, affected_version_id=delivery.version_id))
    s.expect(
        "the notice names the invalidation", [notice.invalidation_id], equals=[e.id for e in facts], by="application"
    )

    decisions = s.items(domain.decisions(matter_id=receipt.matter_id, proposal=receipt.proposal))
    deciders = [each.decided_by for each in decisions if each.id in receipt.human_decision_ids]
    s.expect("the receipt leads to the person who decided", deciders, equals=["reviewer"], by="domain")
    in_force = s.call(security.epoch()).policy_version_id
    allow = s.call(security.authorization(authorization_id=receipt.authorization_id))
    s.expect(
        "and to the allow, under the policy in force",
        allow.model_dump(include={"outcome", "action", "resource", "policy_version_id"}),
        equals={"outcome": "allow", "action": "admit", "resource": receipt.matter_id, "policy_version_id": in_force},
        by="security",
    )

    run = s.call(runtime.run(run_id=_ref(s, "domain", "run", receipt.run_id)))
    steps = {each.id: each for each in s.items(runtime.steps(run_id=run.id))}
    step = steps[_ref(s, "domain", "step run", receipt.step_run_id if receipt.step_run_id in steps else None)]
    refs = {}
    for earlier in ("draft", "find"):
        inputs = {each.step: steps.get(each.step_run_id) for each in step.input_versions}
        step = _ref(s, "runtime", f"{earlier} step run", inputs.get(earlier))
        refs[earlier] = step.refs
    candidates = _back_to_the_documents(s, refs["find"], journey)
    _back_to_the_model(s, refs["draft"], candidates)
    _to_the_effect(s, run)
    return run


def _back_to_the_documents(s: Stage, refs: StepRefs, journey: WholeJourney) -> set[str]:
    retrieval = s.call(knowledge.retrieval(retrieval_id=_ref(s, "runtime", "retrieval", refs.retrieval_id)))
    readiness = s.call(knowledge.readiness(readiness_id=retrieval.readiness_id))
    generation = s.call(knowledge.generation(generation_id=_ref(s, "knowledge", "generation", readiness.generation_id)))
    indexed = generation.document_version_ids
    s.expect("the retrieval leads to the indexed documents", indexed, equals=journey.documents, by="knowledge")
    return {each.id for each in retrieval.candidates}


def _back_to_the_model(s: Stage, refs: StepRefs, candidates: set[str]) -> None:
    invocation_id = _ref(s, "runtime", "capability invocation", refs.capability_invocation_id)
    invocation = s.call(capability.invocation(invocation_id=invocation_id))
    drawn_on = {each.candidate_id for each in invocation.evidence}
    s.expect("the invocation names the candidates that it was given", drawn_on, equals=candidates, by="capability")

    asked = next((each.model_request_id for each in invocation.children if each.model_request_id), None)
    request = s.call(gateway.request(request_id=_ref(s, "capability", "model request", asked)))
    result = _ref(s, "model-gateway", "result", request.result)
    answers = [each.text for each in s.world(Models).completions() if each.attempt_id == result.attempt_id]
    s.expect("the result leads to the provider's own answer", answers, equals=[result.text], by="model-gateway")

    eligibility = s.call(capability.eligibility(eligibility_id=invocation.eligibility_id))
    evidence_id = _ref(s, "capability", "release evidence", eligibility.release_evidence_id)
    evidence = s.call(evaluation.release_evidence(release_evidence_id=evidence_id))
    measured = [s.call(evaluation.run(run_id=each.run_id)).config.subject for each in evidence.runs]
    s.expect(
        "the evidence leads to a run that measured the provider",
        [{"version": each.capability_version, "provider": each.provider} for each in measured],
        equals=[{"version": invocation.version_id, "provider": invocation.provider}],
        by="evaluation",
    )


def _to_the_effect(s: Stage, run: AgentRun) -> None:
    effect = _ref(s, "runtime", "action", next(iter(run.outcome.effects if run.outcome else ()), None))
    report = s.call(effects.action(action_id=effect.action_id))
    s.expect(
        "the action names its run, and its receipt the remote's effect",
        {"run_id": report.action.run_id, "references": [report.receipt and report.receipt.remote_reference]},
        equals={"run_id": run.id, "references": [e.reference for e in s.world(Tools).applied(effect.action_id)]},
        by="effects",
    )
