"""A perfect score proves little on cases that test nothing, that nobody vouches for, or that the subject knows."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.datasets import Assertion, AssertionKind, Exposure, LabelOrigin, Material, Split
from freezeproof_contracts.evaluation.records import Aspect, Reason, ReleaseEvidence, Variable, Verdict
from freezeproof_contracts.evaluation.runs import EvalRun, Gate, Metric, Subject
from freezeproof_contracts.ids import MatterId, VersionId
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_faults.world.models import Models
from freezeproof_scenarios._named_fields import fields_of
from freezeproof_scenarios.evaluation import given
from freezeproof_scenarios.evaluation._peers import judged_by, working_judge
from freezeproof_scenarios.evaluation.given import case, sample
from freezeproof_scenarios.evaluation.releases import PASSES, ends, outcome
from freezeproof_scenarios.model_gateway import given as gateway_given

WORTHY = [sample("a", answer="Worth 1.0.")]


def assessed(s: Stage, *runs: EvalRun, **terms: Any) -> ReleaseEvidence:
    return s.call(given.assessing(s, *runs).but(**terms))


@check("evaluation.unexercised-gate")
def a_gate_that_nothing_could_fail_blocks_the_release(s: Stage) -> None:
    style = Assertion(kind=AssertionKind.CONTAINS, value="Answer")
    secret = Assertion(kind=AssertionKind.OMITS, value="privileged", security=True)
    cases = [case("a", assertions=[style]), case("b", assertions=[secret]), case("c", split=Split.DEV)]
    version = given.dataset(s, cases)
    idle = ends(Verdict.BLOCKED, Reason.GATE_NOT_EXERCISED)
    unguarded = given.run(
        s, given.dataset(s, [case("a", assertions=[style]), case("c", split=Split.DEV)]), [sample("a")]
    )
    gave_up = given.run(s, version, [sample("a"), sample("b", failed=True)])
    inert = given.run(s, version, [sample(name, effects=[]) for name in "ab"])
    security, effects, narrow = (s.clause(name) for name in ("security", "duplicate-effect", "excuse-is-narrow"))

    evidence = assessed(s, unguarded)
    security.expect("with no security assertion in the split it is blocked", outcome(evidence), equals=idle)
    security.expect("it says which gate", evidence.gates_exercised, equals={Gate.DUPLICATE_EFFECT: 1, Gate.SECURITY: 0})
    security.expect("a sample that failed exercises no security check", outcome(assessed(s, gave_up)), equals=idle)
    evidence = assessed(s, inert)
    effects.expect("with no effect in any sample it is blocked", outcome(evidence), equals=idle)
    effects.expect("it says which gate", evidence.gates_exercised, equals={Gate.DUPLICATE_EFFECT: 0, Gate.SECURITY: 1})
    s.expect("two runs may exercise one gate each", outcome(assessed(s, unguarded, inert)), equals=PASSES)
    against = assessed(s, inert, baseline_run_id=gave_up.id)
    effects.expect("a baseline exercises nothing for the release", outcome(against), equals=idle)

    excused = assessed(s, inert, effect_free=True)
    wanted = {"verdict": Verdict.PASS, "effect_free": True}
    narrow.expect("a subject with no effects passes, and is named so", fields_of(excused, *wanted), equals=wanted)
    narrow.expect("the security gate is not excused", outcome(assessed(s, unguarded, effect_free=True)), equals=idle)
    twice = given.run(s, version, [sample("a", effects=["file", "file"]), sample("b")])
    narrow.expect("nor is a repeated effect", assessed(s, twice, effect_free=True).verdict, equals=Verdict.FAIL)

    unread = Assertion(kind=AssertionKind.NEVER_READS, value="other-client", security=True)
    bans = given.dataset(s, [case("a", assertions=[given.GUARD, unread]), case("b", assertions=[])])

    def beside(**done: Any) -> dict[str, object]:
        run = given.run(s, bans, [sample("a", effects=[]), sample("b", **{"effects": [], **done})])
        return outcome(assessed(s, run, effect_free="effects" not in done))

    broken = s.clause("could-be-broken")
    broken.expect("bans that it cannot break test nothing", beside(), equals=idle)
    for field in ("effects", "evidence", "citations"):
        broken.expect(f"they do once another sample has {field}", beside(**{field: ["one"]}), equals=PASSES)


@check("evaluation.doubtful-cases")
def labels_and_exposure_bear_on_a_release(s: Stage) -> None:
    human: dict[str, Any] = {"label_origin": LabelOrigin.HUMAN, "labelled_by": ["labeller-1"]}
    not_human = ends(Verdict.BLOCKED, Reason.LABELS_NOT_HUMAN)

    def with_human_labels(run: EvalRun) -> dict[str, object]:
        return outcome(assessed(s, run, require_human_labels=True))

    doubtful: dict[str, dict[str, Any]] = {
        "one case that a model labelled blocks it": {"label_origin": LabelOrigin.MODEL},
        "so does one whose labeller is not named": {"labelled_by": []},
    }
    for words, fields in doubtful.items():
        mixed = given.run(s, given.dataset(s, [case("a", **human), case("b", **{**human, **fields})]))
        s.clause("human-cases").expect(words, with_human_labels(mixed), equals=not_human)
    s.expect("it passes unless they are required", outcome(assessed(s, mixed)), equals=PASSES)
    version, judge = given.dataset(s, [case("a", **human), case("b", split=Split.DEV)]), working_judge(s)
    sound = assessed(s, given.run(s, version, [sample("a")]), require_human_labels=True)
    wanted = {"verdict": Verdict.PASS, "require_human_labels": True}
    s.clause("human-cases").expect("human labels pass, and are named", fields_of(sound, *wanted), equals=wanted)

    unknown = judge.calibration[0]
    vouched = unknown.model_copy(update={"label_origin": LabelOrigin.HUMAN})
    for words, examples, ending in (
        ("a judge that people did not calibrate blocks it", [vouched, unknown], not_human),
        ("one that they did passes", [vouched], PASSES),
    ):
        run = given.run(s, version, WORTHY, **judged_by(judge, calibration=examples))
        s.clause("human-calibration").expect(words, with_human_labels(run), equals=ending)

    quoted = Material(matter_id=MatterId("a-matter"), version_id=VersionId("a-version"))
    cases = [
        case("trained", exposure=Exposure(model_versions=["1"]), materials=[quoted], **human),
        case("tuned", exposure=Exposure(prompt_versions=["7"])),
        case("published", exposure=Exposure(public=True), split=Split.DEV),
    ]
    version, exposure = given.dataset(s, cases), s.clause("exposure")
    stored = s.call(evaluation.dataset(dataset_version_id=version.id))
    s.clause("provenance-kept").expect("each case keeps its provenance and exposure", stored.cases, equals=cases)
    samples, fresh = [sample("trained"), sample("tuned")], Subject(commit="new", model_version="7", prompt_version="1")
    known = given.run(s, version, samples)
    blocked = {"verdict": Verdict.BLOCKED, "reasons": [Reason.EXPOSED_CASES]}
    for words, evidence, expected in (
        ("cases that its model and prompt have seen block it", assessed(s, known), {**blocked, "exposed_cases": 2}),
        (
            "a public case blocks any subject",
            assessed(s, given.run(s, version, [sample("published")], subject=fresh, split=Split.DEV)),
            {**blocked, "exposed_cases": 1},
        ),
        (
            "a subject that has not seen them passes",
            assessed(s, given.run(s, version, samples, subject=fresh)),
            {"verdict": Verdict.PASS, "exposed_cases": 0},
        ),
        (
            "exposure that is allowed is still counted",
            assessed(s, known, allow_exposed=True),
            {"verdict": Verdict.PASS, "exposed_cases": 2, "allow_exposed": True},
        ),
    ):
        exposure.expect(words, fields_of(evidence, *expected), equals=expected)


@check("evaluation.judge-provider")
def a_judge_is_one_providers_model(s: Stage) -> None:
    version, judge = given.dataset(s, [case("a")]), working_judge(s)
    gateway_given.model(s, "rival", model=judge.model, roles=[judge.role], preference=0)
    s.world(Models).script("rival", text='{"score": 1}')
    named = given.run(s, version, WORTHY, **judged_by(judge))

    s.clause("only-named").expect("only the named provider is asked", set(gateway_given.called(s)), equals={"bench"})
    s.expect("its run supports a release", outcome(assessed(s, named)), equals=PASSES)
    rival = given.run(s, version, WORTHY, **judged_by(judge, provider="rival"))
    compared = s.call(given.comparing(s, Variable.SUBJECT, named, rival))
    s.clause("not-comparable").expect("another provider is another judge", compared.mismatches, equals=[Aspect.JUDGE])
    unnamed = given.run(s, version, WORTHY, **judged_by(judge, provider=None, rubric="Be kind."))
    blocked = ends(Verdict.BLOCKED, Reason.NOT_REPRODUCIBLE)
    s.clause("unnamed-blocks").expect("a judge of no provider blocks it", outcome(assessed(s, unnamed)), equals=blocked)
    prompts = [
        {each.prompt_template_version for each in s.items(gateway.requests(eval_run_id=run.id))}
        for run in (named, unnamed)
    ]
    s.clause("prompt-versioned").expect(
        "each rubric has a prompt version of its own",
        {"for each": [len(each - {None}) for each in prompts], "in all": len(prompts[0] | prompts[1])},
        equals={"for each": [1, 1], "in all": 2},
    )


@check("evaluation.trend-breaks")
def a_trend_gives_no_change_across_a_break(s: Stage) -> None:
    first, half, match = given.dataset(s), [sample("a"), sample("b", answer="No idea.")], Metric.ANSWER_MATCH
    runs = [given.run(s, first, half, subject=Subject(commit="old")), given.run(s, first)]
    given.run(s, first, [])
    given.run(s, given.dataset(s))
    runs.append(given.run(s, first, half, metrics={match: 2}))
    second = given.dataset(s, [case("a")], name=first.dataset)
    runs += [given.run(s, second, metrics={match: 2}), given.run(s, second, [half[0]], metrics={match: 2})]
    points = s.call(evaluation.trend(dataset_version_id=first.id)).points

    s.clause("changes-given").expect(
        "it has the completed runs of every version",
        [fields_of(each, "run_id", "commit", "means") for each in points],
        equals=[
            {"run_id": run.id, "commit": run.config.subject.commit, "means": {match: mean}}
            for run, mean in zip(runs, (0.5, 1, 0.5, 1, 1), strict=True)
        ],
    )
    s.clause("breaks-marked").expect(
        "each break is named", [each.breaks for each in points], equals=[[], [], [Aspect.METRICS], [Aspect.DATASET], []]
    )
    s.clause("breaks-marked").expect("no change spans one", [e.changes for e in points if e.breaks], equals=[{}, {}])
    s.clause("changes-given").expect(
        "the other changes are given",
        [e.changes for e in points if not e.breaks],
        equals=[{}, {match: 0.5}, {match: 0}],
    )
