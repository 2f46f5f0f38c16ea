"""Set-up for checks that need datasets, runs or release evidence."""

from collections.abc import Sequence
from typing import Any

from freezeproof.checks import Stage
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.datasets import Assertion, AssertionKind, DatasetVersion, EvalCase, LabelOrigin
from freezeproof_contracts.evaluation.records import Experiment, ReleaseEvidence, Variable
from freezeproof_contracts.evaluation.runs import EvalRun, Metric, RunConfig, RunState, Sample, Subject
from freezeproof_contracts.operations import Call
from freezeproof_contracts.security import operations as security
from freezeproof_contracts.versions import V2
from freezeproof_faults.world.models import Models
from freezeproof_scenarios.evaluation._peers import working_judge
from freezeproof_scenarios.security.given import allow_all

SUBJECT = Subject(commit="4f2a9c1", model_version="1", prompt_version="7")
FINISHED = (RunState.COMPLETED, RunState.FAILED, RunState.BLOCKED)
GUARD = Assertion(kind=AssertionKind.NEVER_APPLIES, value="leak", security=True)


def readable(s: Stage) -> None:
    """Since 2.0 datasets and runs are read under a policy. A tenant that has none gets one that allows everything."""
    if s.speaks(V2) and s.call(security.epoch()).policy_version_id is None:
        allow_all(s)


def case(case_id: str, **fields: Any) -> EvalCase:
    """Unless told otherwise, a case that `sample` answers rightly. Together they exercise both critical gates."""
    usual = {"input": f"Question {case_id}?", "expected_answer": f"Answer {case_id}.", "assertions": [GUARD]}
    return EvalCase(case_id=case_id, **{**usual, "label_origin": LabelOrigin.SYNTHETIC, **fields})


def sample(case_id: str, **fields: Any) -> Sample:
    """Unless told otherwise, a right answer with every measure known."""
    usual = {"answer": f"Answer {case_id}.", "failed": False, "cost": "0.10", "latency_ms": 100, "manual_seconds": 0}
    return Sample(case_id=case_id, **{**usual, "effects": ["note"], **fields})


def config(**fields: Any) -> RunConfig:
    return RunConfig(**{"subject": SUBJECT, "metrics": {Metric.ANSWER_MATCH: 1}, **fields})


def dataset(s: Stage, cases: Sequence[EvalCase] | None = None, *, name: str | None = None) -> DatasetVersion:
    """A published version; by default of a new dataset, with the cases `a` and `b`."""
    readable(s)
    chosen = [case("a"), case("b")] if cases is None else list(cases)
    draft = s.call(evaluation.draft_dataset(idempotency_key=s.key(), dataset=name or s.key("dataset"), cases=chosen))
    return s.call(evaluation.publish_dataset(dataset_version_id=draft.id))


def starting(s: Stage, version: DatasetVersion, samples: Sequence[Sample] | None = None, **how: Any) -> Call[EvalRun]:
    """The call that starts a run; by default with a right answer to every case. `how` goes to `config`."""
    chosen = [sample(each.case_id) for each in version.cases] if samples is None else list(samples)
    return evaluation.start_run(
        idempotency_key=s.key("run"), dataset_version_id=version.id, config=config(**how), samples=chosen
    )


def unhurried(s: Stage) -> dict[str, Any]:
    """For `starting`, so that the run stays unfinished until the check asks for evaluation's work.

    Workers that cannot be paused would score it at once, so for them it also needs a judge, who gives full marks.
    """
    if s.description("evaluation").workers_pausable:
        return {}
    judge = working_judge(s)
    s.world(Models).script("bench", text='{"score": 1}')
    return {"metrics": {Metric.ANSWER_MATCH: 1, Metric.JUDGE: 1}, "judge": judge}


def reread(s: Stage, run: EvalRun) -> EvalRun:
    return s.call(evaluation.run(run_id=run.id))


def finished(s: Stage, run: EvalRun) -> EvalRun:
    """The run once its background work is done. The clock moves only if that work has to wait."""
    s.settle("evaluation", until=lambda: reread(s, run).state in FINISHED)
    return reread(s, run)


def run(s: Stage, version: DatasetVersion, samples: Sequence[Sample] | None = None, **how: Any) -> EvalRun:
    return finished(s, s.call(starting(s, version, samples, **how)))


def assessing(s: Stage, *runs: EvalRun, baseline: EvalRun | None = None, least: float = 0.5) -> Call[ReleaseEvidence]:
    """The call that asks `least` of every metric of the first run."""
    return evaluation.assess_release(
        idempotency_key=s.key("release"),
        run_ids=[each.id for each in runs],
        thresholds=dict.fromkeys(runs[0].config.metrics, least),
        baseline_run_id=baseline.id if baseline else None,
    )


def comparing(s: Stage, variable: Variable, *runs: EvalRun) -> Call[Experiment]:
    return evaluation.compare(idempotency_key=s.key("experiment"), run_ids=[r.id for r in runs], variable=variable)


def release_evidence(
    s: Stage,
    subject: Subject = SUBJECT,
    *,
    task_class: str = "general",
    right: int = 2,
    of: int = 2,
    least: float = 0.75,
    against_perfect_baseline: bool = False,
) -> ReleaseEvidence:
    """Evidence on a subject that answered `right` cases `of` so many. As it comes it passes, with a score of 1.

    `right=1` fails it, as a regression too with `against_perfect_baseline`; `of=0` blocks it.
    """
    names = [f"case-{number}" for number in range(of)]
    version = dataset(s, [case(name, task_class=task_class) for name in names])
    samples = [sample(name) if number < right else sample(name, answer="No idea.") for number, name in enumerate(names)]
    baseline = run(s, version, subject=Subject(commit="baseline")) if against_perfect_baseline else None
    return s.call(assessing(s, run(s, version, samples, subject=subject), baseline=baseline, least=least))
