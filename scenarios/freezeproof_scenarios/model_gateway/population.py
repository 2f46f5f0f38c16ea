"""Records for each read of the model gateway to find."""

from freezeproof.checks import Stage
from freezeproof_contracts.ids import StepRunId
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.versions import V2
from freezeproof_scenarios._labels import label
from freezeproof_scenarios.evaluation.given import release_evidence
from freezeproof_scenarios.model_gateway import given

_CAUSES = ("matter_id", "invocation_id", "run_id", "step_run_id", "capability_invocation_id", "eval_run_id")


def populate(s: Stage) -> None:
    given.model(s)
    s.call(given.registration(s, "beta"))
    s.call(given.registration(s, "beta", model="reader"))
    s.call(gateway.set_quota(quota_class="default", token_limit=1_000_000))
    later = ("plan_version_id",) if s.speaks(V2) else ()
    for number, role in enumerate([given.ROLE, "nobody's role", given.ROLE]):
        causes = {name: label(s, f"{name} {number}") for name in _CAUSES + later}
        request = s.call(given.completion(s).but(role=role, **causes))
        if s.speaks(V2):
            s.call(
                gateway.set_share(budget_id=request.budget_id, step_run_id=StepRunId(causes["step_run_id"]), limit="5")
            )
    s.settle("model-gateway")
    for provider in ("beta", "alpha") if s.speaks(V2) else ():
        s.call(gateway.retire_provider(provider=provider))
    release_evidence(s)
