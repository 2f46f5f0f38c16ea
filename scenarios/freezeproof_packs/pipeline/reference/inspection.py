"""Progress in detail, worked out from the ledger each time that it is read."""

from freezeproof_packs.pipeline.contracts.inspection import ChapterProgress, Matrix, Standing, StepProgress
from freezeproof_packs.pipeline.contracts.records import ArtifactType as Type
from freezeproof_packs.pipeline.contracts.records import ChapterSummary, CommandKind, GateKind, Milestone, StepKind
from freezeproof_packs.pipeline.reference import layout, rules
from freezeproof_packs.pipeline.reference.planning import Facts, Question
from freezeproof_packs.pipeline.reference.policy import Gatekeeper
from freezeproof_packs.pipeline.reference.rules import Slot
from freezeproof_packs.pipeline.reference.runs import REMEDIES, RunState
from freezeproof_packs.pipeline.reference.steps import MAKERS, StepModule

_WEIGHTS = dict(zip(Milestone, (1, 1, 1, 4, 2, 2, 1, 1, 1, 1), strict=True))
_EVIDENCE = {
    Milestone.TASK_SHEET_READY: Type.TASK_SHEET,
    Milestone.CONTEXT_READY: Type.CONTEXT,
    Milestone.DRAFT_SAVED: Type.DRAFT,
    Milestone.REVIEWED: Type.REVIEW,
    Milestone.CHAPTER_SAVED: Type.CHAPTER,
    Milestone.CONTINUITY_SYNCED: Type.CONTINUITY,
    Milestone.STATE_COMMITTED: Type.STATE,
}


def matrix(state: RunState) -> Matrix:
    facts = state.facts()
    lines = [chapter_progress(facts, chapter, chapter in state.ledger.tickets) for chapter in facts.chapters]
    return Matrix(id=state.run.id, summary=summary(state, lines), chapters=lines)


def chapter_progress(facts: Facts, chapter: int, needs_repair: bool) -> ChapterProgress:
    found = {each: row for each, type in _EVIDENCE.items() if (row := facts.fresh(Slot(type, chapter)))}
    review, begun = found.get(Milestone.REVIEWED), facts.begun
    end = Milestone.STATE_COMMITTED if facts.directed else Milestone.CHAPTER_SAVED
    shown = {
        **dict.fromkeys(found, True),
        Milestone.DRAFT_STARTED: begun and (begun.kind, begun.chapter) == (StepKind.DRAFT, chapter),
        Milestone.REPAIR_SETTLED: review
        and (review.passed or facts.allows(Question(GateKind.FAILED_REVIEW, review.id))),
        Milestone.READABLE: end in found and not facts.fresh(Slot(Type.NOTE, chapter)),
    }
    reached = max((number for number, each in enumerate(Milestone, 1) if shown.get(each)), default=0)
    evidence = [row.id for row in found.values()]
    return ChapterProgress(
        chapter=chapter, done=list(Milestone)[:reached], evidence=evidence, needs_repair=needs_repair
    )


def summary(state: RunState, lines: list[ChapterProgress]) -> ChapterSummary:
    unfinished = {
        line.chapter: list(Milestone)[len(line.done)] for line in lines if Milestone.READABLE not in line.done
    }
    chapter = state.next_action().chapter or next(iter(unfinished), None)
    return ChapterSummary(
        chapter=chapter,
        milestone=unfinished.get(chapter or 0),
        finished=len(lines) - len(unfinished),
        need_repair=sum(line.needs_repair for line in lines),
        can_continue=sorted({task.chapter for task in state.plan().tasks if task.chapter}),
        current=sum(_WEIGHTS[each] for line in lines for each in line.done),
        total=sum(_WEIGHTS.values()) * len(lines),
    )


def modules_at(facts: Facts, chapter: int) -> list[StepModule]:
    types = [
        each for each in (layout.OF_CHAPTER if chapter else layout.OF_BOOK) if facts.directed or each in rules.PLAIN
    ]
    absent = {Type.ROLLING_REVIEW: chapter % layout.WINDOW, Type.CANDIDATES: Slot(Type.IDEA) not in facts.heads}
    return [MAKERS[each] for each in types if each in MAKERS and not absent.get(each)]


def step_progress(state: RunState, facts: Facts, module: StepModule, chapter: int) -> StepProgress:
    sources, made = module.sources(facts, chapter), module.progress(facts, chapter)
    inputs, total = [row.id for slot in sources if (row := facts.fresh(slot))], len(sources) + 1
    standing = Standing.COMPLETED if made else standing_of(state, facts, module, chapter)
    current, command = total if made else len(inputs), None
    if standing is Standing.RECOVERABLE:
        command = REMEDIES[state.status()]
    elif standing is Standing.NEEDS_PERSON:
        command = CommandKind.APPROVE
    return StepProgress(
        step=module.kind,
        chapter=chapter,
        standing=standing,
        current=current,
        total=total,
        ratio=current / total,
        label=f"{module.target(chapter)}: {standing}".replace("_", " "),
        evidence=[made.id] if made else inputs,
        command=command,
    )


def standing_of(state: RunState, facts: Facts, module: StepModule, chapter: int) -> Standing:
    """Of a module whose place is missing or stale."""
    for standing, step in ((Standing.RECOVERABLE, state.stopped_step()), (Standing.PARTIAL, facts.begun)):
        if step and (step.kind, step.chapter) == (module.kind, chapter):
            return standing
    if all(map(facts.fresh, module.sources(facts, chapter))):
        need = module.inspect(facts, chapter)
        if isinstance(need, Question) or Gatekeeper(facts).question(need):
            return Standing.NEEDS_PERSON
    return Standing.NOT_STARTED
