"""Records for each read of effects to find."""

from freezeproof.checks import Stage
from freezeproof_scenarios.effects import given
from freezeproof_scenarios.security.given import allow_all


def populate(s: Stage) -> None:
    allow_all(s)
    registry, courier = given.tool(s, "registry"), given.tool(s, "courier")
    given.dispatch(s, s.call(given.proposal(s, registry)))
    for tool, run, step in [(courier, "run-a", "step-a"), (registry, "run-b", "step-b"), (courier, "run-b", "step-c")]:
        s.call(given.proposal(s, tool, run_id=run, step_run_id=step))
    given.action(s, needs_approval=True)
