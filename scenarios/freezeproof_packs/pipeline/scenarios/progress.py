"""The matrix, and how each step module stands."""

from collections.abc import Iterator
from contextlib import contextmanager

from freezeproof.checks import Stage, check
from freezeproof_faults.world.models import Models
from freezeproof_packs.pipeline.contracts import directing
from freezeproof_packs.pipeline.contracts import operations as pipeline
from freezeproof_packs.pipeline.contracts.operations import WRITER
from freezeproof_packs.pipeline.contracts.records import ArtifactType as Type
from freezeproof_packs.pipeline.contracts.records import Milestone, Status
from freezeproof_packs.pipeline.scenarios import directed, given
from freezeproof_packs.pipeline.scenarios.given import BLOT, MARK, Run, piece, prose

_PATIENT = {"lease_seconds": 3600, "remote_timeout_ms": 3_600_000}
_POINTS = (0, 1, 2, 3, 7, 9, 11, 12, 13, 14, 15)
"""By how many milestones are done."""
_EVIDENCE = ("task_sheet", "context", "draft", "review", "chapter", "continuity", "state")


@contextmanager
def _while_writing(s: Stage) -> Iterator[None]:
    with s.hold(given.asking(WRITER)) as held:
        worker = s.start(lambda: given.work(s))
        held.reached()
        yield
    worker.result()


@check("pipeline.chapter-matrix", limits=_PATIENT)
def the_matrix_follows_the_artifacts(s: Stage) -> None:
    given.models(s)
    book = directed.book(s, *directed.plan(), piece(Type.TITLES), chapters=2)
    book.edit(Type.PREMISE, 1, prose(BLOT))
    run = directed.taken_over(book)

    def shows(done: int, *, repair: bool = False) -> None:
        matrix, heads = s.call(directing.matrix(run_id=run.id)), book.heads()
        evidence = [head.id for each in _EVIDENCE if (head := heads.get((each, 1))) and not head.stale]
        first = {"chapter": 1, "done": list(Milestone)[:done], "evidence": evidence, "needs_repair": repair}
        second = {"chapter": 2, "done": [], "evidence": [], "needs_repair": False}
        lines = [each.model_dump() for each in matrix.chapters]
        s.clause("from-artifacts").expect(
            "the milestones are those that the artifacts show", lines, equals=[first, second]
        )
        finished = done == len(Milestone)
        brief = {
            "chapter": 2 if finished else 1,
            "milestone": list(Milestone)[0 if finished else done],
            "finished": int(finished),
            "need_repair": int(repair),
            "can_continue": [2] if finished else [1, 2],
            "current": _POINTS[done],
            "total": 30,
        }
        s.clause("summary").expect("the summary is worked out from them", matrix.summary.model_dump(), equals=brief)
        s.clause("summary").expect("progress carries the same summary", run.progress().chapters, equals=matrix.summary)

    shows(0)
    for step, done in (("task_sheet", 1), ("context", 2)):
        directed.take(run, 1, step)
        shows(done)
    s.call(directed.taking(run, "draft", 1))
    with _while_writing(s):
        shows(3)
    shows(4)
    for step, done in (("review", 5), ("repair", 4), ("review", 6)):
        directed.take(run, 1, step)
        shows(done, repair=True)
    for step, done in (("commit", 7), ("continuity", 8), ("retention", 8), ("state", 10)):
        directed.take(run, 1, step)
        shows(done)
    s.call(directed.revising(run, book.heads()[Type.DRAFT, 1], "quality_repair"))
    with _while_writing(s):
        shows(9)
        run.send("cancel")
    book.edit(Type.CHAPTER, 1)
    line = s.call(directing.matrix(run_id=run.id)).chapters[0]
    s.clause("from-artifacts").expect("an edit takes back what it makes stale", line.done, equals=list(Milestone)[:7])


