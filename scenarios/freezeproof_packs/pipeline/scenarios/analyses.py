"""What an analysis is shown, and what is kept of its advice. The analyst is often scripted to be wrong."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_faults.world.models import Models
from freezeproof_packs.pipeline.contracts import directing
from freezeproof_packs.pipeline.contracts.analysis import Impact, Workspace
from freezeproof_packs.pipeline.contracts.directing import ANALYST, PLOTTER
from freezeproof_packs.pipeline.contracts.operations import WRITER
from freezeproof_packs.pipeline.contracts.records import ArtifactType as Type
from freezeproof_packs.pipeline.contracts.records import CommandKind, NextAction, Status, StepKind
from freezeproof_packs.pipeline.scenarios import directed, given
from freezeproof_packs.pipeline.scenarios.directed import PLAN, advice, at, of, places, slots
from freezeproof_packs.pipeline.scenarios.given import piece, prose

_SYNC = ("continuity", "retention", "state")


def _continuing(step: str, chapter: int) -> NextAction:
    return NextAction(command=CommandKind.CONTINUE, step=StepKind(step), chapter=chapter)


def _verdict(impact: Impact) -> dict[str, bool]:
    return {"safe": impact.safe_to_continue, "approval": impact.requires_approval}


def _inventory(facts: Workspace | None) -> dict[str, list[given.Slot]] | None:
    return {name: slots(getattr(facts, name)) for name in ("missing", "stale", "protected")} if facts else None


def _picks_the_first(prompt: str) -> str:
    shown = directed.workspace_in(prompt)
    return advice(command="continue", step=shown.possible[0] if shown and shown.possible else None)


@check("pipeline.takeover-is-analysed")
def a_takeover_begins_with_an_analysis(s: Stage) -> None:
    directed.model(s, ANALYST, _picks_the_first)
    brought = piece(Type.OUTLINE), piece(Type.TASK_SHEET, 1), piece(Type.CHAPTER, 1), piece(Type.DRAFT, 3)
    book = directed.book(s, *brought, chapters=3)
    book.edit(Type.PREMISE, 1)
    before = book.artifacts()

    run, first = book.start(kind="takeover"), s.clause("analysis-first")
    first.expect("the route asks no model", given.asked(s), equals=[])
    given.work(s)

    done = [each.findings for each in directed.analyses(run) if each.findings]
    first.expect("the takeover has one analysis", len(done), equals=1)
    found = {"steps": run.taken(), "models asked": given.asked(s), "artifacts": book.artifacts()}
    first.expect("it does nothing else", found, equals={"steps": [], "models asked": [ANALYST], "artifacts": before})
    s.require("the analysis is done", done)
    facts = done[0].workspace
    missing = [
        *of(0, "titles", *(each for each in PLAN if each != "outline")),
        *of(1, *_SYNC),
        *of(2, "task_sheet", "context", "draft", "review", "chapter", *_SYNC),
        *of(3, "review", "chapter", *_SYNC, "rolling_review"),
    ]
    listed = s.clause("inventory")
    wanted = {"missing": sorted(missing), "stale": [("task_sheet", 1)], "protected": sorted(book.heads())}
    listed.expect("it lists what is missing, stale and protected", _inventory(facts), equals=wanted)
    listed.expect("so does the workspace", _inventory(s.call(directing.workspace(run_id=run.id))), equals=wanted)
    seen = directed.workspace_in(directed.prompts(s, ANALYST)[-1])
    listed.expect("and the model is shown the same", _inventory(seen), equals=wanted)
    smallest, possible = s.clause("smallest-step"), [("continuity", 1), ("review", 3), ("characters", 0)]
    smallest.expect("the possible steps are listed smallest first", directed.steps(facts.possible), equals=possible)
    smallest.expect("the smallest is recommended", done[0].recommended, equals=_continuing("continuity", 1))

    run.send("cancel")
    s.world(Models).script(ANALYST, text=advice(command="continue", step=at("review", 3)))
    again = [each.findings.recommended for each in directed.analyses(directed.taken_over(book)) if each.findings]
    smallest.expect("an analyst that picks another is followed too", again, equals=[_continuing("review", 3)])


@check("pipeline.motive-edit-impact")
def a_new_motive_is_traced_through_the_plan(s: Stage) -> None:
    given.models(s)
    directed.analyst(s)
    directed.model(s, PLOTTER, directed.PAYOFFS)
    brought = (piece(Type(each)) for each in ("contract", "promises", "outline", "world_rules", "characters"))
    book = directed.book(s, *brought, chapters=2)
    run = book.start(first_chapter=2, approvals=[Type.TASK_SHEET])
    given.work(s)
    written = [book.edit(each, 1) for each in (Type.TASK_SHEET, Type.CONTEXT, Type.DRAFT, Type.CHAPTER)]
    taken = run.taken()

    edit = book.edit(Type.CHARACTERS, text=prose("the keeper now wants revenge"))
    impact = directed.impact_of(run, edit, safe_to_continue=True)

    later = [*of(0, "character_rules", "volumes", "titles", "payoffs"), ("task_sheet", 2)]
    stays = [book.heads()[given.slot(each)] for each in written]
    s.clause("written-chapters-stay").expect("the written chapter is left alone", stays, equals=written)
    named, smallest = s.clause("affected-named"), s.clause("smallest-repair")
    named.expect("all that rests on the motive is named", slots(impact.affected), equals=sorted(later))
    named.expect("and is stale", book.stale(), equals=set(later))
    named.expect("the edit is as deep as the model says", impact.extent, equals="story")
    path = directed.steps(impact.repair_path)
    smallest.expect("the path has the steps that mend it, and no other", sorted(path), equals=sorted(later))
    chains = [*later[:3]], [*later[:2], *later[3:]]
    ordered = [[each for each in path if each in chain] for chain in chains]
    smallest.expect("each comes after its inputs", ordered, equals=list(chains))
    smallest.expect("it needs no approval", _verdict(impact), equals={"safe": True, "approval": False})
    run.go()
    smallest.expect("the run takes those steps alone", run.taken(), equals=taken + later)
    redone = run.steps()[len(taken) :]
    smallest.expect(
        "the character rules are written anew from the new motive",
        [(each.source_ids, directed.answered_by(book, each)) for each in redone[:1]],
        equals=[([edit.id], [WRITER])],
    )


@check("pipeline.polish-keeps-the-plan")
def a_polish_needs_only_review_and_syncing(s: Stage) -> None:
    planning, syncing = s.clause("no-planning"), s.clause("review-or-sync")
    given.models(s)
    directed.analyst(s)
    book = directed.book(s, *directed.plan(), piece(Type.TITLES), piece(Type.TASK_SHEET, 3), chapters=3)
    run = book.start(first_chapter=3)
    given.work(s)
    s.require("chapter 3 is finished", run.status() is Status.COMPLETED)
    taken, eager = run.taken(), places(("outline", 0), ("volumes", 0), ("premise", 2))

    polish = book.edit(Type.CHAPTER, 3)
    impact = directed.impact_of(run, polish, extent="wording", affected=eager, safe_to_continue=True)

    planning.expect("no part of the plan is called affected", slots(impact.affected), equals=of(3, *_SYNC))
    syncing.expect("the path only syncs the chapter", sorted(directed.steps(impact.repair_path)), equals=of(3, *_SYNC))
    found = {**_verdict(impact), "extent": impact.extent}
    syncing.expect("it is safe to go on", found, equals={"safe": True, "approval": False, "extent": "wording"})
    run.go()
    planning.expect("no planning is redone", run.taken(), equals=taken + of(3, *_SYNC))

    impact = directed.impact_of(run, book.edit(Type.DRAFT, 3), safe_to_continue=True)
    path = sorted(directed.steps(impact.repair_path))
    syncing.expect("a polished draft is reviewed too", path, equals=sorted(of(3, "review", "commit", *_SYNC)))
    syncing.expect(
        "replacing the polished chapter needs an approval", _verdict(impact), equals={"safe": False, "approval": True}
    )


@check("pipeline.lost-foreshadowing")
def a_lost_clue_points_to_its_payoff(s: Stage) -> None:
    directed.analyst(s)
    before, after = prose("the lens is cracked, and the sea is calm"), prose("nothing stirs")
    sheets = (piece(Type.TASK_SHEET, each) for each in (2, 3, 4))
    book = directed.book(s, *directed.plan(), piece(Type.CHAPTER, 1, before), *sheets, chapters=4)
    run = directed.taken_over(book)

    edit, named = book.edit(Type.CHAPTER, 1, after), places(("task_sheet", 4), ("draft", 4))
    impact = directed.impact_of(run, edit, lost_payoffs=[9, 1], affected=named, safe_to_continue=True)

    prompt, texts = directed.prompts(s, ANALYST)[-1], {"before": before, "after": after, "payoffs": directed.PAYOFFS}
    unseen = [name for name, text in texts.items() if text not in prompt]
    s.clause("model-sees-the-edit").expect("the model is shown both texts and the payoffs", unseen, equals=[])
    s.clause("payoffs-named").expect(
        "the payoff and its chapter's task sheet are named, with what else the model found",
        {"lost": impact.lost_payoffs, "affected": slots(impact.affected), "safe": impact.safe_to_continue},
        equals={"lost": [1], "affected": [("payoffs", 0), ("task_sheet", 3), ("task_sheet", 4)], "safe": False},
    )
    s.clause("payoffs-named").expect(
        "a model that wants an approval gets one",
        _verdict(directed.impact_of(run, edit, safe_to_continue=True, requires_approval=True)),
        equals={"safe": False, "approval": True},
    )
    s.clause("payoffs-named").expect(
        "what the model calls unsafe is not called safe",
        _verdict(directed.impact_of(run, edit, safe_to_continue=False)),
        equals={"safe": False, "approval": False},
    )


@check("pipeline.what-next")
def an_assistant_asks_and_acts(s: Stage) -> None:
    shown, decides, unsafe, single = map(
        s.clause, ("from-the-facts", "model-decides", "unsafe-is-overruled", "one-step")
    )
    given.models(s)
    directed.analyst(s)
    book = directed.book(s, *directed.contexts(1, 2), chapters=2)
    run, question = directed.taken_over(book, approvals=[Type.REVIEW]), "现在该做什么? What now?"
    directed.take(run, 1, "draft")
    before, facts = (run.screens(), book.artifacts()), s.call(directing.workspace(run_id=run.id))

    found = directed.analysed(run, advice(command="continue", step=at("draft", 2)), question=question)

    prompt = directed.prompts(s, ANALYST)[-1]
    seen = directed.workspace_in(prompt)
    order = {"status", "possible", "commands"}
    present = {
        "status": "ready",
        "possible": [dict(at("review", 1)), dict(at("draft", 2))],
        "commands": ["continue", "cancel"],
    }
    shown.expect("the model is shown the run as it stands", seen and seen.model_dump(include=order), equals=present)
    shown.expect("and what the book lacks", seen and slots(seen.missing), equals=slots(facts.missing))
    shown.expect("and the question", question in prompt)
    shown.expect("asking changes nothing", (run.screens(), book.artifacts()), equals=before)
    chosen = {"recommended": found.recommended, "overruled": found.overruled}
    wanted = {"recommended": _continuing("draft", 2), "overruled": False}
    decides.expect("the model's choice among the possible steps is recommended", chosen, equals=wanted)
    decides.expect("with the model's own reason", found.explanation, equals=directed.REASON)
    for wrong in (advice(command="continue", step=at("commit", 1)), advice(command="recover"), advice()):
        found = directed.analysed(run, wrong)
        chosen = {"recommended": found.recommended, "overruled": found.overruled}
        wanted = {"recommended": _continuing("review", 1), "overruled": True}
        unsafe.expect("advice that the run cannot follow is overruled", chosen, equals=wanted)
    asked = given.asked(s)
    s.call(directed.analyzing(run))
    s.clause("by-a-worker").expect("the route asks no model", given.asked(s), equals=asked)
    with s.answer(given.asking(ANALYST), 400):
        given.work(s)
    decides.expect("no advice is made up when the model fails", directed.analyses(run)[-1].state, equals="failed")

    directed.take(run, 2, "draft")
    state = {"steps": run.taken(), "status": run.status()}
    single.expect("one step is taken alone", state, equals={"steps": [("draft", 1), ("draft", 2)], "status": "ready"})
    run.go()
    single.expect("a plain continue goes on to the gates", run.taken()[2:], equals=[("review", 1), ("review", 2)])
    single.refused("one step does not pass a gate", directed.taking(run, "commit", 1), WRONG_STATE)
    s.require("the run waits at a gate", run.open_gates())
    offer = NextAction(command=CommandKind.APPROVE, gate_id=run.open_gates()[0].id)
    decides.expect(
        "advice to approve names the gate", directed.analysed(run, advice(command="approve")).recommended, equals=offer
    )
