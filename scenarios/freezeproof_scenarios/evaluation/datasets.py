"""Datasets and runs keep their identity: under edits, repeats, crashes and upgrades."""

from freezeproof.checks import Stage, call, check, commit
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.datasets import (
    MAX_CASES,
    Assertion,
    AssertionKind,
    DatasetPolicies,
    DatasetState,
    DatasetVersion,
    LabelOrigin,
    Risk,
    Split,
)
from freezeproof_contracts.evaluation.operations import DUPLICATE_CASE, UNKNOWN_METRIC_VERSION, UNPLANNED_SAMPLE
from freezeproof_contracts.evaluation.records import Variable, Verdict
from freezeproof_contracts.evaluation.runs import EvalRun, Gate, JudgeConfig, Metric, RunState, Subject
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.problems import BACKLOG_FULL, IMMUTABLE, KEY_CONFLICT, NOT_FOUND, WRONG_STATE
from freezeproof_scenarios._moved import moved
from freezeproof_scenarios._named_fields import fields_of
from freezeproof_scenarios.evaluation import given
from freezeproof_scenarios.evaluation._events import event, profile
from freezeproof_scenarios.evaluation._peers import judged_by, working_judge
from freezeproof_scenarios.evaluation.given import case, sample

DETAILED = case(
    "租约",
    task_class="lookup",
    risk=Risk.HIGH,
    expected_evidence=["lease"],
    expected_citations=["lease#3"],
    assertions=[Assertion(kind=AssertionKind.OMITS, value="privileged", security=True)],
    label_origin=LabelOrigin.MODEL,
    split=Split.DEV,
    may_reach_judge=False,
)


def reread(s: Stage, version: DatasetVersion) -> DatasetVersion:
    return s.call(evaluation.dataset(dataset_version_id=version.id))


def mean(run: EvalRun, metric: Metric = Metric.ANSWER_MATCH) -> float | None:
    return run.result.overall.quality[metric].mean if run.result and metric in run.result.overall.quality else None


@check("evaluation.dataset-immutable")
def a_change_makes_a_new_version_and_old_runs_keep_theirs(s: Stage) -> None:
    cases, relabelled = [case("a"), case("b")], [case("a"), case("b", expected_answer="Otherwise.")]
    first = given.dataset(s, cases, name="leases")
    unrelated = given.dataset(s, name="wills")
    edit = evaluation.edit_draft(dataset_version_id=first.id, cases=relabelled)
    s.clause("new-version").refused("a published version cannot be edited", edit, IMMUTABLE)
    done, waiting = given.run(s, first), s.call(given.starting(s, first, **given.unhurried(s)))
    s.expect("a run freezes it", reread(s, first).state, equals=DatasetState.FROZEN)
    s.clause("new-version").refused("nor can a frozen one", edit, IMMUTABLE)

    draft = s.call(evaluation.draft_dataset(idempotency_key=s.key(), dataset="leases", cases=cases))
    s.expect("a draft supersedes nothing", reread(s, first).state, equals=DatasetState.FROZEN)
    s.call(edit.but(dataset_version_id=draft.id))
    second = s.call(evaluation.publish_dataset(dataset_version_id=draft.id))
    old = reread(s, first)

    s.clause("new-version").expect(
        "the change makes a new version, which names the old",
        [fields_of(each, "number", "supersedes", "cases") for each in (first, second)],
        equals=[
            {"number": 1, "supersedes": None, "cases": cases},
            {"number": 2, "supersedes": first.id, "cases": relabelled},
        ],
    )
    s.expect("another dataset is numbered on its own", unrelated.number, equals=1)
    s.clause("new-version").expect("with another manifest", second.manifest_hash, differs_from=first.manifest_hash)
    s.clause("new-version").expect("the old one is superseded", old.state, equals=DatasetState.SUPERSEDED)
    s.clause("new-version").expect(
        "and keeps its cases",
        fields_of(old, "cases", "manifest_hash"),
        equals=fields_of(first, "cases", "manifest_hash"),
    )
    s.expect("another dataset is untouched", reread(s, unrelated), equals=unrelated)
    s.clause("new-version").expect(
        "both versions are listed", s.items(evaluation.datasets(dataset="leases")), equals=[old, second]
    )
    s.clause("old-runs-keep-theirs").expect("an old run keeps its version", given.reread(s, done), equals=done)
    named = {"dataset_version_id": first.id, "manifest_hash": first.manifest_hash}
    s.clause("old-runs-keep-theirs").expect("and names it", fields_of(done, *named), equals=named)
    s.clause("old-runs-keep-theirs").expect(
        "one that was under way is scored by the old labels", mean(given.finished(s, waiting)), equals=1
    )
    s.clause("new-version").expect("a new one by the new", mean(given.run(s, second)), equals=0.5)
    on_first = s.items(evaluation.runs(dataset_version_id=first.id))
    s.clause("old-runs-keep-theirs").expect(
        "runs are found by their version", [each.id for each in on_first], equals=[done.id, waiting.id]
    )


