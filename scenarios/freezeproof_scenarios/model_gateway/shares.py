"""A step run's share of a budget."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.ids import StepRunId
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_scenarios._labels import label
from freezeproof_scenarios.model_gateway import given


@check("model-gateway.step-share")
def a_share_holds_for_all_of_a_steps_requests(s: Stage) -> None:
    together = s.clause("together")
    given.model(s)
    budget, step = given.budget(s), label(s, "step")
    other = given.completion(s, budget, step_run_id=label(s, "other step"))
    enough_for_one = s.call(other).attempts[0].usage.reserved_cost
    s.call(gateway.set_share(budget_id=budget, step_run_id=StepRunId(step), limit=enough_for_one))

    first, second = (s.call(given.completion(s, budget, step_run_id=step)) for _ in range(2))

    together.expect("a request that fits the share is served", first.state, equals="succeeded")
    seen = {"failure": second.failure, "calls": len(given.sent(s))}
    together.expect("the next finds too little left", seen, equals={"failure": "budget_exhausted", "calls": 2})
    together.expect("another step run goes on", s.call(other.but(idempotency_key=s.key())).state, equals="succeeded")
