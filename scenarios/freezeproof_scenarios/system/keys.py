"""One string, used as every key by two tenants."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.application import operations as application
from freezeproof_contracts.application.records import Target
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.operations import Call
from freezeproof_scenarios.application import agents
from freezeproof_scenarios.application.given import HOST, QUESTION, Journey
from freezeproof_scenarios.capability import given as capabilities
from freezeproof_scenarios.domain import given as facts
from freezeproof_scenarios.effects import given as actions
from freezeproof_scenarios.evaluation import given as evaluations
from freezeproof_scenarios.knowledge import given as indexes
from freezeproof_scenarios.model_gateway import given as models
from freezeproof_scenarios.runtime import given as runs
from freezeproof_scenarios.security import calls as asking

KEY = "the-one-key"


class _OneKeyJourney(Journey):
    def key(self, purpose: str) -> str:
        return KEY


@check("system.key-namespaces")
def one_key_means_something_else_everywhere(s: Stage) -> None:
    tenants = [s, s.as_(tenant="tenant-b")]
    for each in tenants:
        _use_the_key_everywhere(each)

    s.clause("no-collision").expect(
        "the tool acted for each tenant's action and step", len(runs.acts(s)), equals=4, by="effects"
    )
    s.clause("no-collision").expect(
        "each tenant had its own model call", len(models.sent(s)), equals=2, by="model-gateway"
    )
    for write in s.acknowledged():
        if write.call.payload().get("idempotency_key") == KEY:
            operation = write.call.operation
            again = s.as_(write.principal, tenant=write.tenant).attempt(write.call)
            clause = f"the key replays the caller's own {operation.id}"
            s.clause("own-result").expect(
                clause, getattr(again, "id", again), equals=write.reply.id, by=operation.party
            )


def _use_the_key_everywhere(s: Stage) -> None:
    """The harness fails any reply that holds another tenant's record, and a collision is a refusal of a valid call."""
    apart = s.clause("no-collision")

    def keyed(command: Call[Any]) -> Any:
        command = command.but(idempotency_key=KEY)
        return apart.succeeded(command, s.clause("own-result").attempt(command))

    # Request, generation and item, admission, human decision, publication and delivery.
    text = f"For {s.tenant}, {facts.NOTICE_PERIOD} end the lease."
    journey = _OneKeyJourney(apart, agents.EXTRACT, texts=[text]).through("publish")
    target = Target(host="archive", host_contract_version="2")
    apart.call(application.deliver(idempotency_key=KEY, publication_id=journey.publications()[0].id, target=target))
    journey.deliver()
    for host in (HOST, target.host):
        own = [text in str(each.message.payload["text"]) for each in journey.applied(host)]
        s.clause("own-result").expect(
            "each host gets the tenant's own product, once", own, equals=[True], by="application"
        )
    found = keyed(indexes.retrieval(s, indexes.readiness(apart, journey.matter_id, idempotency_key=KEY), QUESTION))
    indexed = {each.document_version_id for each in found.candidates}
    s.clause("own-result").expect(
        "the generation holds the tenant's own items", indexed, equals=set(journey.documents), by="knowledge"
    )
    document = s.call(domain.version(version_id=journey.documents[0]))
    s.clause("own-result").expect(
        "the admission is of the tenant's own document", document.text, equals=text, by="domain"
    )

    # Decision and approval.
    keyed(asking.authorize(s))
    approval = keyed(asking.request_approval(s))
    granted = apart.as_("approver").call(asking.grant(s, approval, idempotency_key=KEY))
    s.clause("no-collision").expect("the approval is granted", granted.state, equals="granted", by="security")

    # Action, then step and dispatch.
    tool = actions.tool(s, "registry")
    action = keyed(actions.proposal(s, tool))
    s.clause("no-collision").expect(
        "the action is executed", actions.dispatch(s, action).action.effect, equals="executed", by="effects"
    )
    run = keyed(runs.starting(s, journey.matter_id, [runs.tool_step(KEY, tool)]))
    reused = [each.action_id == action.id for each in runs.outcome(s, run).effects]
    s.clause("no-collision").expect("the step has an action of its own", reused, equals=[False], by="runtime")

    # Capability invocation.
    invocation = keyed(capabilities.invoking(s, capabilities.drafting(s, model=False), document))
    output = capabilities.ended(s, invocation).output
    cited = output and [each.document_version_id for each in output.citations]
    s.clause("own-result").expect(
        "the invocation cites the tenant's own document", cited, equals=journey.documents, by="capability"
    )

    # Model attempt and settlement.
    models.model(s)
    budget = apart.call(gateway.open_budget(idempotency_key=KEY, limit="10"))
    usages = [each.usage for each in models.settled(s, keyed(models.completion(s, budget.id))).attempts]
    spent = models.balance(s, budget.id)["spent"]
    settled = [{"state": each.state, "cost": models.amount(each.cost)} for each in usages]
    s.clause("no-collision").expect(
        "one attempt is settled on its own budget",
        settled,
        equals=[{"state": "settled", "cost": spent}],
        by="model-gateway",
    )

    # Evaluation run.
    dataset = evaluations.dataset(s)
    scored = evaluations.finished(s, keyed(evaluations.starting(s, dataset)))
    s.clause("own-result").expect(
        "the run scores the tenant's own dataset", scored.dataset_version_id, equals=dataset.id, by="evaluation"
    )
    s.clause("no-collision").expect("the run completes", scored.state, equals="completed", by="evaluation")
