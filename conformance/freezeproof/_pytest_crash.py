"""Runs a marked test once for each crash point of a program."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from freezeproof._crash.crashed import Crashed
from freezeproof._crash.file import Program
from freezeproof._crash.planning import Plan, Wish, make_plan, set_up
from freezeproof._crash.playing import play, playing
from freezeproof._crash.points import CrashPoint
from freezeproof._crash.verdicts import breaches_of, doubt_of, name_of, obstacle_of
from freezeproof._engine.jobs import open_workspace
from freezeproof._errors import UsageError
from freezeproof._evidence.judging import unseen_commits
from freezeproof._evidence.runs import Grade
from freezeproof._text import printable
from freezeproof_faults._workspace import Workspace

_PLANS = pytest.StashKey[dict[Path, tuple[Plan, Workspace]]]()


@dataclass(frozen=True)
class Case:
    plan: Plan
    workspace: Workspace
    point: CrashPoint
    judged: bool


def parametrize(metafunc: pytest.Metafunc, file: str | Path, *, only: str = "*", promises: bool = True) -> None:
    if "crashed" not in metafunc.fixturenames:
        pytest.fail(f"{metafunc.function.__name__} is marked `crash_points`, so it must take `crashed`", pytrace=False)
    try:
        plan, workspace = _plan(metafunc.config, metafunc.definition.path.parent / file)
        plan = replace(plan, wish=replace(plan.wish, only=(only,)))
        plan.require_matches()
    except UsageError as error:
        pytest.fail(printable(str(error)), pytrace=False)
    points = sorted(plan.chosen, key=str) or [CrashPoint()]  # Workers of pytest-xdist must agree on the order.
    names = [name_of(point, plan.unharmed).replace("→", "->") or "unharmed" for point in points]
    metafunc.parametrize(
        "crashed", [Case(plan, workspace, each, promises) for each in points], indirect=True, ids=names
    )


def _plan(config: pytest.Config, path: Path) -> tuple[Plan, Workspace]:
    plans = config.stash.setdefault(_PLANS, {})
    if path not in plans:
        wish = Wish(Program.read(path), Grade(config.option.freezeproof_grade), config.option.freezeproof_seed)
        resources = ExitStack()
        config.add_cleanup(resources.close)
        workspace = resources.enter_context(open_workspace(wish.grade, postgres=wish.program.on_postgres))
        plan = make_plan(wish, set_up(workspace, wish), lambda orders: [play(workspace, each) for each in orders])
        plans[path] = plan, workspace
    return plans[path]


@contextmanager
def crashed_at(case: Case) -> Iterator[Crashed]:
    """BLOCKED is an error, since a skip would look green."""
    plan = case.plan
    if plan.order is None:
        _fail(f"BLOCKED: {plan.obstacle}\n{plan.unharmed.output}", plan)
    assert plan.order
    with playing(case.workspace, replace(plan.order, point=case.point)) as (played, around):
        missed = sorted({*plan.unharmed.unseen_commits, *played.unseen_commits})
        if (
            obstacle := obstacle_of(plan, played)
            or (case.judged and doubt_of(plan, played))
            or (missed and unseen_commits(missed))
        ):
            _fail(f"BLOCKED: {obstacle}\n{played.output}", plan)
        breaches = breaches_of(plan, played).items()
        yield Crashed(played, around, {name: each.seen for name, each in breaches})


def require_promises(case: Case, crashed: Crashed) -> None:
    if case.judged and crashed.broken:
        broken = [f"{crashed.point} broke {name}: {how}" for name, how in crashed.broken.items()]
        _fail("\n".join([*broken, crashed.output]), case.plan)


def _fail(message: str, plan: Plan) -> None:
    pytest.fail(printable(name_of(message.strip(), plan.unharmed)), pytrace=False)
