"""Going on with a directed book: after a crash, a cancel or an upgrade."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import KEY_CONFLICT, WRONG_STATE
from freezeproof_packs.pipeline.contracts import directing
from freezeproof_packs.pipeline.contracts import operations as pipeline
from freezeproof_packs.pipeline.contracts.operations import REVIEWER, WRITER
from freezeproof_packs.pipeline.contracts.records import ArtifactType as Type
from freezeproof_packs.pipeline.contracts.records import Policy, Status
from freezeproof_packs.pipeline.scenarios import directed, given
from freezeproof_packs.pipeline.scenarios.directed import FROM_CONTEXT, of
from freezeproof_packs.pipeline.scenarios.given import Book, Run


@check("pipeline.restart-waits-for-a-person")
def a_restart_shows_what_can_be_recovered(s: Stage) -> None:
    shown, waits, resumed = s.clause("shown-as-recoverable"), s.clause("waits"), s.clause("from-last-artifact")
    given.models(s)
    directed.analyst(s)
    book = directed.book(s, *directed.contexts(1, 2), chapters=2)
    run = book.start()
    with s.hold(given.asking(REVIEWER), skip=2) as held:
        s.start(lambda: given.work(s))
        held.reached()
        saved, steps, log = book.artifacts(), run.steps(), s.items(pipeline.events(run_id=run.id))
        s.kill()
    s.restart()
    given.outlast_lease(s)
    s.require("it died in the review of chapter 2", run.taken()[: len(steps)][-1:] == [("review", 2)])

    facts, progress = s.call(directing.workspace(run_id=run.id)), run.progress()
    lines = s.call(directing.matrix(run_id=run.id)).chapters
    shown.expect(
        "the interrupted step is shown as recoverable",
        {"status": progress.status, "offer": progress.next_action.command, "step": facts.recoverable},
        equals={"status": "interrupted", "offer": "recover", "step": steps[-1].id},
    )
    shown.expect(
        "with how far each chapter came", [each.done[-1:] for each in lines], equals=[["readable"], ["draft_saved"]]
    )
    given.work(s)
    found = {"status": run.status(), "artifacts": book.artifacts()}
    waits.expect("nothing moves until a person says so", found, equals={"status": "interrupted", "artifacts": saved})
    waits.refused("a continue is no such word", run.command("continue"), WRONG_STATE)
    revise = directed.revising(run, book.heads()[Type.DRAFT, 2], "quality_repair")
    waits.refused("nor is a revision", revise, WRONG_STATE)
    s.call(directed.setting(run, Policy(max_chapters=2)))
    waits.expect("nor is a new policy", run.status(), equals=Status.INTERRUPTED)
    for command in ("recover", "cancel"):
        advised = directed.analysed(run, directed.advice(command=command)).recommended.command
        shown.expect("an analyst may advise recovering or giving up", advised, equals=command)

    run.go("recover")
    resumed.expect("no step is begun twice", run.taken(), equals=of(1, *FROM_CONTEXT) + of(2, *FROM_CONTEXT))
    resumed.expect("what was saved stands", book.artifacts()[: len(saved)], equals=saved)
    history = {"steps": run.steps()[: len(steps) - 1], "events": s.items(pipeline.events(run_id=run.id))[: len(log)]}
    resumed.expect("so do the earlier steps and events", history, equals={"steps": steps[:-1], "events": log})
    logged = {each.subject_id for each in log if each.kind == "step_ended"}
    resumed.expect("the log has the end of each of those steps", logged, equals={each.id for each in steps[:-1]})
    resumed.expect("the run is completed", run.status(), equals=Status.COMPLETED)


@check("pipeline.continue-skips-finished-chapters")
def chapter_six_leaves_five_alone(s: Stage) -> None:
    once = s.clause("no-second-job")
    given.models(s)
    book = directed.book(s, *directed.contexts(5, 6), chapters=6)
    run = directed.taken_over(book, first_chapter=5, approvals=[Type.REVIEW])
    directed.take(run, 5, "draft", "review")
    s.call(run.approval(run.gate_at(book.heads()[Type.REVIEW, 5])))
    given.work(s)
    fifth = [each for each in book.artifacts() if each.chapter == 5]
    s.require("chapter 5 is finished", (Type.STATE, 5) in book.heads())

    book.edit(Type.DRAFT, 6)
    run.go()
    wanted = of(5, *FROM_CONTEXT) + of(6, "draft", "review", "review")
    once.expect("a continue begins steps for chapter 6 alone", run.taken(), equals=wanted)
    run.send("cancel")
    run = directed.taken_over(book, first_chapter=5)
    run.go()
    once.expect("so does a new run after a cancel", run.taken(), equals=of(6, *FROM_CONTEXT[2:]))
    once.expect("chapter 5 is as it was", [each for each in book.artifacts() if each.chapter == 5], equals=fifth)

    s.require("the run is completed", run.status() is Status.COMPLETED)
    taken = run.taken()
    book.edit(Type.CONTINUITY, 6)
    run.go()
    s.clause("never-idle").expect("a completed run makes what it now lacks", run.taken(), equals=[*taken, ("state", 6)])


def _everything(book: Book, run: Run) -> dict[str, object]:
    s, artifacts = book.s, book.artifacts()
    return {
        **run.screens(),
        "book": s.call(directing.book(book_id=book.id)),
        "runs": s.items(pipeline.runs(book_id=book.id)),
        "tickets": s.items(pipeline.tickets(book_id=book.id)),
        "artifacts": artifacts,
        "texts": [s.call(pipeline.content(artifact_id=each.id)) for each in artifacts],
        "matrix": s.call(directing.matrix(run_id=run.id)),
        "analyses": directed.analyses(run),
    }


@check("pipeline.upgrade")
def runs_outlive_an_upgrade(s: Stage) -> None:
    given.models(s)
    directed.proposer(s)
    directed.analyst(s)
    inspire = directed.inspiring(s, approvals=[Type.PREMISE])
    begun = s.call(inspire)
    idea, choosing = Book(s, begun.book_id), Run(s, begun.id)
    given.work(s)
    opening = given.opening(s).but(directed=True)
    book = Book(s, s.call(opening).id)
    edit, start = book.editing(Type.CONTEXT, 1, given.prose(given.BLOT)), book.starting()
    analyze = directed.analyzing(choosing, question="Which is best?")
    keyed: list[tuple[Call[Any], dict[str, object]]] = [
        (inspire, {"chapters": 2}),
        (opening, {"title": "Another"}),
        (edit, {"text": "Other words."}),
        (analyze, {"question": "Which is worst?"}),
        (start, {"last_chapter": 1}),
    ]
    first = [s.call(call) for call, _ in keyed]
    run = Run(s, first[-1].run_id)
    with s.hold(given.asking(WRITER), skip=1) as held:
        worker = s.start(lambda: given.work(s))
        held.reached()
        run.send("pause")
    worker.result()
    given.work(s)
    s.require("the run is paused in its repair", run.taken() == of(1, "draft", "review", "repair"))
    before = [_everything(idea, choosing), _everything(book, run)]

    s.upgrade()

    after = [_everything(idea, choosing), _everything(book, run)]
    for old, new in zip(before, after, strict=True):
        s.clause("reads-as-before").expect("all reads as before", new, equals=old)
    replays, goes_on = s.clause("old-keys-replay"), s.clause("work-goes-on")
    for (call, change), reply in zip(keyed, first, strict=True):
        replays.expect("an old key replays", getattr(s.attempt(call), "id", None), equals=reply.id)
        replays.refused("and still refuses other input", call.but(**change), KEY_CONFLICT)
    s.call(directed.confirming(choosing))
    run.go("resume")
    found = {"confirmed": (Type.PREMISE, 0) in idea.heads(), "status": run.status(), "steps": run.taken()}
    steps = of(1, "draft", "review", "repair", *FROM_CONTEXT[1:])
    goes_on.expect("both runs go on", found, equals={"confirmed": True, "status": "completed", "steps": steps})
    goes_on.expect("the repair is paid for once", given.asked(s).count(WRITER), equals=3)
