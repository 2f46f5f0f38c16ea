"""The gates on costly work."""

from freezeproof.checks import Stage, check
from freezeproof_packs.pipeline.contracts import directing
from freezeproof_packs.pipeline.contracts import operations as pipeline
from freezeproof_packs.pipeline.contracts.operations import REVIEWER
from freezeproof_packs.pipeline.contracts.records import ArtifactType as Type
from freezeproof_packs.pipeline.contracts.records import Policy, Route, StepKind
from freezeproof_packs.pipeline.scenarios import directed, given
from freezeproof_packs.pipeline.scenarios.directed import of
from freezeproof_packs.pipeline.scenarios.given import piece, prose


@check("pipeline.costly-work-is-gated")
def a_big_run_asks_first(s: Stage) -> None:
    wide, calls, commanded = s.clause("wide-range"), s.clause("model-calls"), s.clause("policy-by-command")
    given.models(s)
    directed.model(s, "poet", prose("a poet's draft"))
    book = directed.book(s, *directed.contexts(*range(1, 12)), chapters=11)
    run, premise = book.start(), book.heads()[Type.PREMISE, 0]

    def policy() -> Policy | None:
        return s.items(pipeline.runs(book_id=book.id))[0].policy

    def set_policy(new: Policy) -> None:
        taken = run.taken()
        s.call(directing.set_policy(idempotency_key=s.key(), run_id=run.id, policy=new))
        given.work(s)
        found = {"policy": policy(), "steps": run.taken(), "status": run.status(), "open gates": run.open_gates()}
        wanted = {"policy": new, "steps": taken, "status": "ready", "open gates": []}
        commanded.expect("a new policy withdraws the moot gate, and starts no work", found, equals=wanted)

    def work_a_little() -> None:
        """Bounded, since a backend with no gates would write all eleven chapters."""
        before = len(run.steps())
        s.step("pipeline", max_steps=5)
        if len(run.steps()) <= before + 3:
            given.work(s)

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
    commanded.expect("an approval leaves the policy as it was", policy(), equals=thrifty)
    found = {"asked": given.asked(s), "roles": [each.role for each in run.steps()[:2]]}
    s.clause("routes").expect(
        "the draft alone goes to its own role", found, equals={"asked": ["poet", REVIEWER], "roles": ["poet", None]}
    )

    set_policy(Policy(max_model_calls=3, max_chapters=10))
    run.send("continue")
    work_a_little()
    run.under("wide-range").stops_at("a tighter policy stops a run that has begun", "wide_range", premise)
    s.call(run.approval(run.gate_at(premise)))
    work_a_little()
    wide.expect("an approval passes that gate", run.taken()[3:], equals=of(1, "continuity", "retention", "state"))
    run.under("model-calls").stops_at("and no other", "model_calls", premise)


@check("pipeline.costly-work-is-gated")
def a_big_edit_asks_before_it_is_followed(s: Stage) -> None:
    judged = s.clause("recompute")
    given.models(s)
    book = given.book(s, piece(Type.OUTLINE), chapters=2)
    run = book.start(approvals=[Type.TASK_SHEET], policy=Policy(max_recomputed=1))
    given.work(s)
    both = [("task_sheet", 1), ("task_sheet", 2)]

    book.edit(Type.PREMISE, 1)
    run.go()
    judged.expect("a small edit is followed unasked", run.taken(), equals=[*both, both[0]])
    for _ in range(2):
        taken, edit = run.taken(), book.edit(Type.OUTLINE)
        run.go()
        judged.expect("nothing is redone unasked after a big one", run.taken(), equals=taken)
        run.under("recompute").stops_at("each big edit has a gate of its own", "recompute", edit)
        run.approve(run.gate_at(edit))
        judged.expect("once approved, all of it is redone", run.taken(), equals=taken + both)
