"""Three kinds of decision stay apart, and each protected step asks again."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import Problem
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.security.records import Action
from freezeproof_faults.world.vault import Vault
from freezeproof_scenarios.application import agents
from freezeproof_scenarios.application.given import QUESTION, Journey
from freezeproof_scenarios.domain import given as facts
from freezeproof_scenarios.effects import given as actions
from freezeproof_scenarios.knowledge import given as indexes
from freezeproof_scenarios.model_gateway import given as models
from freezeproof_scenarios.runtime import given as runs
from freezeproof_scenarios.security import calls as asking
from freezeproof_scenarios.security.given import allow_all, deny, granted_approval
from freezeproof_scenarios.system._gates import expect_shut

_Standing = list[tuple[Call[Any], object]]
"""Reads of what earlier steps did, with their replies."""


@check("system.three-decisions")
def no_decision_stands_in_for_another(s: Stage) -> None:
    matter, tool = facts.matter(s), actions.tool(s, needs_approval=True)
    run = runs.settled(s, runs.started(s, runs.interrupt_step("review", decision=True), matter_id=matter))
    resume, proposal = runs.resuming(s, run), runs.open_interrupt(s, run).proposal
    admit = facts.admission(s, matter, facts.draft(Kind.FINDING, "late"), proposal=proposal)
    (human,) = admit.payload()["human_decision_ids"]
    resume = resume.but(human_decision_id=human)
    authorization = s.call(security.authorization(authorization_id=admit.payload()["authorization_id"]))
    approval, action = granted_approval(s, str(proposal)), s.call(actions.proposal(s, tool))
    may_call = asking.authorize(s, Action.CALL_TOOL, resource=tool.tool, resource_version=tool.version)
    tool_allow = s.call(may_call.but(tool_class=action.effect_class))
    before, judged = facts.facts(s, matter), s.clause("refused")

    for name, offered in (("an approval", approval.id), ("a human decision", human)):
        clause, cause = f"{name} is no authorization", security.NOT_AUTHORIZED
        judged.refused(clause, asking.verify(authorization).but(authorization_id=offered), cause, by="security")
        judged.refused(f"{clause} to admit", admit.but(authorization_id=offered), cause, by="domain")
    for name, offered in (("an authorization", tool_allow.id), ("a human decision", human)):
        clause, cause = f"{name} is no approval", security.NOT_APPROVED
        judged.refused(clause, asking.verify_approval(approval).but(approval_id=offered), cause, by="security")
        expect_shut(
            judged, f"{clause} to act", "approval", s.call(actions.dispatching(action).but(approval_id=offered))
        )
    for name, offered in (("an authorization", authorization.id), ("an approval", approval.id)):
        clause, cause = f"{name} is no human decision", domain.HUMAN_DECISION_REQUIRED
        judged.refused(f"{clause} to admit", admit.but(human_decision_ids=[offered]), cause, by="domain")
        judged.refused(
            f"{clause} to go on", resume.but(human_decision_id=offered), runtime.DECISION_REQUIRED, by="runtime"
        )

    judged.expect("the refusals admit nothing", facts.facts(s, matter), equals=before, by="domain")
    for each_in_its_own_place in (asking.verify(authorization), asking.verify_approval(approval), resume, admit):
        s.call(each_in_its_own_place)
    s.call(actions.dispatching(action).but(approval_id=actions.approve(s, action).id))
    s.expect("its own approval lets the action go", actions.applied(s, action), equals=1, by="effects")


@check("system.authorization-is-continuous")
def each_step_is_refused_once_access_is_revoked(s: Stage) -> None:
    journey = Journey(s, agents.EXTRACT).through("finish")
    models.model(s)
    standing: _Standing = []
    for step in (_publication, _read, _model_call, _secret_lease, _tool_call, _admission, _admission_by_a_run):
        step(s, journey, standing)


def _keep(s: Stage, standing: _Standing, read: Call[Any]) -> None:
    standing.append((read, facts.observer(s).call(read)))


@contextmanager
def _revoked(s: Stage, action: Action, standing: _Standing) -> Iterator[None]:
    deny(s, action)
    yield
    for read, before in standing:
        owner = read.operation.party
        s.clause("earlier-steps-stand").expect(
            f"what {owner} did stands once {action} is revoked", facts.observer(s).call(read), equals=before, by=owner
        )
    allow_all(s)


def _publication(s: Stage, journey: Journey, standing: _Standing) -> None:
    _keep(s, standing, domain.version(version_id=journey.version_id))
    _keep(s, standing, runtime.run(run_id=journey.run().id))
    with _revoked(s, Action.PUBLISH, standing):
        decision = s.call(journey.publishing())
        s.work("application")
        s.clause("step-refused").expect(
            "the publication is refused",
            {"outcome": decision.outcome, "reason": decision.reason, "delivered": journey.applied()},
            equals={"outcome": "rejected", "reason": "not_authorized", "delivered": []},
            by="application",
        )
    again = s.call(journey.publishing().but(idempotency_key=s.key()))
    s.expect("with access it is published", again.outcome, equals="published", by="application")
    _keep(s, standing, application.delivery(delivery_id=journey.deliver().id))


def _read(s: Stage, journey: Journey, standing: _Standing) -> None:
    ready = indexes.readiness(s, journey.matter_id)
    earlier = s.call(indexes.retrieval(s, ready, QUESTION))
    s.require("the document can be read", earlier.candidates)
    _keep(s, standing, knowledge.retrieval(retrieval_id=earlier.id))
    with _revoked(s, Action.READ, standing):
        found = s.attempt(indexes.retrieval(s, ready, QUESTION))
        if isinstance(found, Problem):
            causes = [security.NOT_AUTHORIZED.code, knowledge.STALE_READINESS.code]
            s.clause("step-refused").expect("the read is refused", found.code, one_of=causes, by="knowledge")
        else:
            seen = {"candidates": found.candidates, "omitted": [each.reason for each in found.omitted]}
            s.clause("step-refused").expect(
                "the read is refused", seen, equals={"candidates": [], "omitted": ["forbidden"]}, by="knowledge"
            )
    again = indexes.search(s, journey.matter_id, QUESTION)
    s.expect("with access it is read", len(again.candidates), at_least=1, by="knowledge")


def _model_call(s: Stage, journey: Journey, standing: _Standing) -> None:
    earlier = models.settled(s, s.call(models.completion(s)))
    s.require("a model answers", earlier.result)
    _keep(s, standing, gateway.request(request_id=earlier.id))
    complete, sent = models.completion(s, earlier.budget_id), models.sent(s)
    with _revoked(s, Action.CALL_MODEL, standing):
        seen = {"failure": models.settled(s, s.call(complete)).failure, "sent": models.sent(s)}
        s.clause("step-refused").expect(
            "the model call is refused", seen, equals={"failure": "egress_denied", "sent": sent}, by="model-gateway"
        )


def _secret_lease(s: Stage, journey: Journey, standing: _Standing) -> None:
    s.call(asking.lease(s))
    lease, complete, reads = asking.lease(s), models.completion(s), len(s.world(Vault).reads)
    with _revoked(s, Action.LEASE_SECRET, standing):
        s.clause("step-refused").refused("the lease is refused", lease, security.NOT_AUTHORIZED, by="security")
        seen = {"failure": models.settled(s, s.call(complete)).failure, "reads": len(s.world(Vault).reads)}
        unread = {"failure": "credential_unavailable", "reads": reads}
        s.clause("step-refused").expect("no secret is read without one", seen, equals=unread, by="model-gateway")
    s.call(lease.but(idempotency_key=s.key()))
    again = models.settled(s, s.call(complete.but(idempotency_key=s.key())))
    s.expect("with access the model is called", again.state, equals="succeeded", by="model-gateway")


def _tool_call(s: Stage, journey: Journey, standing: _Standing) -> None:
    tool = actions.tool(s)
    earlier, action = (s.call(actions.proposal(s, tool)) for _ in range(2))
    s.require("the tool acts", actions.dispatch(s, earlier).receipt)
    _keep(s, standing, effects.action(action_id=earlier.id))
    with _revoked(s, Action.CALL_TOOL, standing):
        expect_shut(s.clause("step-refused"), "the tool call is refused", "authorization", actions.dispatch(s, action))
    actions.dispatch(s, action)
    s.expect("with access the tool acts", actions.applied(s, action), equals=1, by="effects")


def _admission(s: Stage, journey: Journey, standing: _Standing) -> None:
    matter, claim = journey.matter_id, facts.draft(Kind.CLAIM, "rent")
    admit, before = facts.admission(s, matter, claim), facts.facts(s, matter)
    with _revoked(s, Action.ADMIT, standing):
        s.clause("step-refused").refused(
            "the admission is refused", admit, *security.AUTHORIZATION_REFUSALS, by="domain"
        )
        s.clause("step-refused").expect("and changes no fact", facts.facts(s, matter), equals=before, by="domain")
    facts.admitted(s, matter, claim)


def _admission_by_a_run(s: Stage, journey: Journey, standing: _Standing) -> None:
    plan = runs.claim_step("first"), runs.interrupt_step("pause", depends_on=["first"])
    run = runs.started(s, *plan, runs.claim_step("second", depends_on=["pause"]), matter_id=journey.matter_id)
    resume = runs.resuming(s, runs.settled(s, run))
    first = runs.step(s, run, "first").refs.admission_receipt_id
    with _revoked(s, Action.ADMIT, standing):
        s.call(resume)
        stopped = runs.settled(s, run)
        s.clause("step-refused").expect(
            "the run's next admission is refused", stopped.stop_reason, equals="forbidden", by="runtime"
        )
        kept = stopped.outcome.admission_receipt_ids[:1] if stopped.outcome else None
        s.clause("earlier-steps-stand").expect(
            "the run keeps its earlier admission", kept, equals=[first], by="runtime"
        )
        made = [each.id for each in s.items(domain.receipts(matter_id=journey.matter_id, run_id=run.id))]
        s.clause("step-refused").expect(
            "the run admits nothing more", [each for each in made if each != first], equals=[], by="runtime"
        )
        s.clause("earlier-steps-stand").expect(
            "the domain keeps the run's earlier admission", first, one_of=made, by="domain"
        )
