"""Picking up from the artifacts: after a worker's death, and in a takeover."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from freezeproof.checks import At, Stage, check, commit
from freezeproof_faults.world.models import Models
from freezeproof_packs.pipeline.contracts import operations as pipeline
from freezeproof_packs.pipeline.contracts.operations import ALREADY_WRITTEN, CHAPTERS_TAKEN, REVIEWER, WRITER
from freezeproof_packs.pipeline.contracts.records import (
    Artifact,
    CommandKind,
    CommandState,
    NextAction,
    Progress,
    Status,
    StepKind,
    StepState,
)
from freezeproof_packs.pipeline.scenarios import given
from freezeproof_packs.pipeline.scenarios.given import (
    BLOT,
    CHAPTER,
    DRAFT,
    OUTLINE,
    PREMISE,
    TASK_SHEET,
    Book,
    Run,
    piece,
)
from freezeproof_scenarios.model_gateway.given import chat

_POINTS = {CHAPTER: 3, DRAFT: 2, TASK_SHEET: 1}
_STAGES = ["task_sheet", "draft", "review", "repair", "review", "commit"]
_MOST_TURNS = 100


def _expect_progress_from_artifacts(s: Stage, progress: Progress, artifacts: list[Artifact]) -> None:
    scoring = [each for each in artifacts if each.head and not each.stale and each.type in _POINTS]
    best = {each.chapter: each for each in sorted(scoring, key=lambda each: (each.chapter, _POINTS[each.type]))}
    wanted = {
        "current": sum(_POINTS[each.type] for each in best.values()),
        "evidence": [each.id for each in best.values()],
    }
    s.expect("progress is what the artifacts show", progress.model_dump(include={*wanted}), equals=wanted)


class _Chapter:
    """One chapter that needs a repair, and all that has been seen of it."""

    def __init__(self, s: Stage) -> None:
        given.require_stepwise(s)
        given.models(s)
        self.s, self.book = s, given.book(s, piece(OUTLINE, text=given.prose(BLOT)))
        self.run = self.book.start()
        self.current = 0
        self.saved = self.book.artifacts()
        self.drafts: list[tuple[Artifact, str]] = []
        self.kills: Counter[int] = Counter()
        """By stage."""

    @property
    def stage(self) -> int:
        return sum(each.step_id is not None for each in self.saved)

    def step_or_die(self, at: At, skip: int = 0) -> None:
        s = self.s
        with s.hold(at, skip=skip) as held:
            worker = s.start(lambda: s.step("pipeline"))
            if died := held.was_reached():
                s.kill()
        if died:
            self.kills[self.stage] += 1
            s.restart()
            given.outlast_lease(s)
        elif not worker.result().steps:
            s.advance((worker.result().next_due_seconds or 0) + 0.01)
            s.work("model-gateway")
        self.look()

    def die_at(self, at: At) -> None:
        kills = self.kills.total()
        for _ in range(_MOST_TURNS):
            if self.kills.total() > kills or self.stage >= len(_STAGES):
                return
            self.step_or_die(at)

    def look(self) -> None:
        s, run, artifacts = self.s, self.run, self.book.artifacts()
        progress, steps = run.progress(), run.steps()
        running = {
            "run": progress.status is Status.RUNNING,
            "a command": any(each.state is CommandState.RUNNING for each in run.commands()),
            "a step": any(each.state is StepState.RUNNING for each in steps),
        }
        s.clause("nothing-running").expect(
            "once the lease has run out, nothing shows as running", running, equals=dict.fromkeys(running, False)
        )
        s.clause("progress-never-falls").expect("progress never falls", progress.current, at_least=self.current)
        _expect_progress_from_artifacts(s.clause("progress-from-artifacts"), progress, artifacts)
        kept, saved = (
            {each.id: each.model_dump(include={"version", "content_hash"}) for each in found}
            for found in (artifacts[: len(self.saved)], self.saved)
        )
        s.clause("drafts-kept").expect("what was saved is kept", kept, equals=saved)
        self.drafts += [(each, self.book.text(each)) for each in artifacts[len(self.saved) :] if each.type is DRAFT]
        self.current, self.saved = progress.current, artifacts
        kinds = {each.id: each.kind for each in steps}
        made = [kinds.get(each.step_id) for each in artifacts if each.step_id]
        s.clause("drafts-kept").expect("no stage saves its work twice", made, equals=_STAGES[: self.stage])
        if progress.status is Status.INTERRUPTED:
            run.send("recover")

    def finish(self) -> None:
        s, book = self.s, self.book
        given.work(s)
        self.look()
        texts = {draft.version: text for draft, text in self.drafts}
        s.clause("drafts-kept").expect(
            "no saved draft is overwritten", {draft.version: book.text(draft) for draft, _ in self.drafts}, equals=texts
        )
        s.expect("the chapter is finished", self.run.status(), equals=Status.COMPLETED)
        s.expect("the chapter is the repaired draft", book.text(book.heads()[CHAPTER, 1]), equals=texts.get(2))


def _with_the_model(s: Stage, chapter: _Chapter) -> None:
    models, saving = s.world(Models), commit("pipeline").before
    unsaved = replace(saving, matches=lambda at: saving.matches(at) and len(models.completions(WRITER)) == 2)

    chapter.die_at(unsaved)
    s.require("the draft was answered, and not saved", chapter.stage == 1)
    chapter.die_at(chat(REVIEWER).after)
    s.require("the draft was saved, and its review was not", chapter.stage == 2)

    chapter.finish()


def _after_each_commit(s: Stage, chapter: _Chapter) -> None:
    """Every stage is taken up again after each death, and then dies one commit later, until its work is saved."""
    for _ in range(_MOST_TURNS):
        if chapter.stage >= len(_STAGES):
            break
        chapter.step_or_die(commit("pipeline").after, skip=chapter.kills[chapter.stage])

    chapter.finish()
    s.require("the worker died at each stage", all(chapter.kills[stage] for stage in range(len(_STAGES))))
    asked = [WRITER, WRITER, REVIEWER, WRITER, REVIEWER]
    s.expect("an answer that was saved is not asked for again", given.asked(s), equals=asked)


@check(
    "pipeline.restart-from-artifacts",
    cases={"with the model": _with_the_model, "after each commit": _after_each_commit},
)
def a_chapter_outlives_its_workers(s: Stage, dying: Callable[[Stage, _Chapter], None]) -> None:
    dying(s, _Chapter(s))


def _take_over(s: Stage, book: Book, step: StepKind, chapter: int) -> Run:
    before, asked = book.artifacts(), given.asked(s)
    run = book.start(kind="takeover")
    given.work(s)
    inventory = next(each.inventory for each in s.items(pipeline.runs(book_id=book.id)) if each.id == run.id)
    heads = sorted(each.id for each in before if each.head)
    s.clause("inventoried").expect("every artifact is inventoried", sorted(inventory or []), equals=heads)
    s.clause("artifacts-kept").expect("they are kept as they were", book.artifacts(), equals=before)
    found = {"steps": run.taken(), "models asked": given.asked(s)}
    s.clause("smallest-step-offered").expect(
        "the next step is offered, and not taken", found, equals={"steps": [], "models asked": asked}
    )
    progress, offer = run.progress(), NextAction(command=CommandKind.CONTINUE, step=step, chapter=chapter)
    s.clause("smallest-step-offered").expect("it is the smallest one", progress.next_action, equals=offer)
    s.clause("smallest-step-offered").expect("the run is ready for it", progress.status, equals=Status.READY)
    s.expect("the total is that of the whole book", progress.total, equals=9)
    _expect_progress_from_artifacts(s, progress, before)
    return run


@check("pipeline.takeover")
def a_partly_written_book_is_taken_over(s: Stage) -> None:
    given.models(s)
    existing = piece(DRAFT, 3), piece(CHAPTER, 1), piece(OUTLINE)
    book = given.book(s, *existing, chapters=3)
    brought = book.heads()
    s.refused("a written book cannot be started afresh", book.starting(), ALREADY_WRITTEN)

    first = _take_over(s, book, StepKind.REVIEW, 3)
    first.send("continue")
    s.step("pipeline")
    s.clause("smallest-step-offered").expect(
        "a continue takes the step that was offered", first.taken()[:1], equals=[("review", 3)]
    )

    s.refused("a live run's chapters cannot be taken over", book.starting(kind="takeover"), CHAPTERS_TAKEN)
    second, earlier = first, [("review", 3)]
    if given.stepwise(s):
        first.send("cancel")
        second, earlier = _take_over(s, book, StepKind.COMMIT, 3), []
    second.go()

    missing = [("commit", 3), ("task_sheet", 2), ("draft", 2), ("review", 2), ("commit", 2)]
    s.expect("only what is missing is made", second.taken(), equals=earlier + missing)
    s.expect("that completes the book", second.status(), equals=Status.COMPLETED)
    heads = book.heads()
    s.clause("artifacts-kept").expect(
        "all that was brought in still stands", {place: heads[place] for place in brought}, equals=brought
    )
    texts = [book.text(heads[each.type, each.chapter]) for each in existing]
    s.clause("artifacts-kept").expect("its text is as it was given", texts, equals=[each.text for each in existing])

    second.send("cancel")
    book.edit(PREMISE, 2)  # Now some versions are replaced, and some heads are stale.
    _take_over(s, book, StepKind.TASK_SHEET, 2)
