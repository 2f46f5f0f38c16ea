"""The step modules that every book has. One engine, in `jobs`, drives them all through the same methods."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from pydantic import ValidationError

from freezeproof_contracts.model_gateway.records import Failure
from freezeproof_contracts.values import Shape
from freezeproof_packs.pipeline.contracts.answers import Audit
from freezeproof_packs.pipeline.contracts.operations import REVIEWER, WRITER
from freezeproof_packs.pipeline.contracts.records import MAX_PROSE, ArtifactType, GateKind, StepKind, Verdict
from freezeproof_packs.pipeline.reference import layout
from freezeproof_packs.pipeline.reference.ledger import Ledger
from freezeproof_packs.pipeline.reference.model_calls import Outcome, ask
from freezeproof_packs.pipeline.reference.planning import Facts, Plan, Question, Task
from freezeproof_packs.pipeline.reference.rules import CHAPTER, CONTRACT, DRAFT, OUTLINE, REVIEW, TASK_SHEET, Slot
from freezeproof_packs.pipeline.reference.store import ArtifactRow, RunRow, StepRow
from freezeproof_reference.kit import Context


class StepModule:
    """As it stands, a step that has the writer turn a place's inputs into its next version."""

    kind: StepKind
    produces = DRAFT
    instruction = ""
    role: str | None = WRITER
    answer: type[Shape] | None = None
    """The shape of the model's answer, if that is not prose."""
    points = 0

    def target(self, chapter: int) -> Slot:
        return layout.place(self.produces, chapter)

    def sources(self, facts: Facts, chapter: int) -> tuple[Slot, ...]:
        return facts.inputs(self.target(chapter))

    def background(self, chapter: int) -> tuple[Slot, ...]:
        """What it also reads if that is there and not stale, but neither waits for nor depends on."""
        return ()

    def inspect(self, facts: Facts, chapter: int) -> Task | Question:
        """What must come next if this step is to be done: itself, an earlier step, or a person's answer."""
        needed = self.sources(facts, chapter)
        for slot in needed:
            if not facts.fresh(slot):
                return MAKERS[slot.type].inspect(facts, slot.chapter)
        sources = [row for slot in (*needed, *self.background(chapter)) if (row := facts.fresh(slot))]
        target = self.target(chapter)
        replaces = facts.heads.get(target)
        task = Task(self.kind, target.chapter, tuple(each.id for each in sources), replaces.id if replaces else None)
        return next((each for each in questions(facts, sources, replaces) if not facts.allows(each)), task)

    def recover(self, unfinished: StepRow, plan: Plan) -> bool:
        """Whether a step that was begun is still wanted. Its model request is then asked for again, and paid once."""
        return Task.of(unfinished) in plan.tasks

    def build_input(self, ledger: Ledger, step: StepRow) -> str:
        sources = ledger.read(step.source_ids)
        candidate = next((row.candidate for row in sources if row.candidate), None)
        instruction = self.instruction.format(chapter=step.chapter, chapters=ledger.book.chapters, candidate=candidate)
        return "\n\n".join([instruction, *(f"# {Slot(row.type, row.chapter)}\n\n{row.text}" for row in sources)])

    def answer_for(self, run: RunRow) -> type[Shape] | None:
        return self.answer

    def execute(self, ctx: Context, run: RunRow, step: StepRow, given: str) -> Outcome:
        role, answer = step.role or self.role or WRITER, self.answer_for(run)
        return ask(ctx, given, key=step.id, role=role, purpose=self.kind, answer=answer, budget_id=run.budget_id)

    def validate(self, text: str) -> bool:
        try:
            if self.answer:
                self.answer.model_validate_json(text)
        except ValidationError:
            return False
        return bool(text.strip()) and len(text) <= MAX_PROSE

    def fit(self, ledger: Ledger, text: str) -> str | None:
        """As much of a valid answer as this step may save, or None if the answer lacks what was asked for."""
        return text

    def commit(self, ledger: Ledger, step: StepRow, text: str) -> ArtifactRow:
        return ledger.save_by_step(self.target(step.chapter), text, step.id)

    def progress(self, facts: Facts, chapter: int) -> ArtifactRow | None:
        """The artifact that shows this step to be complete."""
        return facts.fresh(self.target(chapter))


MODULES: dict[StepKind, StepModule] = {}
MAKERS: dict[ArtifactType, StepModule] = {}
"""For each type, the first module that produces it. Later ones only revise it."""
_Module = TypeVar("_Module", bound=type[StepModule])


def registered(module: _Module) -> _Module:
    MODULES[module.kind] = module()
    MAKERS.setdefault(module.produces, MODULES[module.kind])
    return module


class Copy(StepModule):
    """Saves the text of its first source. It calls no model."""

    role = None

    def build_input(self, ledger: Ledger, step: StepRow) -> str:
        return ledger.read(step.source_ids)[0].text

    def execute(self, ctx: Context, run: RunRow, step: StepRow, given: str) -> Outcome:
        return Outcome(given)

    def validate(self, text: str) -> bool:
        return True


