"""Commands: which run they bind to, how many are active, and how little a route does."""

from collections.abc import Callable
from typing import TypeVar

from freezeproof.checks import Stage, check, commit
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import KEY_CONFLICT, NOT_FOUND
from freezeproof_packs.pipeline.contracts import operations as pipeline
from freezeproof_packs.pipeline.contracts.operations import REVIEWER, WRITER
from freezeproof_packs.pipeline.contracts.records import CommandState, RunCommand, Status
from freezeproof_packs.pipeline.scenarios import given
from freezeproof_packs.pipeline.scenarios.given import CHAPTER, DRAFT, MARK, PREMISE, TASK_SHEET, Book, Run, piece

_Result = TypeVar("_Result")
_PATIENT = {"lease_seconds": 3600, "remote_timeout_ms": 3_600_000}
"""So that no timeout frees a worker which the check is holding."""


@check("pipeline.one-run-identity")
def a_command_binds_to_the_run_that_it_names(s: Stage) -> None:
    bound, spared = s.clause("binds-to-named-run"), s.clause("other-run-untouched")
    given.models(s)
    book = given.book(s, piece(TASK_SHEET, 1), piece(TASK_SHEET, 2), chapters=2)
    older, newer = (book.start(first_chapter=n, last_chapter=n, approvals=[TASK_SHEET]) for n in (1, 2))
    listed = [each.id for each in s.items(pipeline.runs(book_id=book.id))]
    s.expect("the book has two runs", listed, equals=[older.id, newer.id])
    given.work(s)

    def send(run: Run, command: Call[RunCommand], status: Status) -> None:
        other = newer if run is older else older
        before = other.screens()
        bound.expect("the command names its run", bound.call(command).run_id, equals=run.id)
        under_way = [Status.RUNNING, Status.WAITING] if status is Status.QUEUED and not given.stepwise(s) else []
        bound.expect("the run that it names obeys", run.status(), one_of=[status, *under_way])
        spared.expect("the command leaves the other run as it was", other.screens(), equals=before)

    for run, other in ((newer, older), (older, newer)):
        before, pause = other.screens(), run.command("pause")
        send(run, pause, Status.PAUSED)
        bound.refused("a key of one run does not answer for the other", pause.but(run_id=other.id), KEY_CONFLICT)
        send(run, run.command("resume"), Status.QUEUED)
        given.work(s)
        send(run, run.command("continue"), Status.QUEUED)
        given.work(s)
        spared.expect("a resume and a continue leave the other run as it was", other.screens(), equals=before)

    s.require("each run waits at a gate", len(older.open_gates()) == len(newer.open_gates()) == 1)
    spared.refused("one run cannot approve the other's gate", older.approval(newer.open_gates()[0]), NOT_FOUND)
    send(older, older.approval(older.open_gates()[0]), Status.QUEUED)
    with s.answer(given.asking(), 400):
        given.work(s)
    send(older, older.command("retry"), Status.QUEUED)
    with s.hold(given.asking()) as held:
        worker = s.start(lambda: s.step("pipeline"))
        held.reached()
        given.outlast_lease(s)
    worker.result()
    send(older, older.command("recover"), Status.QUEUED)
    given.work(s)
    written = {each.chapter for each in book.artifacts() if each.step_id}
    bound.expect("the run is completed", older.status(), equals=Status.COMPLETED)
    spared.expect("it writes its own chapter alone", written, equals={1})
    send(older, older.command("cancel"), Status.CANCELLED)
    spared.expect("an approve, retry, recover and cancel leave the other run as it was", newer.screens(), equals=before)
    send(newer, newer.approval(newer.open_gates()[0]), Status.QUEUED)