def _standings(run: Run, chapter: int) -> dict[str, dict[str, object]]:
    steps = run.s.call(directing.inspect(run_id=run.id, chapter=chapter)).steps
    for each in steps:
        run.s.expect("a ratio is current over total", abs(each.ratio - each.current / each.total), at_most=0.001)
    fields = {"standing", "current", "total", "command"}
    return {each.step: {**each.model_dump(include=fields), "evidence": sorted(each.evidence)} for each in steps}


@check("pipeline.step-progress", limits=_PATIENT)
def each_module_says_how_it_stands(s: Stage) -> None:
    given.models(s)
    book = directed.book(s, piece(Type.CONTRACT), *directed.contexts(1))
    run = directed.taken_over(book, approvals=[Type.DRAFT])

    def shows(
        step: str, standing: str, counts: tuple[int, int], *evidence: given.Slot, command: str | None = None
    ) -> None:
        ids = sorted(book.heads()[each].id for each in evidence)
        wanted = {"standing": standing, "current": counts[0], "total": counts[1], "evidence": ids, "command": command}
        found = _standings(run, int(step not in directed.PLAN)).get(step)
        s.clause("standing").expect("a module shows how it stands, and why", found, equals=wanted)

    s.clause("standing").expect(
        "every module of the book and of the chapter is listed",
        [sorted(_standings(run, 0)), sorted(_standings(run, 1))],
        equals=[sorted([*directed.PLAN, "titles"]), sorted(["task_sheet", "context", *directed.FROM_CONTEXT])],
    )
    shows("contract", "completed", (2, 2), ("contract", 0))
    shows("volumes", "not_started", (0, 3))
    shows("draft", "not_started", (1, 2), ("context", 1))
    before = book.artifacts()
    s.world(Models).script(WRITER, text=" \n", times=1)
    run.send("continue")
    with _while_writing(s):
        shows("draft", "partial", (1, 2), ("context", 1))
    found = {"status": run.status(), "artifacts": book.artifacts()}
    s.clause("answer-is-validated").expect(
        "a blank answer fails the step", found, equals={"status": "failed", "artifacts": before}
    )
    s.require("the step has failed", found["status"] is Status.FAILED)
    shows("draft", "recoverable", (1, 2), ("context", 1), command="retry")
    run.go("retry")
    shows("draft", "completed", (2, 2), ("draft", 1))
    shows("review", "needs_person", (2, 3), ("draft", 1), ("premise", 1), command="approve")
    shows("commit", "not_started", (1, 3), ("draft", 1))


@check("pipeline.projections-answer-during-work", limits=_PATIENT)
def a_long_step_holds_up_no_screen(s: Stage) -> None:
    answered = s.clause("answered")
    given.models(s)
    directed.analyst(s)
    book = directed.book(s, *directed.contexts(1))
    run = book.start()
    directed_reads = [each(run_id=run.id) for each in (directing.matrix, directing.workspace, directing.analyses)]

    def read_all() -> dict[str, object]:
        for call in (*directed_reads, directing.book(book_id=book.id), pipeline.runs(book_id=book.id)):
            answered.call(call)
        watched = Run(answered, run.id)
        return {
            "status": watched.status(),
            "leased": [each.lease is not None for each in watched.active()],
            "at": [step for step, each in _standings(watched, 1).items() if each["standing"] == "partial"],
        }

    with _while_writing(s):
        asking = s.start(lambda: answered.call(directed.analyzing(run)))
        answered.expect("an analysis can be asked for while the worker is stuck", asking.finishes())
        reading = s.start(read_all)
        answered.expect("projections answer while the worker is stuck", reading.finishes())
        if reading.done:
            wanted = {"status": "running", "leased": [True], "at": ["draft"]}
            answered.expect("they show the work under way", reading.result(), equals=wanted)
    given.work(s)

    s.require("the chapter is finished", read_all()["status"] is Status.COMPLETED)
    leaks = [each.decode() for each in s.replies() if MARK.encode() in each]
    s.clause("light").expect("no projection carries any text of the book", leaks, equals=[])
