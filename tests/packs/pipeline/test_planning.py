"""The planner and the step modules, on ledgers that live in memory."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freezeproof_packs.pipeline.contracts.records import MAX_PROSE, ArtifactType, Dependency, GateKind, StepKind
from freezeproof_packs.pipeline.reference import rules, steps
from freezeproof_packs.pipeline.reference.planning import Facts
from freezeproof_packs.pipeline.reference.rules import Slot
from freezeproof_packs.pipeline.reference.store import ArtifactRow

PREMISE, CONTRACT, OUTLINE, TASK_SHEET, DRAFT, REVIEW, CHAPTER, *_ = ArtifactType
CHAPTERS = range(1, 4)
WRITABLE = [Slot(CONTRACT), Slot(OUTLINE), *(Slot(type, n) for type in (TASK_SHEET, DRAFT, CHAPTER) for n in CHAPTERS)]
IDS = map(str, itertools.count())


def put(heads, slot, **columns):
    inputs = [each for each in rules.inputs_of(slot) if each in heads]
    dependencies = [Dependency(**each._asdict(), artifact_id=heads[each].id) for each in inputs]
    heads[slot] = ArtifactRow(id=next(IDS), **slot._asdict(), dependencies=dependencies, stale=False, **columns)


def ledger(*slots):
    heads = {}
    for slot in [Slot(PREMISE), *(Slot(PREMISE, n) for n in CHAPTERS), *slots]:
        put(heads, slot, protected=True)
    return heads


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    brought=st.sets(st.sampled_from(WRITABLE)),
    edited=st.sampled_from([Slot(PREMISE), Slot(PREMISE, 2), Slot(OUTLINE)]),
    approvals=st.sets(st.sampled_from(ArtifactType)),
    failing=st.sets(st.sampled_from(CHAPTERS)),
)
def test_any_book_is_finished_without_losing_progress_or_unasked_text(brought, edited, approvals, failing):
    heads, approved, repaired, points = ledger(*(each for each in WRITABLE if each in brought)), set(), [], 0
    for slot in rules.dependents(heads, edited):
        heads[slot].stale = True
    facts = Facts(heads, CHAPTERS, approvals, approved, repaired)

    for _ in range(100):
        plan = steps.plan(facts)
        assert points <= (points := sum(each for each, _ in steps.earned(facts)))
        if not plan.tasks:
            approved.update(plan.questions[:1])
            continue
        task = plan.tasks[0]
        target = steps.MODULES[task.kind].target(task.chapter)
        if target in heads and heads[target].protected:
            assert (GateKind.OVERWRITE, heads[target].id) in approved
        if task.kind is StepKind.REPAIR:
            repaired.append(task.chapter)
            heads[Slot(REVIEW, task.chapter)].stale = True
        put(heads, target, protected=False, passed=task.chapter not in failing)

    assert (plan.tasks, plan.questions, points) == ([], [], 9)
    assert len(repaired) == len(set(repaired))


def test_chapters_that_lack_the_same_plan_share_one_step():
    assert [(task.kind, task.chapter) for task in steps.plan(Facts(ledger(), CHAPTERS)).tasks] == [("contract", 0)]


@pytest.mark.parametrize(
    ("kind", "text", "valid"),
    [
        ("draft", "灯塔。\r\n", True),
        ("draft", " \n", False),
        ("draft", "x" * (MAX_PROSE + 1), False),
        ("review", '{"passed": false, "findings": ""}', True),
        ("review", '{"findings": "none"}', False),
        ("review", "Looks good to me!", False),
    ],
    ids=["prose", "blank", "too long", "verdict", "no verdict", "no JSON"],
)
def test_a_models_answer_is_validated(kind, text, valid):
    assert steps.MODULES[kind].validate(text) is valid
