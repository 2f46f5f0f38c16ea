"""A call that went well is no proof of a good answer."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.capability import operations as capabilities
from freezeproof_contracts.capability.definition import Guards
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_faults.world.models import Models
from freezeproof_scenarios._named_fields import fields_of
from freezeproof_scenarios.capability import given as capability
from freezeproof_scenarios.domain import given as domain
from freezeproof_scenarios.model_gateway import given
from freezeproof_scenarios.model_gateway.given import amount
from freezeproof_scenarios.runtime import given as runtime


@check("model-gateway.valid-but-wrong")
def a_wrong_answer_is_paid_for_and_not_accepted(s: Stage) -> None:
    matter = domain.matter(s)
    given.model(s)
    capability.drafting(s, guards=Guards(forbidden_phrases=["guaranteed"]))
    sound = runtime.settled(s, runtime.started(s, runtime.capability_step("draft"), matter_id=matter))
    s.expect("with a sound answer, the run completes", sound.state, equals="completed", by="runtime")
    s.settle("model-gateway")
    earlier = given.billed(s)
    asked = {each.id for each in s.items(gateway.requests())}
    invoked = {each.id for each in s.items(capabilities.invocations())}
    s.world(Models).script(text="Victory is guaranteed.")

    run = runtime.settled(s, runtime.started(s, runtime.capability_step("draft"), matter_id=matter))

    s.settle("model-gateway")
    requests = [each for each in s.items(gateway.requests()) if each.id not in asked]
    charged, billed = given.billed(s) - earlier, s.clause("billed")
    s.require("the capability asked the model", requests and charged)
    attempts = [attempt for each in requests for attempt in each.attempts]
    s.clause("attempt-complete").expect(
        "the attempt is complete",
        [fields_of(each, "state", "error_class") for each in attempts],
        equals=[{"state": "completed", "error_class": None}] * max(len(attempts), 1),
    )
    billed.expect("and settled", {each.usage.state for each in attempts}, equals={"settled"})
    billed.expect("at its bill", sum(amount(each.usage.cost) or 0 for each in attempts), equals=charged)
    balance = given.balance(s, requests[0].budget_id)
    billed.expect("from the run's budget", balance, equals={"reserved": 0, "spent": charged})
    states = {each.state for each in s.items(capabilities.invocations()) if each.id not in invoked}
    fails, step_fails = s.clause("capability-fails"), s.clause("step-fails")
    fails.expect("the capability does not succeed", states, equals={"semantic_failure"}, by="capability")
    accepted = [each.id for each in runtime.steps(s, run) if each.state == "accepted"]
    step_fails.expect("nor does the step", accepted, equals=[], by="runtime")
    step_fails.expect("or its run", run.state, differs_from="completed", by="runtime")
