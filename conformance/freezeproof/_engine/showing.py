"""Runs a row's written checks once against the reference, to show what they do to a backend."""

from collections.abc import Iterator
from importlib.metadata import entry_points

from freezeproof._checks.check import Check
from freezeproof._checks.pack import Pack
from freezeproof._engine.backend_file import Backend
from freezeproof._engine.catalogue import Choice
from freezeproof._engine.execution import execute, probe
from freezeproof._engine.jobs import open_workspace
from freezeproof._engine.plan import Wish, make_plan
from freezeproof._engine.schedule import further_orders
from freezeproof._evidence.runs import Grade, RunHistory


def is_shown_by_running(check: Check) -> bool:
    return not (check.searches or check.own_cluster)


def examples(pack: Pack, row: str) -> Iterator[tuple[Check, RunHistory]]:
    """Of each check its first case, and of its crash points the middle one. None if the pack has no reference."""
    if not entry_points(group="freezeproof.owners", name=pack.name):
        return
    choice = Choice(() if pack.by_default else (pack.name,), only=(row,))
    wish = Wish(Backend.reference(Grade.QUICK).asked_for(pack.version), choice, Grade.QUICK, 1)
    with open_workspace(Grade.QUICK, postgres=False) as workspace:
        plan = make_plan(wish, probe(workspace, wish.spec, wish.pack_names))
        for check in filter(is_shown_by_running, plan.checks):
            for order in plan.orders([check])[:1]:
                history = execute(workspace, order)
                kills = [each for each in further_orders(order, history.run, check) if each.task.point]
                yield check, execute(workspace, kills[len(kills) // 2]) if kills else history
