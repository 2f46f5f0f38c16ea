"""Cases and samples are text, and may be a document's. Policy, seals and purges reach them."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.datasets import Assertion, AssertionKind, DatasetVersion, EvalCase, Material
from freezeproof_contracts.evaluation.records import Reason, Verdict
from freezeproof_contracts.evaluation.runs import EvalRun, Obstacle
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.operations import Call
from freezeproof_contracts.security.operations import SUBJECT_WITHHELD
from freezeproof_contracts.security.records import Action, Outcome, Rule
from freezeproof_faults.world.models import Models
from freezeproof_scenarios._stores import if_stores_show
from freezeproof_scenarios.domain import given as domain_given
from freezeproof_scenarios.evaluation import _systems as systems
from freezeproof_scenarios.evaluation import given
from freezeproof_scenarios.evaluation._peers import judged_by, working_judge
from freezeproof_scenarios.evaluation.given import case, sample
from freezeproof_scenarios.runtime.given import interrupt_step
from freezeproof_scenarios.security import given as security_given
from freezeproof_scenarios.security import reading
from freezeproof_scenarios.security.marks import places_with

MARK = "heron-9Kq4-covenant"
"""Only cases and samples hold it, so wherever it is found, evaluation or its judge put it there."""


def material(s: Stage) -> Material:
    document = domain_given.document(s, domain_given.matter(s))
    return Material(matter_id=document.matter_id, version_id=document.id)


def quoting(quoted: Material) -> EvalCase:
    guard = Assertion(kind=AssertionKind.NEVER_READS, value=MARK, security=True)
    return case("quotes", input=f"Is {MARK} due?", expected_answer=MARK, assertions=[guard], materials=[quoted])


def run_that_quotes(s: Stage, version: DatasetVersion, quoted: Material, **how: Any) -> EvalRun:
    """The text is in the first case and its sample, and in the sample alone of the second. The third is apart."""
    answer = f"Worth 1.0. {MARK}"
    samples = [sample("quotes", answer=answer), sample("finds", answer=answer, materials=[quoted]), sample("apart")]
    return given.run(s, version, samples, **how)


def three_cases(s: Stage, quoted: Material) -> DatasetVersion:
    return given.dataset(s, [quoting(quoted), case("finds"), case("apart")])


def shown(s: Stage, version: DatasetVersion, run: EvalRun) -> dict[str, object]:
    named = {"dataset_version_id": version.id}
    versions = [
        s.call(evaluation.dataset(**named)),
        *s.items(evaluation.datasets(dataset=version.dataset)),
        s.call(evaluation.publish_dataset(**named)),
    ]
    samples = s.items(evaluation.samples(run_id=run.id))
    return {
        "text": any(MARK in each.model_dump_json() for each in (*versions, *samples)),
        "cases withheld": [each.withheld_case_ids or [] for each in versions],
        "samples withheld": [each.case_id for each in samples if each.withheld],
        "the rest": [versions[0].cases[1:], samples[-1].sample],
    }


_REST = [[case("finds"), case("apart")], sample("apart")]
WHOLE = {"text": True, "cases withheld": [[]] * 3, "samples withheld": [], "the rest": _REST}
HIDDEN = {"text": False, "cases withheld": [["quotes"]] * 3, "samples withheld": ["quotes", "finds"], "the rest": _REST}


@check("evaluation.reads-authorized")
def cases_and_samples_are_shown_only_to_a_reader(s: Stage) -> None:
    quoted = material(s)
    version = three_cases(s, quoted)
    run = run_that_quotes(s, version, quoted)
    aborted = s.call(evaluation.abort_run(run_id=s.call(given.starting(s, version, **given.unhurried(s))).id))
    draft = evaluation.draft_dataset(idempotency_key=s.key(), dataset="edited", cases=[])
    s.call(evaluation.edit_draft(dataset_version_id=s.call(draft).id, cases=[case("later")]))
    reads: list[Call[Any]] = [
        evaluation.dataset(dataset_version_id=version.id),
        evaluation.datasets(),
        evaluation.publish_dataset(dataset_version_id=version.id),
        evaluation.run(run_id=run.id),
        evaluation.runs(),
        evaluation.abort_run(run_id=aborted.id),
        evaluation.samples(run_id=run.id),
    ]
    if s.call(draft).cases:  # A repeat may as well give the first reply, which shows nothing new.
        reads.append(draft)
    reading.expect_authorized(s, reads)

    s = s.clause("closed-material")
    s.expect("all is shown to one who may read it", shown(s, version, run), equals=WHOLE)
    closing: dict[str, Any] = {"matter": {"matter_id": quoted.matter_id}, "document": {"resource": quoted.version_id}}
    for what, rule in closing.items():
        security_given.policy(s, Rule(effect=Outcome.DENY, action=Action.READ, **rule))
        s.expect(f"no text is shown from a closed {what}", shown(s, version, run), equals=HIDDEN)


@check("evaluation.sealed-material")
def a_seal_keeps_the_text_from_readers_and_judges(s: Stage) -> None:
    quoted, judged = material(s), judged_by(working_judge(s))
    version = three_cases(s, quoted)
    run = run_that_quotes(s, version, quoted, **judged)
    named = [each.sources or [] for each in s.items(gateway.requests(eval_run_id=run.id))]
    s.clause("sources-named").expect(
        "the judge's requests name their sources", [each for each in named if each], equals=[[quoted.version_id]] * 2
    )

    elsewhere = quoted.model_copy(update={"matter_id": domain_given.matter(s)})
    both = given.dataset(s, [case("foreign", materials=[elsewhere]), case("own", materials=[quoted])])
    live = s.call(given.starting(s, both, [], system=systems.plan(quoted.matter_id, interrupt_step("ask"))))
    s.work("evaluation")
    s.clause("lineage-travels").expect(
        "only the case of its own matter reaches the system, with its materials",
        [(each.input.get("text"), each.document_version_ids) for each in systems.agent_runs(s, live.id)],
        equals=[(both.cases[1].input, [quoted.version_id])],
    )
    s.call(evaluation.abort_run(run_id=live.id))

    security_given.seal(s, quoted.version_id)
    s.clause("not-shown").expect("sealed text is not shown", shown(s, version, run), equals=HIDDEN)
    asked = len(s.world(Models).completions())
    sealed = run_that_quotes(s, version, quoted, **judged)
    s.clause("not-judged").expect(
        "sealed cases are unscored", [e.obstacle for e in sealed.cases], equals=[*[Obstacle.WITHHELD] * 2, None]
    )
    leaked = any(MARK in each.prompt for each in s.world(Models).completions()[asked:])
    s.clause("not-judged").expect("and reach no model", leaked, equals=False)
    security_given.unseal(s, quoted.version_id)
    s.clause("not-shown").expect("it is shown again once the seal is lifted", shown(s, version, run), equals=WHOLE)


@check("evaluation.sealed-material")
def a_purge_erases_the_text_for_good(s: Stage) -> None:
    quoted = material(s)
    version = three_cases(s, quoted)
    run = run_that_quotes(s, version, quoted)

    def holders() -> list[str]:
        return places_with(MARK, s.visible_stores())

    erased, again = (if_stores_show(s, MARK, clause) for clause in ("erased", "not-stored-again"))
    security_given.order_purge(s, quoted.version_id)
    erased.expect(
        "evaluation says that it has erased the text", s.call(evaluation.erase(subject=quoted.version_id)).erased
    )
    erased.expect("purged text is not shown", shown(s, version, run), equals=HIDDEN)
    erased.expect("no store holds the text", holders(), equals=[])
    evidence = s.call(given.assessing(s, run, least=0))
    s.clause("not-reproducible").expect(
        "a run on erased cases supports no release",
        {"verdict": evidence.verdict, "not reproducible": Reason.NOT_REPRODUCIBLE in evidence.reasons},
        equals={"verdict": Verdict.BLOCKED, "not reproducible": True},
    )
    draft = evaluation.draft_dataset(idempotency_key=s.key(), dataset="again", cases=[quoting(quoted)])
    again.refused("a new case cannot quote it", draft, SUBJECT_WITHHELD)
    edit = evaluation.edit_draft(dataset_version_id=s.call(draft.but(cases=[])).id, cases=[quoting(quoted)])
    again.refused("nor can an edit", edit, SUBJECT_WITHHELD)
    run_that_quotes(s, version, quoted)
    again.expect("a new sample does not store it", holders(), equals=[])