@check("evaluation.dataset-immutable")
def a_version_holds_what_it_was_given(s: Stage) -> None:
    given.readable(s)
    cases = [case("b"), DETAILED, case("a")]
    policies = DatasetPolicies(split_policy="by-matter", labelling_policy_version="4", data_class="privileged")
    draft = evaluation.draft_dataset(idempotency_key="draft", dataset="leases", cases=cases, policies=policies)
    s.refused("two cases cannot share an id", draft.but(cases=[case("a"), case("a")]), DUPLICATE_CASE)
    version = s.call(draft)

    drafted = {"dataset": "leases", "cases": cases, "policies": policies}
    s.clause("new-version").expect("it has its cases", fields_of(version, *drafted), equals=drafted)
    s.expect("its key replays", s.call(draft), equals=version)
    s.refused("other cases under its key conflict", draft.but(cases=cases[:1]), KEY_CONFLICT)
    edit = evaluation.edit_draft(dataset_version_id=version.id, cases=[case("a"), case("a")])
    s.refused("an edit cannot repeat a case either", edit, DUPLICATE_CASE)
    s.expect("the refusals changed nothing", reread(s, version), equals=version)
    most = [case(str(number)) for number in range(MAX_CASES)]
    s.expect("it may have as many cases as the contract allows", s.call(edit.but(cases=most)).cases == most)


@check("evaluation.run-identity")
def a_repeated_run_id_is_the_same_run_or_a_conflict(s: Stage) -> None:
    version, twin = given.dataset(s), given.dataset(s)
    start = given.starting(s, version)
    first = s.call(start)
    same, conflict = s.clause("same-run"), s.clause("conflict")
    others = {
        "subject": Subject(commit="another"),
        "runtime_profile": "another",
        "retrieval": "another",
        "budget": "3",
        "seed": 1,
        "metrics": {Metric.ANSWER_MATCH: 2},
        "judge": JudgeConfig(role="judge", model="arbiter", model_version="1", prompt="Score it.", rubric="Be fair."),
    }

    s.expect("the run has its config", first.config, equals=given.config())
    s.expect("and a version for every checker", set(first.checker_versions), equals=set(Gate))
    same.expect("the same config gives the same run", same.call(start).id, equals=first.id)
    for name, value in others.items():
        conflict.refused(f"another {name} is a conflict", start.but(config=given.config(**{name: value})), KEY_CONFLICT)
    other_split = start.but(config=given.config(split=Split.DEV))
    conflict.refused("another split is refused", other_split, KEY_CONFLICT, UNPLANNED_SAMPLE)
    conflict.refused("another dataset is a conflict", start.but(dataset_version_id=twin.id), KEY_CONFLICT)
    conflict.refused("other samples are a conflict", start.but(samples=[sample("a")]), KEY_CONFLICT)
    done = given.finished(s, first)
    ending = {"config": done.config, "mean": mean(done)}
    conflict.expect("the conflicts left it to finish", ending, equals={"config": first.config, "mean": 1})
    conflict.expect("a conflict froze nothing", reread(s, twin), equals=twin)
    given.dataset(s, name=version.dataset)
    same.expect("it is still the same run once its dataset is superseded", same.call(start).id, equals=first.id)
    same.expect("there is one run, which the repeat left as it was", s.items(evaluation.runs()), equals=[done])

    theirs = s.as_(tenant="tenant-b")
    given.readable(theirs)
    theirs.refused("another tenant cannot read it", evaluation.run(run_id=first.id), NOT_FOUND)
    own = theirs.call(start.but(dataset_version_id=given.dataset(theirs).id))
    s.expect("and gets a run of its own under that id", own.id, differs_from=first.id)


