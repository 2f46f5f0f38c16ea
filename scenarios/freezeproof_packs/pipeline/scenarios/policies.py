"""The gates on costly work."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_packs.pipeline.contracts.operations import REVIEWER
from freezeproof_packs.pipeline.contracts.records import ArtifactType as Type
from freezeproof_packs.pipeline.contracts.records import Policy, Route, StepKind
from freezeproof_packs.pipeline.scenarios import directed, given
from freezeproof_packs.pipeline.scenarios.directed import of
from freezeproof_packs.pipeline.scenarios.given import Book, Run, piece, prose


@check("pipeline.costly-work-is-gated")
def a_big_run_asks_first(s: Stage) -> None:
    wide, calls, commanded = s.clause("wide-range"), s.clause("model-calls"), s.clause("policy-by-command")
    given.models(s)
    directed.model(s, "poet", prose("a poet's draft"))
    book = directed.book(s, *directed.contexts(*range(1, 12)), chapters=11)
    run, premise = book.start(), book.heads()[Type.PREMISE, 0]

    def set_policy(new: Policy, *may_open: str) -> None:
        """A gate that the new policy calls for may open at once, or when a worker comes to it."""
        taken = run.taken()
        s.call(directed.setting(run, new))
        given.work(s)
        gates = [each.kind for each in run.open_gates()]
        found = {"policy": directed.policy_of(book), "steps": run.taken(), "status": run.status(), "open gates": gates}
        wanted = {"policy": new, "steps": taken, "status": "ready", "open gates": []}
        at_once = [{**wanted, "status": "waiting", "open gates": [each]} for each in may_open]
        commanded.expect("a new policy withdraws the moot gate, and starts no work", found, one_of=[wanted, *at_once])

    def work_a_little() -> None:
        """Bounded, since a backend with no gates would write all eleven chapters."""
        before = len(run.steps())
        s.step("pipeline", max_steps=5)
        if len(run.steps()) <= before + 3:
            given.work(s)

    commanded.expect("a run that is given no policy has the default", directed.policy_of(book), equals=Policy())
    work_a_little()
    wide.expect("by default, eleven chapters are not begun unasked", run.taken(), equals=[])
    s.require("no chapter was begun", not run.taken())
    run.under("wide-range").stops_at("the run waits at one gate", "wide_range", premise)

    thrifty = Policy(max_chapters=11, max_model_calls=1, routes=[Route(step=StepKind.DRAFT, role="poet")])
    set_policy(thrifty)
    run.send("continue")
    work_a_little()
    calls.expect("the run makes as many calls as it may", run.taken(), equals=of(1, "draft"))
    run.under("model-calls").stops_at("and then waits", "model_calls", premise)
    run.send("continue")
    work_a_little()
    s.call(run.approval(run.gate_at(premise)))
    work_a_little()
    calls.expect("an approval allows as many again", run.taken(), equals=of(1, "draft", "review", "commit"))
    run.under("model-calls").stops_at("and then it waits again", "model_calls", premise)
    commanded.expect("an approval leaves the policy as it was", directed.policy_of(book), equals=thrifty)
    found = {"asked": given.asked(s), "roles": [each.role for each in run.steps()[:2]]}
    s.clause("routes").expect(
        "the draft alone goes to its own role", found, equals={"asked": ["poet", REVIEWER], "roles": ["poet", None]}
    )

    set_policy(Policy(max_model_calls=3, max_chapters=10), "wide_range")
    run.send("continue")
    work_a_little()
    run.under("wide-range").stops_at("a tighter policy stops a run that has begun", "wide_range", premise)
    s.call(run.approval(run.gate_at(premise)))
    work_a_little()
    wide.expect("an approval passes that gate", run.taken()[3:], equals=of(1, "continuity", "retention", "state"))
    run.under("model-calls").stops_at("and no other", "model_calls", premise)


@check("pipeline.costly-work-is-gated")
def a_book_from_an_idea_counts_its_calls(s: Stage) -> None:
    calls = s.clause("model-calls")
    given.models(s)
    directed.proposer(s)
    directed.analyst(s)
    begun = s.call(directed.inspiring(s, approvals=[Type.OUTLINE], policy=Policy(max_model_calls=3)))
    book, run = Book(s, begun.book_id), Run(s, begun.id)
    with s.answer(given.asking(), 400):
        given.work(s)
    s.require("the first step has failed", run.status() == "failed")
    directed.analysed(run, directed.advice(command="retry"))
    run.go("retry")

    s.call(directed.confirming(run))
    given.work(s)

    steps = of(0, "candidates", "candidates", "contract")
    calls.expect("a step that failed counts, and an analysis does not", run.taken(), equals=steps)
    premise = book.heads()[Type.PREMISE, 0]
    run.under("model-calls").stops_at("the run then waits", "model_calls", premise)
    choice = directed.confirming(run).but(gate_id=run.gate_at(premise).id)
    calls.refused("a confirmation does not pass that gate", choice, WRONG_STATE)
    advised = directed.analysed(run, directed.advice(command="approve")).recommended.command
    calls.expect("advice can still be had there", advised, equals="approve")


@check("pipeline.costly-work-is-gated")
def a_big_edit_asks_before_it_is_followed(s: Stage) -> None:
    judged = s.clause("recompute")
    given.models(s)
    directed.analyst(s)
    book = given.book(s, piece(Type.OUTLINE), chapters=2)
    run = book.start(approvals=[Type.TASK_SHEET], policy=Policy(max_recomputed=1))
    given.work(s)
    both = [("task_sheet", 1), ("task_sheet", 2)]

    book.edit(Type.PREMISE, 1)
    run.go()
    judged.expect("a small edit is followed unasked", run.taken(), equals=[*both, both[0]])
    for first in (True, False):
        taken, edit = run.taken(), book.edit(Type.OUTLINE)
        if first:
            impact = directed.impact_of(run, edit, safe_to_continue=True)
            found = {"approval": impact.requires_approval, "safe": impact.safe_to_continue}
            judged.expect("its analysis foretells the gate", found, equals={"approval": True, "safe": False})
        run.go()
        judged.expect("nothing is redone unasked after a big one", run.taken(), equals=taken)
        run.under("recompute").stops_at("each big edit has a gate of its own", "recompute", edit)
        run.approve(run.gate_at(edit))
        judged.expect("once approved, all of it is redone", run.taken(), equals=taken + both)
