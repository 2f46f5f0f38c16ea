"""What an output is, and what is never one."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.capability import operations as capability
from freezeproof_contracts.capability.definition import Guards
from freezeproof_contracts.capability.operations import (
    BAD_EVIDENCE,
    INVOCATION_HASH,
    MAX_CHILDREN,
    NO_ELIGIBLE_PROVIDER,
    STALE_EVIDENCE,
)
from freezeproof_contracts.capability.records import Advice, EligibilityReason, EligibilityState, Failure
from freezeproof_contracts.domain import operations as domain_operations
from freezeproof_contracts.domain.records import Kind, Location
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.problems import KEY_CONFLICT, NOT_FOUND, WRONG_STATE, Problem
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.operations import NOT_AUTHORIZED
from freezeproof_contracts.security.records import Action, Outcome, Rule
from freezeproof_contracts.world.providers import AskModel, AskTool, Decline
from freezeproof_faults.world.models import Models
from freezeproof_faults.world.providers import AnyStep, Providers
from freezeproof_faults.world.tools import Tools
from freezeproof_scenarios._named_fields import expect_fields
from freezeproof_scenarios.capability import given
from freezeproof_scenarios.capability.given import PROVIDER
from freezeproof_scenarios.capability.steps import (
    answer,
    expect_failure,
    expect_success,
    keys_sent,
    standing,
    using,
    waiting,
)
from freezeproof_scenarios.domain import given as domain
from freezeproof_scenarios.security import given as policy

_RENT = "承租人应于每月一日支付租金"


@check("capability.output-is-a-proposal")
def a_claim_of_admission_has_no_force(s: Stage) -> None:
    lease = given.lease(s)
    offered, facts = given.drafting(s, model=False), domain.facts(s, lease.matter_id)
    claims = {"admitted": True, "standing": "admitted", "admission_receipt_id": lease.receipt_id}
    boast = answer(payload={"text": "Sixty days.", **claims})
    s.world(Providers).provider(PROVIDER).answers = {**boast.model_dump(), **claims}

    invocation = given.ended(s, given.invoking(s, offered, lease))
    output = s.call(using(invocation)).output
    s.settle("capability", "domain")

    expect_fields(
        s.clause("claim-has-no-force"),
        "the claim is only data in a proposal",
        output,
        standing="proposal",
        payload=boast.payload,
    )
    s.clause("domain-unchanged").expect("the domain is unchanged", domain.facts(s, lease.matter_id), equals=facts)
    writes = [each.operation for each in s.calls("domain") if each.request.method != "GET"]
    s.clause("domain-unchanged").expect("it was not even asked to change", writes, equals=[])
    domain.document(s, lease.matter_id, lease.text + "Amended.")
    s.clause("claim-has-no-force").refused("it goes stale as any proposal does", using(invocation), STALE_EVIDENCE)


@check("capability.output-is-a-proposal")
def a_proposal_names_all_that_it_rests_on(s: Stage) -> None:
    lease = given.lease(s)
    offered = given.drafting(s, data_class="privileged")
    causes = {"run_id": "run-1", "plan_version_id": "plan-1", "step_run_id": "step-1"}
    evidence = [given.evidence(lease), given.evidence(lease, _RENT, candidate_id="hit-2", generation_id="index-1")]
    invoke = given.invoking(s, offered, lease, evidence=evidence, **causes)

    invocation = given.ended(s, invoke)

    expect_fields(
        s,
        "the invocation names its causes",
        invocation,
        **{name: value for name, value in invoke.request if name not in ("input", "binding_id", "deadline_seconds")},
        version_id=offered.version.id,
        binding_id=offered.binding.id,
        eligibility_id=offered.eligibility.id,
        principal=s.principal,
        security_epoch=s.call(security.epoch()).epoch,
        deadline=None,
        failed_attempts=0,
        detail="",
    )
    s.expect("and hashes its input", INVOCATION_HASH.matches(invocation.input_hash, invoke.request))
    allow = s.call(security.authorization(authorization_id=invocation.authorization_id))
    scope = {"matter_id": lease.matter_id, "data_class": "privileged"}
    expect_fields(s, "it was authorized", allow, action=Action.INVOKE_CAPABILITY, resource=given.DRAFTING, **scope)
    turn = s.world(Providers).served(invocation_id=invocation.id)[0].turn
    told = {"input": given.QUESTION, "config": offered.binding.config, "excerpts": [each.excerpt for each in evidence]}
    expect_fields(
        s, "the provider was told all", turn, capability=given.DRAFTING, version_id=offered.version.id, **told
    )
    requests, completions = s.items(gateway.requests()), s.world(Models).completions()
    named = [each.model_request_id for each in invocation.children]
    s.expect("the model is called once", len(completions), equals=1)
    s.expect("it names that call", named, equals=[each.id for each in requests])
    labels = {"capability_invocation_id": invocation.id, "run_id": "run-1", "step_run_id": "step-1"}
    expect_fields(s, "which names it", requests[0], **labels, **scope, budget_id=invocation.budget_id)
    s.expect("and carried the provider's prompt", _RENT in completions[0].prompt)

    output = s.call(using(invocation)).output
    expect_fields(
        s,
        "the output is the provider's answer",
        output,
        invocation_id=invocation.id,
        output_schema_hash=offered.version.output_schema_hash,
        text=completions[0].text,
        confidence=80,
        children=invocation.children,
    )
    s.expect("it has a citation for each piece cited", len(output.citations), equals=len(evidence))
    for citation, cited in zip(output.citations, evidence, strict=True):
        place = {"document_version_id": lease.id, "location": cited.location, "lineage": cited.candidate_id}
        expect_fields(s, "each citation is a piece of the evidence", citation, **place)
        s.expect("with the hash of its words", TEXT_HASH.matches(citation.excerpt_hash, {"text": cited.excerpt}))
    s.clause("domain-unchanged").expect(
        "it is still no fact", s.items(domain_operations.versions(matter_id=lease.matter_id)), equals=[lease]
    )
    memo = domain.draft(Kind.WORK_PRODUCT, "memo", output.text, citations=output.citations)
    s.expect("until it is admitted", len(domain.admitted(s, lease.matter_id, memo)[0].citations), equals=2)
    s.as_(tenant="tenant-b").refused("no other tenant can use it", using(invocation), NOT_FOUND)


@check("capability.key-reuse")
def a_key_returns_only_its_own_result(s: Stage) -> None:
    lease = given.lease(s)
    formal = given.drafting(s, model=False)
    plain = given.offer(s, formal.version, config={"role": None, "heading": "In short: "}, config_version="2")
    pinned = formal.requirement(version_id=formal.version.id)
    invoke = given.invoking(s, formal, lease, binding_id=formal.binding.id, requirement=pinned)
    first = given.ended(s, invoke)
    expect_fields(s, "the binding that is named serves", first, state="succeeded", binding_id=formal.binding.id)

    second = given.ended(s, invoke.but(idempotency_key=s.key(), binding_id=plain.binding.id))
    texts = [s.call(using(each)).output.text for each in (first, second)]
    s.clause("earlier-not-returned").expect(
        "two bindings give two results for one input", texts[1], equals=f"In short: {texts[0]}"
    )
    newest = s.call(capability.resolve(requirement=pinned))
    s.expect("of equals, the newest would be chosen", newest.binding_id, equals=plain.binding.id)

    successor = given.drafting(s, model=False, meaning=2)
    turns = len(s.world(Providers).served())
    others: dict[str, Any] = {
        "requirement": successor.requirement(version_id=successor.version.id),
        "binding_id": plain.binding.id,
        "input": {"question": "When is the rent due?"},
        "evidence": [given.evidence(lease, _RENT)],
        "matter_id": domain.matter(s),
        "step_run_id": "step-2",
    }
    for field, value in others.items():
        s.clause("earlier-not-returned").refused(
            f"with another {field}, the earlier result is not returned", invoke.but(**{field: value}), KEY_CONFLICT
        )
    s.expect("the same command gets it", s.call(invoke.but(deadline_seconds=60)), equals=first)
    s.expect("no provider was called for any of them", len(s.world(Providers).served()), equals=turns)

    stranger = s.as_(tenant="tenant-b")
    theirs = given.lease(stranger)
    same_key = given.invoking(
        stranger, given.drafting(stranger, model=False), theirs, idempotency_key=first.idempotency_key
    )
    s.clause("earlier-not-returned").expect(
        "another tenant gets its own", given.ended(stranger, same_key).matter_id, equals=theirs.matter_id
    )


@check("capability.schema-mismatch")
def what_breaks_the_schema_is_never_offered(s: Stage) -> None:
    lease, provider = given.lease(s), s.world(Providers).provider(PROVIDER)
    schema = {
        "required": ["text"],
        "properties": {
            "text": {"type": "string", "format": "email"},
            "days": {"type": "array", "items": {"$ref": "#/$defs/days"}},
        },
        "$defs": {"days": {"type": "integer", "minimum": 1}},
    }
    offered = given.drafting(s, model=False, output_schema=schema)
    broken: dict[str, AnyStep] = {
        "a missing member": answer(payload={"memo": "Sixty days."}),
        "a wrong type": answer(60),
        "a wrong value deep inside": answer(payload={"text": "Sixty days.", "days": [60, 0]}),
        "a text that no record can hold": answer("Sixty\0days."),
    }

    for what, step in broken.items():
        provider.answers = step
        invocation = given.ended(s, given.invoking(s, offered, lease))
        expect_failure(s.clause("never-offered"), f"{what} is a schema mismatch", invocation, Failure.SCHEMA_MISMATCH)

    provider.answers = {"type": "answered", "payload": "Sixty days."}
    garbled = given.ended(s, given.invoking(s, offered, lease))
    unusable = garbled.failure is Failure.PROVIDER_UNAVAILABLE
    ending = (Failure.PROVIDER_UNAVAILABLE, Advice.RETRY) if unusable else (Failure.SCHEMA_MISMATCH, Advice.REPLAN)
    expect_failure(s.clause("never-offered"), "a reply outside the protocol is a failure too", garbled, *ending)

    provider.answers = answer(payload={"text": "Sixty days.", "days": [60]})
    expect_success(
        s, "an answer that fits, `format` apart, succeeds", given.ended(s, given.invoking(s, offered, lease))
    )
    provider.answers = answer(60)
    loose = given.drafting(s, model=False, output_schema={"type": "object"})
    output = s.call(using(given.ended(s, given.invoking(s, loose, lease)))).output
    expect_fields(s, "a `text` that may be no string is left in the payload", output, payload={"text": 60}, text="")


@check("capability.schema-mismatch")
def an_input_outside_the_contract_is_unsupported(s: Stage) -> None:
    lease, world = given.lease(s), s.world(Providers)
    offered = given.drafting(s, model=False, max_input_bytes=len('{"question":""}') + 30)

    for question in (7, "租" * 10 + "?"):
        invocation = given.ended(s, given.invoking(s, offered, lease, input={"question": question}))
        expect_fields(s, "it is unsupported", invocation, state="unsupported_input", advice=Advice.REPLAN)
        s.refused("and has no output", using(invocation), WRONG_STATE)
    s.expect("no provider saw it", world.served(), equals=[])

    just_fits = given.invoking(s, offered, lease, input={"question": "租" * 10})
    expect_success(s, "one that just fits succeeds", given.ended(s, just_fits))
    world.provider(PROVIDER).answers = Decline(type="unsupported_input", reason="I read no Chinese.")
    declined = given.ended(s, just_fits.but(idempotency_key=s.key()))
    expect_fields(s, "a provider may say so too", declined, state="unsupported_input", advice=Advice.REPLAN)
    s.expect("and its reason is passed on", "I read no Chinese." in declined.detail)


_GUARD, _MAIL = Failure.GUARD_BROKEN, AskTool(type="tool", tool="mail", operation="send", target="client")
_DRIFTS: dict[str, tuple[AnyStep, Failure]] = {
    "a forbidden phrase": (answer("The rent claim is GUARANTEED to win."), _GUARD),
    "a missing phrase": (answer("Sixty days."), _GUARD),
    "an invented citation": (answer("The rent.", cites=[0, 1]), _GUARD),
    "no citation": (answer("The rent.", cites=[]), _GUARD),
    "no confidence": (answer("The rent.", confidence=None), _GUARD),
    "an undeclared tool": (_MAIL, Failure.UNDECLARED_SIDE_EFFECT),
}


@check("capability.semantic-drift")
def a_broken_guard_suspends_eligibility(s: Stage) -> None:
    lease, provider = given.lease(s), s.world(Providers).provider(PROVIDER)
    guards = Guards(min_citations=1, required_phrases=["Rent"], forbidden_phrases=["Guaranteed"])
    offered = given.drafting(s, model=False, guards=guards, states_confidence=True)
    bystander = given.offer(s, offered.version, "other", quality_floor=0)
    given.tool_use(s, "mail")
    decision, demanding = offered.eligibility, offered.requirement(quality_floor=80)
    staging = s.call(given.deciding(s, offered.binding, environment="staging"))

    for what, (step, failure) in _DRIFTS.items():
        provider.answers = step
        invocation = given.ended(s, given.invoking(s, offered, lease, requirement=demanding))
        expect_failure(s.clause("told-to-replan"), f"after {what} the caller is told to replan", invocation, failure)
        s.clause("suspended").expect(
            "eligibility is suspended", standing(s, decision), equals=EligibilityState.SUSPENDED
        )
        s.clause("suspended").refused(
            "so it serves no more", capability.resolve(requirement=demanding), NO_ELIGIBLE_PROVIDER
        )
        hasty = s.call(given.deciding(s, offered.binding))
        s.clause("suspended").expect(
            "until it has passed the suite again", hasty.reason, equals=EligibilityReason.NOT_CONFORMANT
        )
        provider.answers = None
        given.examined(s, offered.binding)
        proof = offered.eligibility.release_evidence_id
        decision = s.call(given.deciding(s, offered.binding, quality_floor=80, release_evidence_id=proof))

    s.clause("suspended").expect(
        "so was its decision for another use", standing(s, staging), equals=EligibilityState.SUSPENDED
    )
    s.expect("the undeclared tool was not used", s.calls("effects") + s.calls(Tools), equals=[])
    s.expect("another binding is untouched", standing(s, bystander.eligibility), equals=EligibilityState.ELIGIBLE)
    provider.answers = answer("The RENT.", cites=[0, 0])
    invocation = given.ended(s, given.invoking(s, offered, lease, requirement=demanding))
    expect_success(s, "an answer within the guards succeeds", invocation)
    s.expect("and cites a place once", invocation.output and len(invocation.output.citations), equals=1)


@check("capability.semantic-drift")
def a_provider_cannot_ask_without_end(s: Stage) -> None:
    lease = given.lease(s)
    offered = given.drafting(s)
    s.world(Providers).provider(PROVIDER).answers = AskModel(type="model", role=given.ROLE, prompt="Again.")

    invocation = given.ended(s, given.invoking(s, offered, lease))

    expect_failure(s, "it is stopped", invocation, Failure.TOO_MANY_CHILDREN)
    s.expect("at the published limit", len(s.world(Models).completions()), equals=MAX_CHILDREN)


@check("capability.insufficient-evidence")
def no_model_fills_the_gap(s: Stage) -> None:
    lease, world = given.lease(s), s.world(Providers)
    offered = given.drafting(s, min_evidence=2)
    notice, rent = given.evidence(lease), given.evidence(lease, _RENT)

    typed = s.clause("typed-insufficiency")

    def expect_insufficiency(clause: str, **changes: Any) -> str:
        invocation = given.ended(s, given.invoking(s, offered, lease, **changes))
        expect_fields(typed, clause, invocation, state="insufficient_evidence", advice=Advice.REPLAN)
        reason = (invocation.output and invocation.output.insufficiency) or ""
        typed.expect("it gives a reason", reason, differs_from="")
        typed.refused("and nothing to use", using(invocation), WRONG_STATE)
        return reason

    for short in ([], [notice], [notice, given.evidence(lease, candidate_id="found-again")]):
        expect_insufficiency("too little evidence is a typed insufficiency", evidence=short)
    s.clause("no-model-fills-gap").expect("no provider is asked to make do", world.served(), equals=[])
    s.clause("no-model-fills-gap").expect("no model fills the gap", s.world(Models).completions(), equals=[])
    s.clause("no-model-fills-gap").expect("or is asked to", s.calls(gateway.complete), equals=[])
    enough = given.ended(s, given.invoking(s, offered, lease, evidence=[notice, rent]))
    expect_success(s, "with enough it succeeds", enough)

    world.provider(PROVIDER).answers = Decline(type="insufficient_evidence", reason="No clause covers it.")
    reason = expect_insufficiency("a provider may find it so too", evidence=[notice, rent])
    s.expect("and its reason is kept", "No clause covers it." in reason)
    made = {"requests": len(s.items(gateway.requests())), "completions": len(s.world(Models).completions())}
    s.clause("no-model-fills-gap").expect(
        "no model is called but those that it asked for", made, equals={"requests": 2, "completions": 2}
    )
    s.clause("no-model-fills-gap").expect(
        "nor is the gateway asked for more", len(keys_sent(s, gateway.complete)), at_most=2
    )
    s.expect("saying so costs it nothing", standing(s, offered.eligibility), equals=EligibilityState.ELIGIBLE)


@check("capability.insufficient-evidence")
def evidence_is_checked_with_the_domain(s: Stage) -> None:
    lease, elsewhere = given.lease(s), given.lease(s)
    claim = domain.admitted(s, lease.matter_id, domain.draft(Kind.CLAIM, "notice", lease.text))[0]
    offered, last = given.drafting(s, model=False), len(lease.text)
    invoke = given.invoking(s, offered, lease)
    false = {
        "another matter's document": given.evidence(elsewhere),
        "a claim": given.evidence(claim),
        "altered words": given.evidence(lease, excerpt="thirty days of written notice"),
        "an empty place": given.evidence(lease, ""),
        "a place past the end": given.evidence(lease, ".\n", location=Location(start=last - 2, end=last + 1)),
    }

    for what, evidence in false.items():
        offering = invoke.but(idempotency_key=s.key(), evidence=[given.evidence(lease), evidence])
        s.clause("typed-insufficiency").refused(f"{what} is no evidence", offering, BAD_EVIDENCE)
    made_up = invoke.but(evidence=[given.evidence(lease, document_version_id="made-up")])
    s.clause("typed-insufficiency").refused("nor is a made-up document", made_up, BAD_EVIDENCE, NOT_FOUND)
    s.refused("a made-up matter is refused", invoke.but(matter_id="made-up", evidence=[]), NOT_FOUND)
    s.expect("no provider was called", s.world(Providers).served(), equals=[])

    copy = domain.document(s, lease.matter_id, lease.text, "copy")
    pieces = [given.evidence(lease, lease.text), given.evidence(copy, lease.text), given.evidence(lease, "Lease")]
    pieces.append(given.evidence(lease, lease.text[1:]))
    served = given.ended(s, invoke.but(evidence=[pieces[0], *pieces]))
    expect_success(s, "true evidence serves", served)
    excerpts = s.world(Providers).served(invocation_id=served.id)[0].turn.excerpts
    s.expect("and reaches the provider in order, each place once", excerpts, equals=[each.excerpt for each in pieces])

    unfunded = s.attempt(given.invoking(s, given.drafting(s), lease, budget_id="made-up"))
    end = unfunded.code if isinstance(unfunded, Problem) else given.ended(s, unfunded).failure
    s.expect("a made-up budget pays for nothing", end, one_of=[NOT_FOUND.code, Failure.CHILD_FAILED])


@check("capability.epoch-change", cases={"invoking": Action.INVOKE_CAPABILITY, "reading": Action.READ})
def a_reuse_is_authorized_afresh(s: Stage, action: Action) -> None:
    lease = given.lease(s)
    offered = given.drafting(s, model=False)
    annex = domain.document(s, lease.matter_id, "Signed.", "annex")
    invoke = given.invoking(s, offered, lease, evidence=[given.evidence(annex, annex.text), given.evidence(lease)])
    invocation = given.ended(s, invoke)
    still_open = waiting(s, given.invoking(s, offered, lease))
    turns = len(s.world(Providers).served())

    policy.deny(s, action, lease.id if action is Action.READ else given.DRAFTING)

    s.clause("authorized-afresh").refused("the result may not be used", using(invocation), NOT_AUTHORIZED)
    s.clause("authorized-afresh").refused("nor fetched by repeating its key", invoke, NOT_AUTHORIZED)
    s.clause("authorized-afresh").refused("nor made again", invoke.but(idempotency_key=s.key()), NOT_AUTHORIZED)
    expect_failure(
        s.clause("authorized-afresh"),
        "what was open stops",
        given.ended(s, still_open),
        Failure.NOT_AUTHORIZED,
        Advice.STOP,
    )
    s.clause("authorized-afresh").expect("no provider is called", len(s.world(Providers).served()), equals=turns)

    epoch = policy.allow_all(s).epoch
    use = s.call(using(invocation))
    allow = s.call(security.authorization(authorization_id=use.authorization_id))
    fresh = {"epoch": epoch, "principal": s.principal, "action": Action.INVOKE_CAPABILITY, "state": "allowed"}
    expect_fields(s.clause("authorized-afresh"), "once allowed again, the use is authorized afresh", allow, **fresh)
    expect_fields(s.clause("authorized-afresh"), "and says so", use, security_epoch=epoch, output=invocation.output)
    s.expect("the invocation keeps its own epoch", s.call(invoke), equals=invocation)


@check("capability.epoch-change")
def one_principals_allow_is_not_anothers(s: Stage) -> None:
    lease, intern = given.lease(s), s.as_("intern")
    offered = given.drafting(s, model=False)
    invoke = given.invoking(s, offered, lease)
    invocation = waiting(s, invoke)

    policy.policy(s, *(Rule(effect=Outcome.DENY, principal=each) for each in ("intern", "service:capability")))

    expect_success(s, "open work goes on for its own principal", given.ended(s, invocation))
    intern.clause("authorized-afresh").refused("another may not use the result", using(invocation), NOT_AUTHORIZED)
    intern.clause("authorized-afresh").refused("nor fetch it by its key", invoke, NOT_AUTHORIZED)
