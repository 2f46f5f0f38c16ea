"""The sweep of failed calls: what it tries at each grade, on which connections, and what it reports."""

import re
from dataclasses import replace

import pytest

from commands import backend_file
from freezeproof._engine.backend_file import Backend
from freezeproof._engine.catalogue import Choice
from freezeproof._engine.execution import execute, probe
from freezeproof._engine.jobs import open_workspace
from freezeproof._engine.plan import Wish, make_plan
from freezeproof._evidence.runs import Grade

pytestmark = pytest.mark.long

NO_KEEP_ALIVE = """
from freezeproof_reference.app import create_app
from freezeproof_reference.kit import ports
usual = ports.Wire.request
ports.Wire.request = lambda self, *arguments: usual(ports.Wire(), *arguments)
"""
LOST_SAVE = "a lost reply at backend's call to audit-workspace.save #1"


def sweeps(backend, grade):
    wish = Wish(backend, Choice(modules=("audit",)), Grade.QUICK, 1)
    with open_workspace(Grade.QUICK, postgres=False) as workspace:
        plan = make_plan(wish, probe(workspace, wish.spec, wish.pack_names))
        (asked,) = plan.orders([check for check in plan.checks if check.name.endswith(":failures_of_audit")])
        run = execute(workspace, replace(asked, grade=grade)).run
    assert run.verdict == "PASS", run.reason
    return {each.work: each for each in run.failures}


def test_freeze_grade_fails_every_call_and_both_grades_list_what_they_leave():
    quick, freeze = (sweeps(Backend.reference(Grade.QUICK), grade) for grade in (Grade.QUICK, Grade.FREEZE))

    few, more = quick["audit.deliver"], freeze["audit.deliver"]
    assert len({len([*each.tried, *each.not_reached, *each.not_tried]) for each in (few, more)}) == 1
    assert len(more.not_tried) < len(few.not_tried)
    for each in freeze.values():
        calls = [{*re.findall(r"\S+ call to \S+ #\d+", " ".join(harms))} for harms in (each.not_tried, each.tried)]
        assert calls[1] and calls[0] <= calls[1]
    assert few.tried[LOST_SAVE] == "delivered, and disclosed as unsaved"
    assert LOST_SAVE not in few.on_new_connections


def test_a_cut_of_a_backend_that_keeps_no_connection_is_still_made_and_is_said_to_be_on_a_new_one(tmp_path):
    (tmp_path / "fickle.py").write_text(NO_KEEP_ALIVE)

    found = sweeps(Backend.read(backend_file(tmp_path, app="fickle:create_app")), Grade.QUICK)["audit.deliver"]

    assert LOST_SAVE in found.tried and LOST_SAVE in found.on_new_connections
