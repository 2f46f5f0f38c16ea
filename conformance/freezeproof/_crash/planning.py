"""Sets a program up, records it unharmed, and lists its crash points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from freezeproof._crash.file import FINISHES, SAME_EFFECTS, Program
from freezeproof._crash.learning import Usual, learn
from freezeproof._crash.playing import Order, Played
from freezeproof._crash.points import CrashPoint, Manner, aims_at
from freezeproof._crash.surroundings import surrounded
from freezeproof._errors import UsageError
from freezeproof._evidence.runs import Grade
from freezeproof._text import redact
from freezeproof_faults._stores import Stores
from freezeproof_faults._workspace import Workspace
from freezeproof_faults.errors import Blocked

MOST_STEPS = 500
_SETUP_SECONDS = 600
_IDLE_SECONDS, _IDLE_SECONDS_WITH_WATCH, _LONG_IDLE_SECONDS = 3, 1.5, 25
_NO_BOUNDARY = (
    "the program has no crash point: it made no call to a service and no commit{}, so there is nowhere to aim a kill. "
    "Give it {{postgres}} or {{services.NAME}} under [env]"
)


@dataclass(frozen=True)
class Wish:
    program: Program
    grade: Grade
    seed: int
    only: tuple[str, ...] = ()


@dataclass(frozen=True)
class Plan:
    wish: Wish
    unharmed: Played
    order: Order | None = None
    """For a run at any point. None if the program never got that far."""
    usual: Usual | None = None
    points: Sequence[CrashPoint] = ()
    obstacle: str | None = None
    """Why no point can be tried."""

    @property
    def all_promises(self) -> list[str]:
        return [FINISHES, SAME_EFFECTS, *(each.name for each in self.wish.program.file.promises)]

    @property
    def promises(self) -> list[str]:
        """A glob of `--only` narrows the promises if it matches one, and the points if it matches one of those."""
        return [name for name in self.all_promises if self._is_named(name, self.wish.only)] or self.all_promises

    @property
    def chosen(self) -> list[CrashPoint]:
        named = [each for each in self.points if any(_selects(glob, each) for glob in self.wish.only)]
        return named or list(self.points)

    @property
    def repeatable(self) -> list[str]:
        """The calls whose number `same-effects` does not judge."""
        kinds = [each.step.kind for each in self.usual.work] if self.usual else []
        return sorted({kind.label for kind in kinds if kind.noun == "call" and not kind.is_effect})

    def require_matches(self) -> None:
        for glob in () if self.obstacle else self.wish.only:
            named = any(self._is_named(name, [glob]) for name in self.all_promises)
            if not named and not any(_selects(glob, each) for each in self.points):
                raise UsageError(f"--only {glob} matches no promise and no crash point; --list shows the points")

    def row_id(self, promise: str) -> str:
        return f"{self.wish.program.file.name}.{promise}"

    def following(self, played: Played) -> list[CrashPoint]:
        """At freeze grade, a second kill at each boundary of the recovery from a first."""
        aims = played.point.aims
        if self.wish.grade is not Grade.FREEZE or len(aims) != 1 or aims[0].manner is not Manner.KILL:
            return []
        assert self.usual
        recovery = [each for each in played.crossings if each.step.kind not in self.usual.background]
        return [CrashPoint((*aims, aim)) for aim in aims_at(recovery[: 2 * MOST_STEPS], [Manner.KILL])]

    def _is_named(self, promise: str, globs: Sequence[str]) -> bool:
        return any(fnmatchcase(name, glob) for glob in globs for name in (promise, self.row_id(promise)))


def _selects(glob: str, point: CrashPoint) -> bool:
    return fnmatchcase(str(point), glob) or point.leads_to(glob)


def set_up(workspace: Workspace, wish: Wish) -> Order | str:
    """What every run starts from, or why there is none."""
    program, stores = wish.program, Stores.empty(workspace.warden, workspace.postgres)
    try:
        with surrounded(program, stores, workspace) as around:
            for place, command in enumerate(program.file.setup):
                if failure := around.run(f"setup.{place}", command, _SETUP_SECONDS):
                    raise Blocked(f"the set-up failed: `{' '.join(command)}` {failure}")
            around.require_sound()
    except Blocked as blocked:
        return redact(str(blocked), workspace.secrets)
    return Order(program, stores.folder, stores.database, wish.seed)


def make_plan(wish: Wish, start: Order | str, play_all: Callable[[Sequence[Order]], list[Played]]) -> Plan:
    if isinstance(start, str):
        return Plan(wish, Played(CrashPoint()), obstacle=start)
    file = wish.program.file
    recordings: list[Played] = []
    for idle in (_IDLE_SECONDS_WITH_WATCH if file.watch else _IDLE_SECONDS, _LONG_IDLE_SECONDS):
        recordings = play_all([replace(start, idle_seconds=idle)] * 2)
        if ailing := next((each for each in recordings if each.blocked or each.breaches), None):
            return Plan(wish, ailing, obstacle=ailing.blocked or _what_ails(ailing))
        usual = learn(recordings, idle, file.services)
        if not (usual.longer_look_may_help and (file.done or file.client)):
            break
    obstacle = usual.doubt
    if not usual.work:
        obstacle = _NO_BOUNDARY.format(" that changed the answer of `watch`" if file.watch else "")
        obstacle += f". These were left out: {'; '.join(usual.left_out)}" if usual.left_out else ""
    elif len(usual.work) > 2 * MOST_STEPS:
        obstacle = f"the program takes more than the limit of {MOST_STEPS} steps. Give it less work, or give `watch`"
    if obstacle:
        return Plan(wish, recordings[0], usual=usual, obstacle=obstacle)
    manners = [Manner.KILL, Manner.LOSS]
    if wish.grade is Grade.FREEZE:
        manners += [Manner.ERROR, *([Manner.STALL] if file.done else [])]
    order = replace(
        start,
        usual_seconds=usual.seconds,
        start_seconds=usual.work[0].seconds,
        background=usual.background,
        idle_seconds=idle if usual.works_when_done else 0,
    )
    return Plan(wish, recordings[0], order, usual, [CrashPoint((aim,)) for aim in aims_at(usual.work, manners)])


def _what_ails(unharmed: Played) -> str:
    if breach := unharmed.breaches.get(FINISHES):
        return f"a normal run did not finish: {breach.seen}"
    return f"a normal run broke {', '.join(unharmed.breaches)}"
