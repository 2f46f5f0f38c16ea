"""The planner of a directed book, on ledgers that live in memory."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freezeproof_packs.pipeline.contracts.answers import Candidate
from freezeproof_packs.pipeline.contracts.records import ArtifactType as Type
from freezeproof_packs.pipeline.contracts.records import Dependency, StepKind
from freezeproof_packs.pipeline.reference import director, layout, rules, steps
from freezeproof_packs.pipeline.reference.planning import Facts
from freezeproof_packs.pipeline.reference.rules import Slot
from freezeproof_packs.pipeline.reference.store import ArtifactRow

CHAPTERS = range(1, 5)
PLAN = [Slot(each) for each in layout.OF_BOOK if each not in (Type.IDEA, Type.CANDIDATES)]
BY_HAND = (Type.TASK_SHEET, Type.CONTEXT, Type.DRAFT, Type.CHAPTER, Type.CONTINUITY)
WRITABLE = [*PLAN, *(Slot(type, chapter) for type in BY_HAND for chapter in CHAPTERS)]
IDS = map(str, itertools.count())


def put(heads, slot):
    inputs = [each for each in layout.inputs_in(heads, slot, True) if each in heads]
    dependencies = [Dependency(**each._asdict(), artifact_id=heads[each].id) for each in inputs]
    heads[slot] = ArtifactRow(id=next(IDS), **slot._asdict(), dependencies=dependencies, stale=False, passed=True)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(brought=st.sets(st.sampled_from(WRITABLE)), edited=st.sampled_from([Slot(Type.PREMISE), *WRITABLE]))
def test_a_run_makes_once_each_place_that_it_said_was_still_to_make(brought, edited):
    heads, made = {}, []
    for slot in [Slot(Type.PREMISE), *(each for each in WRITABLE if each in brought)]:
        put(heads, slot)
    for slot in [each for each in rules.dependents(heads, edited) if not layout.is_spared(heads, edited, each)]:
        heads[slot].stale = True
    facts = Facts(heads, CHAPTERS, directed=True)
    foreseen = director.still_to_make(facts)

    while (tasks := director.plan(facts).tasks) and len(made) <= len(foreseen):
        made.append(steps.MODULES[tasks[0].kind].target(tasks[0].chapter))
        put(heads, made[-1])

    assert sorted(made) == sorted(foreseen)
    assert all(facts.fresh(Slot(Type.STATE, chapter)) for chapter in CHAPTERS)


def test_every_kind_of_step_has_a_module():
    assert set(steps.MODULES) == set(StepKind)


@pytest.mark.parametrize("kind", [StepKind.PATCH_CANDIDATE, StepKind.REFINE_TITLES])
def test_an_answer_that_lacks_a_candidate_is_not_merged(kind):
    three = [Candidate(title=each, premise=each) for each in "abc"]

    assert steps.MODULES[kind].merge(three, three[:2], 3) is None
