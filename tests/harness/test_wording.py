"""A violated assertion reads as a sentence, and names what was compared."""

from unittest.mock import Mock

import pytest

from freezeproof._checks.expecting import Expecting
from freezeproof._checks.outcomes import Violated
from freezeproof._checks.scene import Scene
from freezeproof._evidence.runs import Run, RunHistory, Task, Verdict
from freezeproof._report.story import lines_of, story_of
from freezeproof_contracts.effects import operations as effects
from freezeproof_contracts.problems import NOT_FOUND, Cause, Problem

BUSY = Problem(title="Busy", status=429, code="overloaded")


@pytest.fixture
def s():
    stage = Expecting.__new__(Expecting)
    trial = Mock(pause=None, is_borrowed=lambda by: False, goes_on_after=lambda violation: False)
    stage._scene, stage._clauses, stage.attempt = Scene(trial, Mock()), (), lambda call: BUSY
    return stage


def violation_of(check):
    with pytest.raises(Violated) as raised:
        check()
    return raised.value.violation


def told(violation):
    run = Run(task=Task(check="a:b"), verdict=Verdict.FAIL, violation=violation)
    return dict(lines_of(story_of(RunHistory(run=run, events=[]))))


def test_a_fragment_is_joined_to_what_it_carries_on_and_the_field_is_named_by_its_schema(s):
    def check():
        s.expect("an earlier thing holds", True)
        problem = s.refused("a full queue refuses more", effects.actions(), Cause("overloaded", 429, "Busy"))
        for _ in range(3):
            s.expect("as overloaded", problem.status, equals=429)
        s.expect(
            "with a hint of when to retry",
            problem.retry_after_seconds,
            differs_from=None,
        )

    violation = violation_of(check)

    sentence = "a full queue refuses more, as overloaded, with a hint of when to retry"
    assert str(violation) == f"{sentence}: expected anything but null, saw null (Problem.retry_after_seconds)"
    lines = told(violation)
    assert (lines["violated"], lines["compared"], "follows" in lines) == (
        sentence,
        "Problem.retry_after_seconds",
        False,
    )


def test_words_that_refer_back_come_with_the_assertion_before(s):
    def check():
        secret, records = "hunter2", ["called with hunter2"]
        s.expect("no log holds the secret", True)
        clean = all(secret not in each for each in records)
        s.expect("no record does, even if the remote quotes it", clean)

    lines = told(violation_of(check))

    assert lines["follows"] == "no log holds the secret"
    assert lines["compared"] == "all((secret not in each for each in records))"


def test_a_refusal_names_its_operation(s):
    violation = violation_of(lambda: s.refused("it is unknown", effects.actions(), NOT_FOUND))

    assert str(violation).endswith('saw "overloaded" (the code with which effects.actions was refused)')


def test_a_name_that_would_mislead_is_not_given(s):
    def changed():
        found = []
        found.append(1)
        s.expect("nothing is found", found, equals=[])

    def two_records(before=BUSY, after=BUSY):
        s.expect("it rises", after.status - before.status, equals=1)

    without_source = eval("lambda s: s.expect('it holds', 1 > 2)")

    assert violation_of(changed).compared == "found"
    assert violation_of(two_records).compared == "after.status - before.status"
    assert str(violation_of(lambda: without_source(s))) == "it holds: expected true, saw false"
