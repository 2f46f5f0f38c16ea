"""When a sweep is complete, and which boundaries it may leave out."""

from collections import Counter

import pytest

from freezeproof._checks.sweeping import distinct, reading, shared_runs
from freezeproof._engine.backend_file import Backend
from freezeproof._evidence.judging import judge_row
from freezeproof._evidence.report import CheckResult
from freezeproof._evidence.runs import Clause, Grade, Run, Task, Verdict
from freezeproof_contracts.requirements import Requirement
from freezeproof_contracts.values import Shape
from freezeproof_faults.boundaries import Boundary
from freezeproof_faults.history import Fault
from freezeproof_faults.messages import Exchange, HttpRequest

ROW = Requirement(id="sample.row", revision=1, needs="kill", situation="It dies", must_hold="It recovers")
BEFORE, AFTER = "before commit sample #1", "after commit sample #1"


class Order(Shape):
    id: str
    state: Verdict


def holding(*states, commits=0, id="a"):
    return reading(lambda: {"sample": [Order(id=id, state=each) for each in states]}, +Counter(sample=commits))


def recording(*found, again=False):
    readings = [holding(), holding("PASS", commits=1)]
    chosen = [] if again else list(found)
    return Run(task=Task(check="c", again=again), verdict="PASS", found=list(found), chosen=chosen, readings=readings)


def kill(point, seen):
    held = {"clauses": [Clause(text="it holds")], "faults": [Fault(kind="kill", where=point)]}
    return Run(task=Task(check="c", point=point), verdict="PASS", readings=[seen], **held)


FIRST, SECOND = recording(BEFORE, AFTER), recording(AFTER, BEFORE, again=True)
KILLS = [kill(BEFORE, holding()), kill(AFTER, holding("PASS", commits=1, id="b"))]


def judge(runs):
    return judge_row(ROW, [CheckResult(name="c", cases=[], runs=runs)], "it did not run")


def test_a_sweep_passes_whatever_the_ids_and_the_order():
    judgement = judge([FIRST, SECOND, *KILLS])
    assert (judgement.verdict, judgement.notes) == ("PASS", ["Crash points: 2 found, 2 killed."])


@pytest.mark.parametrize(
    ("reason", "runs"),
    [
        ("it did not run", [FIRST, *KILLS]),
        ("two recordings disagree", [FIRST, recording(BEFORE, again=True), *KILLS]),
        ("two recordings disagree", [FIRST, recording(BEFORE, AFTER, "another", again=True), *KILLS]),
        ("changed with no commit seen", [FIRST, SECOND, kill(BEFORE, holding("PASS")), KILLS[1]]),
        ("changed with no commit seen", [FIRST, SECOND, KILLS[0], kill(AFTER, holding("FAIL", commits=1))]),
    ],
)
def test_a_sweep_with_a_hole_is_blocked(reason, runs):
    judgement = judge(runs)
    assert judgement.verdict == "BLOCKED"
    assert reason in judgement.reason


def side(phase, party, method=None):
    exchange = method and Exchange("backend", "caller", party, "operation", HttpRequest(method, "/", "", {}, b""))
    return Boundary(phase, party, "backend", exchange)


def test_only_calls_between_owners_that_repeat_a_neighbour_are_left_out():
    crossed = {
        "write arrives": side("before", "domain", "POST"),
        "read arrives": side("before", "security", "GET"),
        "read is answered": side("after", "security", "GET"),
        "before commit": side("before", "domain"),
        "after commit": side("after", "domain"),
        "before world": side("before", "tools", "GET"),
        "after world": side("after", "tools", "GET"),
        "write is answered": side("after", "domain", "POST"),
    }
    kept = ["before commit", "after commit", "before world", "after world", "write is answered"]
    assert distinct(crossed, {"domain", "security"}) == kept


def commit(number, owner="domain"):
    return {f"{phase} {number}": side(phase, owner) for phase in ("before", "after")}


def call(party, method):
    return {f"{phase} {party}": side(phase, party, method) for phase in ("before", "after")}


def sharing(crossed, heard=None):
    owners, heard = {"domain", "security", "theirs"}, heard or [0] * len(crossed)
    return shared_runs(crossed, heard, distinct(crossed, owners), owners, lambda each: each.owner != "theirs")


@pytest.mark.parametrize(
    ("crossed", "shared"),
    [
        (commit(1) | commit(2), {"after 1": "before 2"}),
        (commit(1) | call("security", "GET") | commit(2), {"after 1": "before 2"}),
        (commit(1) | call("tools", "GET") | commit(2), {"after 1": "before tools", "after tools": "before 2"}),
        (commit(1) | call("theirs", "GET") | commit(2), {}),
        (commit(1) | commit(2, "theirs") | commit(3), {}),
        ({"open": side("before", "security")} | commit(1) | commit(2) | {"closed": side("after", "security")}, {}),
        (
            call("tools", "POST") | call("security", "POST") | call("models", "POST"),
            dict.fromkeys(["after tools", "before security", "after security"], "before models"),
        ),
    ],
)
def test_boundaries_share_a_run_only_if_nothing_can_have_changed_between_them(crossed, shared):
    assert sharing(crossed) == shared


def test_an_answer_to_the_check_keeps_two_boundaries_apart():
    assert sharing(commit(1) | commit(2), heard=[0, 0, 1, 1]) == {}


def test_only_the_reference_itself_is_in_plain_sight(tmp_path):
    reference = Backend.reference(Grade.FREEZE)
    others = [Backend.reference(Grade.FREEZE, mutant="any"), Backend(reference.file, tmp_path, tmp_path / "b.toml")]
    assert [each.spec(None).in_plain_sight for each in (reference, *others)] == [True, False, False]


def test_a_shared_run_is_not_counted_as_a_kill_and_must_have_been_made():
    first = FIRST.model_copy(update={"chosen": [], "shared": {BEFORE: AFTER}})
    judgement = judge([first, SECOND, KILLS[1]])
    assert (judgement.verdict, judgement.notes[0]) == ("PASS", "Crash points: 2 found, 1 killed.")
    assert judgement.notes[1].startswith("1 more were not tried: they leave the same state as a later one.")
    assert judge([first, SECOND, KILLS[0]]).reason == "it did not run"