@registered
class WriteContract(StepModule):
    kind, produces = StepKind.CONTRACT, CONTRACT
    instruction = "State what this book promises its reader: its genre, voice, central conflict and ending."


@registered
class WriteOutline(StepModule):
    kind, produces = StepKind.OUTLINE, OUTLINE
    instruction = "Outline a book of {chapters} chapters that keeps this contract."


@registered
class WriteTaskSheet(StepModule):
    kind, produces, points = StepKind.TASK_SHEET, TASK_SHEET, 1
    instruction = "List the scenes of chapter {chapter}, and what each must achieve."


@registered
class WriteDraft(StepModule):
    kind, produces, points = StepKind.DRAFT, DRAFT, 2
    instruction = "Write chapter {chapter} from its task sheet. Answer with the chapter alone."


@registered
class Review(StepModule):
    kind, produces, role, answer = StepKind.REVIEW, REVIEW, REVIEWER, Audit
    instruction = "Judge whether this draft of chapter {chapter} is fit to print, and true to its premise."

    def answer_for(self, run: RunRow) -> type[Shape]:
        """A step that an earlier release began must repeat its request exactly."""
        return Audit if run.directed else Verdict

    def commit(self, ledger: Ledger, step: StepRow, text: str) -> ArtifactRow:
        passed = Verdict.model_validate_json(text).passed
        review = ledger.save_by_step(self.target(step.chapter), text, step.id, passed)
        if not passed:
            ledger.note_failed_review(review)
        return review


@registered
class Repair(StepModule):
    kind, produces = StepKind.REPAIR, DRAFT
    instruction = "Put right what the review finds in chapter {chapter}, and no more. Answer with the chapter alone."

    def sources(self, facts: Facts, chapter: int) -> tuple[Slot, ...]:
        return Slot(DRAFT, chapter), Slot(REVIEW, chapter)

    def commit(self, ledger: Ledger, step: StepRow, text: str) -> ArtifactRow:
        draft = super().commit(ledger, step, text)
        ledger.note_repair(draft)
        return draft


@registered
class Commit(Copy):
    """Makes the reviewed draft the chapter."""

    kind, produces, points = StepKind.COMMIT, CHAPTER, 3

    def inspect(self, facts: Facts, chapter: int) -> Task | Question:
        review = facts.fresh(Slot(REVIEW, chapter))
        if review and not review.passed:
            overrule = Question(GateKind.FAILED_REVIEW, review.id)
            if not facts.allows(overrule):
                return MODULES[StepKind.REPAIR].inspect(facts, chapter) if may_repair(facts, chapter) else overrule
        return super().inspect(facts, chapter)

    def commit(self, ledger: Ledger, step: StepRow, text: str) -> ArtifactRow:
        if ledger.book.directed and not ledger.heads[Slot(REVIEW, step.chapter)].passed:
            ledger.note_risk(step.chapter)
        return super().commit(ledger, step, text)


FULL_POINTS = Commit.points


def questions(facts: Facts, sources: list[ArtifactRow], replaces: ArtifactRow | None) -> list[Question]:
    asked = [Question(GateKind.APPROVAL, each.id) for each in sources if each.type in facts.approvals]
    return [*asked, Question(GateKind.OVERWRITE, replaces.id)] if replaces and replaces.protected else asked


def may_repair(facts: Facts, chapter: int) -> bool:
    return chapter not in facts.repaired


def plan(facts: Facts) -> Plan:
    """Each chapter is planned backwards from its end, so nothing is made that it does not need."""
    unfinished = (chapter for chapter in facts.chapters if not facts.fresh(Slot(CHAPTER, chapter)))
    return plan_of(MODULES[StepKind.COMMIT].inspect(facts, chapter) for chapter in unfinished)


def plan_of(needs: Iterable[Task | Question]) -> Plan:
    distinct = dict.fromkeys(needs)
    tasks = sorted((each for each in distinct if isinstance(each, Task)), key=urgency)
    return Plan(tasks, [each for each in distinct if isinstance(each, Question)])


def urgency(task: Task) -> tuple[float, int]:
    """First what a person asked for, and then what is nearest to a finished chapter."""
    module = MODULES[task.kind]
    nearness = layout.INPUTS_FIRST.index(module.produces)
    if task.kind is StepKind.REPAIR:
        return -nearness - 0.5, task.chapter
    return -(nearness if MAKERS[module.produces] is module else len(layout.INPUTS_FIRST)), task.chapter


def earned(facts: Facts) -> list[tuple[int, ArtifactRow]]:
    """For each chapter that has any, its points and the artifact that earns them."""
    scoring = [module for module in reversed(MODULES.values()) if module.points]
    found = []
    for chapter in facts.chapters:
        found += [(module.points, row) for module in scoring if (row := module.progress(facts, chapter))][:1]
    return found


def perform(ctx: Context, run: RunRow, step: StepRow, given: str) -> Outcome:
    module = MODULES[step.kind]
    outcome = module.execute(ctx, run, step, given)
    if outcome.text is not None and not module.validate(outcome.text):
        return replace(outcome, text=None, failure=Failure.INVALID_OUTPUT)
    return outcome
