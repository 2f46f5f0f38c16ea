"""What a state machine accepts after two requests overlap."""

from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from freezeproof._search.walk import Turn, Walk
from freezeproof.checks import Model, Step

OVERLAP = Turn(("submit",), "overlap")


class Job(Model):
    initial = "absent"

    def moves(self, state):
        return [("submit",), ("work",)]

    def step(self, state, move):
        return Step({("absent", "submit"): "queued", ("queued", "work"): "done"}.get((state, move[0]), state))

    def repeatable(self, move):
        return True

    def interrupted(self, state, move):
        return [state, self.step(state, move).state, *(["running"] if (state, move[0]) == ("queued", "work") else [])]


def walked(turn, seen, *, pausable):
    """After one turn, on a backend that then shows `seen`."""

    def expect(clause, seen, equals=None, one_of=None):
        assert seen in (one_of or [equals]), clause

    s = MagicMock(expect=expect)
    s.clause.return_value = s
    s._scene.deployment.nodes = {"backend": SimpleNamespace(description=SimpleNamespace(workers_pausable=pausable))}
    driver = SimpleNamespace(prepare=lambda move: lambda: None, observe=iter(["absent", seen, seen]).__next__)
    walk = Walk(s, Job(), lambda stage: driver)
    walk.take(turn)
    return walk


@pytest.mark.parametrize("seen", ["running", "done"])
def test_workers_that_cannot_be_paused_may_go_ahead_which_ends_the_example(seen):
    assert walked(OVERLAP, seen, pausable=False).moves == []


def test_the_example_goes_on_if_they_did_not():
    assert walked(OVERLAP, "queued", pausable=False).moves == [("submit",), ("work",)]


@pytest.mark.parametrize(
    ("turn", "seen", "pausable"),
    [(OVERLAP, "done", True), (Turn(("submit",)), "done", False), (OVERLAP, "absent", False)],
    ids=["workers were paused", "nothing overlapped", "no work leads there"],
)
def test_any_other_state_is_a_violation(turn, seen, pausable):
    with pytest.raises(AssertionError, match="agrees with the model"):
        walked(turn, seen, pausable=pausable)
