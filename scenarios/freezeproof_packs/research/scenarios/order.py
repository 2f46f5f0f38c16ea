"""Obligations are done in order and once, whatever is repeated and whoever dies."""

from typing import Any, TypeVar

from freezeproof.checks import Stage, call, check, commit
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import KEY_CONFLICT
from freezeproof_contracts.values import Shape
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.operations import OUT_OF_ORDER
from freezeproof_packs.research.contracts.proposals import Element
from freezeproof_packs.research.contracts.records import RunState, Step, Verdict
from freezeproof_packs.research.contracts.world import Hit
from freezeproof_packs.research.scenarios import law
from freezeproof_packs.research.scenarios.given import GATHERING, Run, issue, lead, presented, quoting, words_of
from freezeproof_packs.research.scenarios.world import OfficialSource, Recall

_Reply = TypeVar("_Reply", bound=Shape)


@check("research.obligations-in-order")
def a_skip_is_refused(s: Stage) -> None:
    """A refused call keeps its key, so each is sent again when its turn comes."""
    run = Run(s).under("skip-refused")
    calls: list[Call[Any]] = [*map(run.perform, GATHERING), run.analyse(issue(Element(name="tearing")))]
    calls += [run.finalize(None), run.validate(quoting("no-such-span", law.RULE.text))]
    for place, due in enumerate(calls):
        for skipping in calls[place + 1 :]:
            run.expect_refused("skipping an obligation is refused", skipping, OUT_OF_ORDER)
        s.call(due)


@check("research.obligations-in-order")
def a_repeat_replays(s: Stage) -> None:
    run, judged = Run(s), s.clause("repeat-returns-first")
    results: list[tuple[Call[Any], object]] = []

    def do(*calls: Call[Any]) -> None:
        results.extend((each, s.call(each)) for each in calls)

    recall, history, verify = map(run.perform, GATHERING)
    do(recall, history, verify, run.look_up(lead(law.PROVISO)), run.issue_receipt())
    (rule,) = run.span_ids(law.RULE)
    do(run.analyse(issue(Element(name="tearing"))), run.analyse(issue(Element(name="mending"))), run.finalize(None))
    do(run.validate(quoting(rule, law.OLD_RULE.text)), run.validate(quoting(rule, law.RULE.text)))

    s.world(Recall).hits = []
    before, asked = run.dossier(), len(s.calls(Recall) + s.calls(OfficialSource))
    for repeated, first in results:
        judged.expect("a repeat returns the first result", s.attempt(repeated), equals=first)
    judged.expect("a repeated start returns the first run", s.call(run.start).id, equals=run.id)
    judged.expect("repeats store nothing", run.dossier(), equals=before)
    judged.expect("repeats ask the world nothing", len(s.calls(Recall) + s.calls(OfficialSource)), equals=asked)
    run.expect_refused("a used key with other input is a conflict", recall.but(obligation="verify"), KEY_CONFLICT)
    s.refused("a used key with other input is a conflict", run.start.but(query="Whose cloud?"), KEY_CONFLICT)


@check("research.resume")
def a_run_continues_from_its_stored_obligation(s: Stage) -> None:
    s.world(OfficialSource).history_hits = [Hit(identifier=each.identifier, text="") for each in (law.ACT, law.PROVISO)]
    run = Run(s).gathered(["recall"])
    before = run.dossier()
    history, verify = run.perform("history"), run.perform("verify")

    s.crash(lambda: (s.call(history), s.call(verify)), at=commit("research"))

    found = run.dossier()
    done = [each.step for each in found.operations]
    s.window("one obligation is stored, and the next is not", done == [Step.RECALL, Step.HISTORY])
    s.clause("continues-from-stored").expect(
        "what was stored before is still there", found.operations[:1], equals=before.operations
    )
    due = {1: RunState.HISTORY_DUE, 2: RunState.VERIFICATION_DUE, 3: RunState.ANALYSIS_DUE}.get(len(done))
    s.clause("continues-from-stored").expect(
        "the run stands at the obligation after the last one stored", found.run.state, equals=due
    )

    asked = {Step.RECALL: call(world.search), Step.HISTORY: call(world.history), Step.VERIFY: call(world.document)}
    calls = [len(s.calls(asked[step])) for step in done]
    for each in (history, verify):
        s.clause("continues-from-stored").call(each)
    s.clause("continues-from-stored").expect(
        "no stored obligation is carried out again", [len(s.calls(asked[step])) for step in done], equals=calls
    )
    after = run.dossier()
    s.clause("continues-from-stored").expect(
        "each obligation is recorded once", [each.step for each in after.operations], equals=list(asked)
    )
    s.clause("continues-from-stored").expect(
        "the stored ones are as they were", after.operations[: len(done)], equals=found.operations
    )
    s.clause("no-duplicate-evidence").expect(
        "there is no duplicate evidence", run.words(), equals=words_of(law.ACT, law.PROVISO, law.JUDGMENT)
    )
    suggested = [(each.origin, each.identifier) for each in after.candidates]
    s.clause("no-duplicate-evidence").expect(
        "there is no duplicate candidate", sorted(suggested), equals=sorted(set(suggested))
    )
    run.under("continues-from-stored").expect_verdict("the run comes to its answer", Verdict.VALIDATED, run.ready())


@check("research.resume")
def a_run_continues_to_its_answer_from_the_later_obligations(s: Stage) -> None:
    run, judged = Run(s).gathered(), s.clause("continues-from-stored")
    (rule,) = run.span_ids(law.RULE)

    def after_a_crash(due: Call[_Reply]) -> _Reply:
        before = run.dossier()
        s.kill()
        s.restart()
        judged.expect("the run is as it was stored", run.dossier(), equals=before)
        return judged.call(due)

    run.analysed(rule)
    after_a_crash(run.finalize(presented(s.call(run.issue_receipt()))))
    validation = after_a_crash(run.validate(quoting(rule, law.RULE.text)))
    judged.expect("the run comes to its answer", validation.verdict, equals=Verdict.VALIDATED)