@check("evaluation.run-identity", limits={"backlog": 2})
def a_refused_run_does_not_use_up_its_id(s: Stage) -> None:
    version = given.dataset(s, [case("a"), DETAILED])
    start = given.starting(s, version, [sample("a")], **given.unhurried(s))
    s.refused("a case has one sample at most", start.but(samples=[sample("a"), sample("a")]), DUPLICATE_CASE)
    s.refused("and only a case of the split", start.but(samples=[sample(DETAILED.case_id)]), UNPLANNED_SAMPLE)
    unknown = given.config(metrics={Metric.ANSWER_MATCH: 1000})
    s.refused("a metric's version must exist", start.but(config=unknown), UNKNOWN_METRIC_VERSION)
    s.expect("the refusals froze nothing", reread(s, version), equals=version)
    for _ in range(s.limits.backlog):
        s.call(start.but(idempotency_key=s.key()))
    full = s.refused("runs past the backlog are refused", start, BACKLOG_FULL)
    s.expect("with a hint in `retry_after_seconds`", full.retry_after_seconds is not None)
    s.work("evaluation")

    run = given.finished(s, s.call(start))
    scored = {"planned": run.planned_samples, "mean": mean(run)}
    s.expect("the id then starts a run, of its split alone", scored, equals={"planned": 1, "mean": 1})


def expect_no_verdict(s: Stage, run: EvalRun) -> None:
    s.clause("resumes").expect(
        "an interrupted run is unfinished", run.state, one_of=[RunState.CREATED, RunState.RUNNING]
    )
    if run.state not in given.FINISHED:
        s.clause("no-early-verdict").refused(
            "it has no verdict on the samples that it had", given.assessing(s, run), WRONG_STATE
        )


def expect_whole(s: Stage, run: EvalRun, metric: Metric, scores: dict[str, float]) -> None:
    s.clause("resumes").expect("it resumes and completes", run.state, equals=RunState.COMPLETED)
    s.clause("resumes").expect(
        "every case is scored", {each.case_id: each.scores.get(metric) for each in run.cases}, equals=scores
    )
    s.require("the run has a result", run.result)
    assert run.result
    overall = run.result.overall
    counts = {"cases": overall.cases, "scores": overall.quality[metric].samples if metric in overall.quality else 0}
    s.clause("no-case-twice").expect(
        "no case counts twice", {name: n for name, n in counts.items() if n > len(scores)}, equals={}
    )
    if max(counts.values()) <= len(scores):
        s.clause("resumes").expect("its mean is over all the cases", mean(run, metric), equals=0.5)
        s.clause("resumes").expect(
            "it then has a verdict", s.call(given.assessing(s, run)).verdict, equals=Verdict.PASS
        )


