"""A floor that a plan sets reaches the choice of a model."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.runtime.steps import ModelTask, StepDefinition
from freezeproof_scenarios.capability import given as capability
from freezeproof_scenarios.model_gateway import given
from freezeproof_scenarios.runtime import given as runtime


def _step(owner: str, floor: int) -> StepDefinition:
    if owner == "capability":
        return runtime.capability_step("draft", quality_floor=floor)
    task = ModelTask(role=given.ROLE, prompt=given.PROMPT, quality_floor=floor, prompt_version="t-3")
    return StepDefinition(name="draft", task=task)


@check("model-gateway.floor-end-to-end")
def a_steps_floor_keeps_a_weaker_model_out(s: Stage) -> None:
    given.model(s, "alpha", quality=90)
    given.model(s, "beta", quality=79)
    capability.drafting(s, quality_floor=80)
    kept_out = s.clause("weaker-not-called")

    for owner, clause in {"runtime": "step-passes-it-on", "capability": "capability-passes-it-on"}.items():
        earlier, calls = len(s.items(gateway.requests())), given.sent(s, "beta")
        with s.answer(given.chat("alpha").before, 400):
            runtime.settled(s, runtime.started(s, _step(owner, 80)))
            requests, reached = s.items(gateway.requests())[earlier:], given.sent(s, "beta")
            modest = runtime.settled(s, runtime.started(s, _step(owner, 79)))

        s.require(f"{owner} asked for a model", requests)
        passed, floors = s.clause(clause), {each.quality_floor for each in requests}
        passed.expect(f"{owner} sends the step's floor", floors, equals={80}, by=owner)
        versions = {each.prompt_template_version for each in requests}
        named = versions == {"t-3"} if owner == "runtime" else None not in versions
        passed.expect(f"{owner} sends a prompt version", named, by=owner)
        if floors == {80}:
            kept_out.expect("the weaker fallback gets nothing", reached, equals=calls)
            kept_out.expect("it serves a step whose floor it meets", modest.state, equals="completed")
