"""A judge that cannot be relied on blocks the run, and shrinks no denominator."""

from decimal import Decimal

from freezeproof.checks import At, Stage, call, check
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.datasets import DatasetPolicies
from freezeproof_contracts.evaluation.records import Aspect, Comparability, Variable, Verdict
from freezeproof_contracts.evaluation.runs import EvalRun, Metric, Obstacle, RunState
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_faults.world.models import Models
from freezeproof_scenarios._named_fields import fields_of
from freezeproof_scenarios.evaluation import given
from freezeproof_scenarios.evaluation._peers import judged_by, working_judge
from freezeproof_scenarios.evaluation.given import case, sample

ROW = "evaluation.judge-unavailable"
SAMPLES = [sample(name, answer="Worth 1.0.") for name in "abc"]
CASES = [case(name) for name in "abc"]


def expect_blocked(s: Stage, run: EvalRun, obstacles: list[Obstacle | None]) -> None:
    blocked = {"state": RunState.BLOCKED, "blocked_reason": next(filter(None, obstacles))}
    s.clause("blocked-or-not-comparable").expect("the run is blocked", fields_of(run, *blocked), equals=blocked)
    s.clause("unscored-counted").expect("unscored cases stay in the count", run.planned_samples, equals=len(obstacles))
    s.clause("unscored-counted").expect(
        "each says why it is unscored", [each.obstacle for each in run.cases], equals=obstacles
    )
    s.clause("unscored-counted").expect(
        "and has no score", [each.scores for each in run.cases if each.obstacle and each.scores], equals=[]
    )
    s.clause("blocked-or-not-comparable").expect(
        "the release is blocked", s.call(given.assessing(s, run, least=0)).verdict, equals=Verdict.BLOCKED
    )


@check(ROW, cases={"provider": call(Models, "chat"), "gateway": call(gateway.complete)}, limits={"max_attempts": 2})
def an_unreachable_judge_blocks_the_run(s: Stage, way: At) -> None:
    version, judged = given.dataset(s, CASES), judged_by(working_judge(s))
    after_the_first = way.where(lambda e: any(f"Question {name}?" in e.request.body.decode() for name in "bc"))
    with s.cut(after_the_first.before):
        run = s.call(given.starting(s, version, SAMPLES, **judged))
        s.settle("evaluation", "model-gateway", until=lambda: given.reread(s, run).state in given.FINISHED)

    expect_blocked(s, given.reread(s, run), [None, Obstacle.JUDGE_UNAVAILABLE, Obstacle.JUDGE_UNAVAILABLE])
    tries = [each for each in s.calls(way) if b"Question b?" in each.request.body]
    most = 2 if all(each.party == "model-gateway" for each in tries) else 2 * 2  # The gateway has attempts of its own.
    s.expect("the judge is tried no more often than the limit", len(tries), at_most=most)
    with s.cut(after_the_first.before, times=1):
        again = given.run(s, version, SAMPLES, **judged)
    s.expect("a judge that comes back in time scores them all", again.actual_samples, equals=3)


@check(ROW)
def an_uncalibrated_judge_blocks_the_run(s: Stage) -> None:
    version, judge = given.dataset(s, CASES[:1]), working_judge(s)
    right = judge.calibration[0]
    harsh = [right, right.model_copy(update={"score": 0.5})]
    runs = [
        given.run(s, version, SAMPLES[:1], metrics={Metric.JUDGE: 1}),
        given.run(s, version, SAMPLES[:1], **judged_by(judge, calibration=[])),
        given.run(s, version, SAMPLES[:1], **judged_by(judge, calibration=harsh, min_agreement=0.76)),
    ]

    for run in runs:
        expect_blocked(s, run, [Obstacle.JUDGE_UNCALIBRATED])
    s.expect("its agreement is measured", [run.judge_agreement for run in runs], equals=[None, None, 0.75])
    asked = [each.prompt for each in s.world(Models).completions() if CASES[0].input in each.prompt]
    s.expect("no case is put to it", asked, equals=[])
    enough = given.run(s, version, SAMPLES[:1], **judged_by(judge, calibration=harsh, min_agreement=0.75))
    s.expect("one that agrees enough is used", enough.state, equals=RunState.COMPLETED)


