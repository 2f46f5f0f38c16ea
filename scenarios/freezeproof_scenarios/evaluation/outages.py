"""Evaluation's work under failed calls and outages."""

from collections.abc import Sequence

from freezeproof.checks import Exchange, Failures, Stage, Write, call
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.runs import Obstacle, RunState
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.problems import WRONG_STATE, Problem
from freezeproof_scenarios.evaluation import given
from freezeproof_scenarios.evaluation._peers import judged_by, working_judge


def _judging(s: Stage) -> Write:
    version = given.dataset(s, [given.case("a")])
    starting = given.starting(s, version, [given.sample("a", answer="Worth 0.5.")], **judged_by(working_judge(s)))

    def ending() -> object:
        runs = [each for each in s.items(evaluation.runs()) if each.config.judge]
        return {"states": [each.state for each in runs], "cases": [each.cases for each in runs]}

    return Write(
        starting,
        lambda: s.items(evaluation.runs()),
        waits_for=("model-gateway",),
        ending=ending,
        starts_work=True,
        outage=call(gateway.complete),
        bystander=lambda: given.run(s, version).state is RunState.COMPLETED,
    )


def _setback(s: Stage, write: Write, failed: Sequence[Exchange]) -> str | None:
    runs = [each for each in s.items(evaluation.runs()) if each.config.judge]
    if len(runs) != 1 or len(failed) < s.limits.max_attempts:
        return None
    unjudged = [each.obstacle for each in runs[0].cases] == [Obstacle.JUDGE_UNAVAILABLE]
    return "blocked, since the judge is unavailable" if runs[0].state is RunState.BLOCKED and unjudged else None


def _too_late(s: Stage, write: Write, refusal: Problem) -> bool:
    """A run may complete while its abort cannot be authorized."""
    if write.call.operation is not evaluation.abort_run or refusal.code != WRONG_STATE.code:
        return False
    return s.call(evaluation.run(**write.call.payload())).state is RunState.COMPLETED


FAILURES = Failures(work={"a run that a judge scores": _judging}, setback=_setback, too_late=_too_late)
