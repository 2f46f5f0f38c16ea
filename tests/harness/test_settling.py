"""When a check stops waiting for a call that it started."""

import threading
from types import SimpleNamespace

from freezeproof._checks import pending
from freezeproof_faults.history import History


def settles_as_finished(summaries):
    """A call that takes those steps, one after another, and then ends."""
    history, stop = History(), threading.Event()
    scene = SimpleNamespace(
        pending=[],
        deployment=SimpleNamespace(nodes={}, history=history),
        trial=SimpleNamespace(subject=SimpleNamespace(reply_seconds=600)),
    )

    def steps():
        for each in summaries:
            history.record("commit", "knowledge", each)
            if stop.wait(0.05):
                return

    call = pending.Pending(scene, steps)
    finished = call.settle()
    stop.set()
    call.result()
    return finished


def test_a_call_that_polls_is_taken_to_be_waiting(monkeypatch):
    monkeypatch.setattr(pending, "_POLLING_AFTER_SECONDS", 0.5)

    assert not settles_as_finished(["commit items"] * 600)


def test_a_call_that_takes_new_steps_is_waited_for(monkeypatch):
    monkeypatch.setattr(pending, "_POLLING_AFTER_SECONDS", 1.0)

    assert settles_as_finished([f"commit table_{number}" for number in range(40)])
