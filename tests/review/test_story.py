"""A failure, as the terminal tells it."""

import re
import shlex
from dataclasses import dataclass
from enum import StrEnum

import pytest

from freezeproof._checks.differences import differences, show
from freezeproof._evidence.runs import Run, RunHistory, Task, Verdict, Violation
from freezeproof._report.story import story_of
from freezeproof_faults.history import Event


class Validity(StrEnum):
    SUPERSEDED = "superseded"


@dataclass
class Version:
    validity: object
    sources: list


@pytest.mark.slow
@pytest.mark.needs("toxiproxy")
@pytest.mark.xdist_group("review")
def test_it_has_the_promise_the_fault_the_difference_the_exchange_the_log_and_a_command_that_runs(project):
    project.break_backend()

    printed = project.run("my evidence", "--only", "acme-tally.crash", status=1)

    told = [
        r"promise: +A retry counts nothing more\n",
        r"fault: +kill: after commit acme-tally #1\n",
        r"compared: .+\n +expected: +total = 1\n +seen: +total = 2\n",
        r"> .* kill: after commit.*\n.* SIGKILL .*\n(.*\n)*.* started 1\n",
        r"exchange: +check → acme-tally, the last reply that holds the wrong value\n",
        r"request: +POST /v1/acme-tally/count .*\n +reply: +200 \{\"total\": 2",
        r"log: +backend: its output before the restart\n +\| .*",
        r"\| counting key-1 <script>\n",
        r"FAIL counts-once: .*\n +PASS readable: ",
    ]
    assert [each for each in told if not re.search(each, printed)] == [], printed
    command = shlex.split(re.search(r"replay: +(.*)", printed)[1])
    assert "still failing" in project(*command[1:], status=1)


def test_values_are_json_and_differ_field_by_field():
    wanted, seen = Version(Validity.SUPERSEDED, [{"id": "a"}]), Version(None, [{"id": "b"}, True])

    assert show({Validity.SUPERSEDED: wanted}) == '{"superseded": {"validity": "superseded", "sources": [{"id": "a"}]}}'
    assert [tuple(dict(each).values()) for each in differences(wanted, seen)] == [
        ("validity", '"superseded"', "null"),
        ("sources[0].id", '"a"', '"b"'),
        ("sources[1]", "(absent)", "true"),
    ]


def test_a_difference_that_the_eye_would_miss_is_brought_into_sight():
    (far,), (alike,) = differences("x" * 5000 + "a", "x" * 5000 + "b"), differences("é", "e\u0301")

    assert (far.expected[-3:], far.seen[-3:], len(far.seen) < 100) == ('xa"', 'xb"', True)
    assert (alike.expected, alike.seen) == ('"\\u00e9"', '"e\\u0301"')


def exchange(name, method="GET", caller="check"):
    party = name.partition(".")[0]
    return [
        ("call", caller, party, name, {"request": f"{method} /{name}"}),
        ("reply", party, caller, f"200 from {name}", {"body": "{}"}),
    ]


def story(*stages, **details):
    violation = Violation(clause="once", expected="1", seen="2")
    stages[-1].append(("clause", "check", None, "violated: once", details))
    events = [
        Event(at_ms=at, kind=kind, party=party, to=to, summary=summary, data=data)
        for stage in stages
        for at, (kind, party, to, summary, data) in enumerate(stage)
    ]
    run = Run(task=Task(check="a:b"), verdict=Verdict.FAIL, violation=violation)
    return story_of(RunHistory(run=run, events=events))


def test_polling_is_left_out_and_the_call_that_a_ledger_counted_is_marked():
    polling = [*exchange("control.work", "POST"), *exchange("effects.action")] * 100

    told = story(
        [*exchange("effects.dispatch", "POST"), *exchange("tools.call", "POST", "backend"), *polling], ledger="tools"
    )

    calls = [each.words for each in told.steps if each.event.kind == "call"]
    assert calls == ["effects.dispatch", "tools.call", "effects.action"]
    assert told.suspect.call.words == "tools.call"


def test_a_kill_on_an_earlier_stage_is_not_blamed():
    killed = [*exchange("a.b"), ("fault", "backend", None, "kill: somewhere", {})]

    assert story(list(killed)).fault == "kill: somewhere"
    assert story(killed, exchange("a.b")).fault == "None was injected before this"