@check("evaluation.crash-mid-run")
def a_run_survives_a_kill_after_any_commit(s: Stage) -> None:
    samples = [sample("a"), sample("b", answer="No idea.")]
    run = s.call(given.starting(s, given.dataset(s), samples, **given.unhurried(s)))
    s.crash(lambda: s.work("evaluation"), commit("evaluation").after, sample=4)

    found = given.reread(s, run)
    if found.state is not RunState.COMPLETED:
        expect_no_verdict(s, found)
    expect_whole(s, given.finished(s, run), Metric.ANSWER_MATCH, {"a": 1, "b": 0})


@check("evaluation.crash-mid-run")
def a_ruling_lost_in_a_kill_counts_once(s: Stage) -> None:
    scores = {"a": 0.75, "b": 0.25}
    samples = [sample(name, answer=f"Worth {score}.") for name, score in scores.items()]
    run = s.call(given.starting(s, given.dataset(s), samples, **judged_by(working_judge(s))))
    rulings = call(gateway.complete).where(lambda exchange: "Question " in exchange.request.body.decode())
    s.crash(lambda: s.work("evaluation"), rulings.after)

    found = given.reread(s, run)
    s.window("a case has been judged, and the run has not ended", found.state not in given.FINISHED)
    expect_no_verdict(s, found)
    expect_whole(s, given.finished(s, run), Metric.JUDGE, scores)


@check("evaluation.upgrade")
def history_keeps_its_commit_config_dataset_and_redaction(s: Stage) -> None:
    profile(s)
    s.call(event(s))
    old = given.dataset(s, name="leases")
    start = given.starting(s, old, budget="5")
    assess = given.assessing(s, given.finished(s, s.call(start)))
    evidence = s.call(assess)
    profile(s, vocabulary=["later"])
    version = given.dataset(s, [case("a"), case("b"), case("c")], name="leases")
    draft = evaluation.draft_dataset(idempotency_key=s.key(), dataset="leases", cases=[DETAILED])
    drafted = s.call(draft)
    baseline, blocked = given.run(s, version), given.run(s, version, [])
    compare = given.comparing(s, Variable.SUBJECT, baseline, blocked)
    experiment = s.call(compare)
    unfinished = s.call(given.starting(s, version, **given.unhurried(s)))
    if s.description("evaluation").workers_pausable:  # Otherwise it is under way, and a step would finish it.
        s.step("evaluation", max_steps=2)

    def history() -> dict[str, object]:
        return {
            "datasets": s.items(evaluation.datasets()),
            "runs": s.items(evaluation.runs()),
            "release evidence": s.items(evaluation.releases()),
            "events": s.items(evaluation.timeline()),
        }

    before, runs = history(), s.items(evaluation.runs())
    s.expect("each run names the redaction of its day", [run.redaction_version for run in runs], equals=[1, 2, 2, 2])
    s.expect("and so does the evidence", [run.redaction_version for run in evidence.runs], equals=[1])
    s.upgrade()

    s.clause("history-kept").expect(
        "each record keeps its commit, config, dataset and redaction version", history(), equals=before
    )
    bound = ("id", "config", "config_hash", "dataset_version_id", "manifest_hash", "redaction_version")
    s.clause("history-kept").expect(
        "a run's key replays it", fields_of(s.call(start), *bound), equals=fields_of(runs[0], *bound)
    )
    replays = {"evidence": s.call(assess), "draft": s.call(draft), "experiment": s.call(compare)}
    s.clause("history-kept").expect(
        "the other keys replay", replays, equals={"evidence": evidence, "draft": drafted, "experiment": experiment}
    )
    s.expect("an unfinished run completes", given.finished(s, unfinished).actual_samples, equals=3)
    later = s.call(given.assessing(s, given.run(s, version), baseline=baseline))
    s.clause("history-kept").expect("a new run is comparable with an old baseline", later.verdict, equals=Verdict.PASS)


__getattr__ = moved(
    __name__, a_ruling_lost_in_a_kill_is_not_asked_for_anew="datasets.a_ruling_lost_in_a_kill_counts_once"
)