@check("pipeline.one-active-command", limits=_PATIENT)
def many_continues_are_one(s: Stage) -> None:
    given.models(s)
    book = given.book(s, piece(TASK_SHEET, 1))
    run = book.start(kind="takeover")
    given.work(s)
    s.require("the run is ready, with no active command", run.status() is Status.READY and not run.active())
    continues = [run.command("continue") for _ in range(4)]

    with s.hold(commit("pipeline").before) as held:
        sent = [s.start(continues[0])]
        held.reached()
        sent += [s.start(each) for each in continues[1:]]
        sent[-1].settle()
    replies = [s.succeeded(command, each.result()) for command, each in zip(continues, sent, strict=True)]

    one, once = s.clause("one-active"), s.clause("no-chapter-twice")
    active = [each.id for each in run.active()]
    one.expect("one command is active", len(active), equals=1)
    one.expect("every other is merged into it", {each.merged_into or each.id for each in replies}, equals=set(active))

    with s.hold(given.asking(WRITER)) as held:
        worker = s.start(lambda: s.step("pipeline"))
        held.reached()
        late = s.start(run.command("continue"))
        late.settle()
        rival = s.start(lambda: s.work("pipeline", worker="worker-2"))
        rival.settle()
        one.expect("one command is active during a step", len(run.active()), at_most=1)
    worker.result()
    rival.result()
    merged = s.succeeded(continues[0], late.result()).merged_into
    one.expect("a continue during a step is merged too", merged, one_of=active)
    given.work(s)

    once.expect("no chapter is started twice", run.taken(), equals=[("draft", 1), ("review", 1), ("commit", 1)])
    once.expect("each model is asked once", given.asked(s), equals=[WRITER, REVIEWER])
    versions = {each.type: each.version for each in book.heads().values() if each.type in (DRAFT, CHAPTER)}
    once.expect("the chapter is written once", versions, equals={DRAFT: 1, CHAPTER: 1})
    s.expect("with none active, a continue is queued", run.send("continue").state, equals=CommandState.QUEUED)


@check("pipeline.control-plane-stays-light", limits=_PATIENT)
def a_stuck_worker_holds_up_no_route(s: Stage) -> None:
    given.models(s)
    book = given.book(s, piece(TASK_SHEET, 1, given.prose(given.BLOT)), piece(TASK_SHEET, 2), chapters=2)

    def without_work(action: Callable[[], _Result]) -> _Result:
        def done() -> dict[str, object]:
            by_steps = [each.id for each in book.artifacts() if each.step_id]
            return {"models": given.asked(s), "gateway": len(s.calls(gateway.complete)), "artifacts": by_steps}

        before, result = done(), action()
        s.clause("no-work-in-routes").expect("no route does a step's work", done(), equals=before)
        return result

    def answers(clause: str, words: str, action: Callable[[Stage], None]) -> None:
        def attempt() -> None:
            judge = s.clause(clause)
            calls = s.start(lambda: action(judge))
            judge.expect(words, calls.finishes())
            if calls.done:
                calls.result()

        without_work(attempt)

    def read_all(caller: Stage = s) -> None:
        Run(caller, run.id).screens()
        Book(caller, book.id).artifacts()
        caller.items(pipeline.runs(book_id=book.id))
        caller.items(pipeline.tickets(book_id=book.id))

    def send_commands(caller: Stage) -> None:
        stuck, its_book = Run(caller, run.id), Book(caller, book.id)
        stuck.send("continue")
        its_book.edit(PREMISE, 2)
        its_book.start(first_chapter=2).send("cancel")
        stuck.send("pause")
        stuck.send("resume")

    run = without_work(lambda: book.start(last_chapter=1, approvals=[TASK_SHEET]))
    given.work(s)
    gate = run.gate_at(book.heads()[TASK_SHEET, 1])
    without_work(lambda: run.send("continue"))
    given.work(s)
    without_work(lambda: s.call(run.approval(gate)))
    without_work(read_all)
    with s.answer(given.asking(), 400):
        given.work(s)
    without_work(lambda: run.send("retry"))

    with s.hold(given.asking(REVIEWER)) as held:
        worker = s.start(lambda: given.work(s))
        held.reached()
        answers("projections-answer", "projections answer while the worker is stuck", read_all)
        s.expect("the stuck step is shown as running", run.status(), equals=Status.RUNNING)
        answers("commands-answer", "commands answer while the worker is stuck", send_commands)
        s.require("the worker was stuck throughout", not worker.done)
    worker.result()
    given.work(s)

    s.expect("a worker finishes the chapter", run.status(), equals=Status.COMPLETED)
    without_work(read_all)
    leaks = [each.decode() for each in s.replies() if MARK.encode() in each]
    s.clause("no-chapter-text").expect(
        "no projection, and no reply to a command, carries any text of the book", leaks, equals=[]
    )
    s.expect("the text is there for whoever asks for it", MARK in book.text(book.heads()[CHAPTER, 1]))