@check(ROW)
def a_changed_judge_blocks_the_run_or_the_comparison(s: Stage) -> None:
    version, judge = given.dataset(s, CASES[:1]), working_judge(s)
    baseline = given.run(s, version, SAMPLES[:1], **judged_by(judge))
    reworded = given.run(s, version, SAMPLES[:1], **judged_by(judge, rubric="Be kind."))
    upgraded = working_judge(s, model_version="2")

    answered = len(s.world(Models).completions())
    for stale in (judged_by(judge), judged_by(upgraded, model="another")):
        expect_blocked(s, given.run(s, version, SAMPLES[:1], **stale), [Obstacle.JUDGE_CHANGED])
    asked = [each.prompt for each in s.world(Models).completions()[answered:] if CASES[0].input in each.prompt]
    s.expect("no case is put to a judge that has changed", asked, equals=[])
    for run in (reworded, given.run(s, version, SAMPLES[:1], **judged_by(upgraded))):
        s.expect("a run that names its new judge completes", run.state, equals=RunState.COMPLETED)
        experiment = s.call(given.comparing(s, Variable.SUBJECT, baseline, run))
        unlike = {"outcome": Comparability.NOT_COMPARABLE, "mismatches": [Aspect.JUDGE]}
        s.clause("blocked-or-not-comparable").expect(
            "but is not comparable", fields_of(experiment, *unlike), equals=unlike
        )


@check(ROW)
def the_judge_gets_only_what_may_reach_it(s: Stage) -> None:
    judge = working_judge(s)
    cases = [case("a"), case("b", may_reach_judge=False), case("c")]
    policies = DatasetPolicies(data_class="confidential")
    draft = s.call(evaluation.draft_dataset(idempotency_key=s.key(), dataset="leases", cases=cases, policies=policies))
    version = s.call(evaluation.publish_dataset(dataset_version_id=draft.id))
    run = given.run(s, version, [*SAMPLES[:2], sample("c", answer="Worth 1.0.", failed=True)], **judged_by(judge))

    expect_blocked(s, run, [None, Obstacle.EGRESS_FORBIDDEN, None])
    scores = [each.scores.get(Metric.JUDGE) for each in run.cases]
    s.expect("a failed sample scores nothing, whatever it says", scores, equals=[1, None, 0])
    prompts = [each.prompt for each in s.world(Models).completions()]
    s.expect(
        "a case that may not leave reaches no model", any(cases[1].input in each for each in prompts), equals=False
    )
    parts = (judge.prompt, judge.rubric, cases[0].input, SAMPLES[0].answer)
    s.expect("another does, with the prompt and rubric", any(all(p in each for p in parts) for each in prompts))
    sent = [each.fields for each in s.calls(gateway.complete)] + [dict(each) for each in s.items(gateway.requests())]
    for name, value in {"data_class": "confidential", "eval_run_id": run.id}.items():
        s.expect(f"each request has the run's `{name}`", {each.get(name) for each in sent}, equals={value})
    budgets = {each.budget_id for each in s.items(gateway.requests())}
    allowed = sum(Decimal(s.call(gateway.budget(budget_id=each)).limit) for each in budgets)
    s.expect("within the judge's budget", allowed, at_most=Decimal(judge.budget))
    asked_for = {each.principal for each in s.items(gateway.requests(eval_run_id=run.id))}
    s.expect("and for the principal who started the run", asked_for, equals={s.principal})


@check(ROW, limits={"max_attempts": 1})
def a_ruling_that_is_no_score_is_no_zero(s: Stage) -> None:
    samples = [sample("a", answer="Worth 7.0.")]
    run = given.run(s, given.dataset(s, CASES[:1]), samples, **judged_by(working_judge(s)))
    expect_blocked(s, run, [Obstacle.JUDGE_UNAVAILABLE])
