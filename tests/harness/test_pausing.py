"""Which calls of a backend with unpausable workers pass, and which wait until work is asked for."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from freezeproof._backend import pausing
from freezeproof_contracts.security.operations import barred, verify_read
from freezeproof_faults._boundaries.traps import Hold, Traps
from freezeproof_faults.boundaries import Boundary, commit
from freezeproof_faults.history import History
from freezeproof_faults.waiting import wait_until

PATIENCE = 30


@pytest.fixture
def traps():
    return Traps(History())


@pytest.fixture
def pause(traps, monkeypatch):
    """Its timers never run out, so that no result depends on the machine's speed."""
    monkeypatch.setattr(pausing, "_DOUBT_SECONDS", 2 * PATIENCE)
    monkeypatch.setattr(pausing, "_STUCK_SECONDS", 2 * PATIENCE)
    pause = pausing.Pause(traps)
    pause.processes = {"backend": frozenset({"effects", "runtime"})}
    return pause


@pytest.fixture
def call(pause):
    over = threading.Event()
    with ThreadPoolExecutor() as pool:
        yield lambda caller, path="": pool.submit(pause.wait, "backend", caller, over.is_set, path)
        over.set()


def waits(pause, call, module="effects"):
    wait_until(lambda: call.done() or pause.keeps_waiting(module), PATIENCE)
    return not call.done()


def passes(call):
    return wait_until(call.done, PATIENCE)


def test_a_worker_s_call_waits_until_its_owner_is_asked_to_work(pause, call):
    with pause.attending("runtime", to_work=True):
        made = call("effects")
        assert waits(pause, made)

    with pause.attending("effects", to_work=True):
        assert passes(made)


def test_a_request_s_own_call_passes(pause, call):
    with pause.attending("effects"):
        assert passes(call("effects"))


def test_of_two_calls_after_a_request_s_commit_neither_passes_if_the_request_ends_without_them(pause, traps, call):
    with pause.attending("effects"):
        traps.pass_commit(Boundary("after", "effects", "backend"), [])
        made = [call("effects"), call("effects")]
        assert wait_until(lambda: pause.keeps_waiting("effects") or all(each.done() for each in made), PATIENCE)

    assert all(waits(pause, each) for each in made)


def test_asking_what_a_reply_may_show_after_a_commit_lets_no_worker_through(pause, traps, call):
    with pause.attending("effects"):
        traps.pass_commit(Boundary("after", "effects", "backend"), [])
        assert passes(call("effects", verify_read.path))
        assert passes(call("effects", barred.path))
        made = call("effects", barred.path)
        assert wait_until(lambda: made.done() or pause._errands[0].has_call_in_doubt, PATIENCE)

    assert waits(pause, made)


def test_work_that_a_jump_in_time_makes_due_does_not_pass_on_the_order_of_a_held_worker(pause, traps, call):
    with traps.set(Hold(commit("effects"))) as hold, pause.attending("effects", to_work=True):
        assert hold.springs_at(Boundary("before", "effects", "backend"))
        pause.note_jump()
        made = call("effects")
        assert waits(pause, made)

        hold.disarm()
        assert passes(made)
