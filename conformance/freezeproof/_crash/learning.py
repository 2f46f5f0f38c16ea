"""From unharmed runs to the steps that are work, as against heartbeats and periodic jobs."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from freezeproof._crash import comparing
from freezeproof._crash.comparing import Effects
from freezeproof._crash.endings import Breach
from freezeproof._crash.file import Service
from freezeproof._crash.playing import Played
from freezeproof._crash.points import Crossing, Kind, Step
from freezeproof._crash.requests import shape_of

_ADVICE = "Give `watch`, a query whose answer changes at each step of the real work and at no other time"


@dataclass(frozen=True)
class Usual:
    """What the program does when nothing goes wrong."""

    work: Sequence[Crossing]
    background: frozenset[Kind] = frozenset()
    left_out: Sequence[str] = ()
    effects: Effects = field(default_factory=Effects)
    services: Mapping[str, Service] = field(default_factory=dict)
    unsteady: frozenset[tuple[str, str]] = frozenset()
    restless_tables: Collection[str] = ()
    seconds: float = 0
    works_when_done: bool = False
    """Whether some of its steps come after `done` is true."""
    doubt: str | None = None
    """Why work cannot be told from the rest."""
    longer_look_may_help: bool = False

    def compare_calls(self, seen: Effects) -> Breach | None:
        usual, now = (_of_work(each, self.background) for each in (self.effects, seen))
        return comparing.compare_calls(usual, now, self.unsteady | self._ignored(usual) | self._ignored(now))

    def _ignored(self, effects: Effects) -> set[tuple[str, str]]:
        places = {(label, place) for label, calls in effects.calls.items() for each in calls for place, _ in each}
        return {
            (label, place)
            for name, service in self.services.items()
            for label, place in places
            if label.startswith(f"{name} ") and any(fnmatchcase(place, glob) for glob in service.ignore)
        }

    def compare_sizes(self, seen: Effects) -> Breach | None:
        return comparing.compare_sizes(self.effects, seen, self.restless_tables)

    def compare_values(self, seen: Effects) -> str | None:
        return comparing.compare_values(self.effects, seen, self.restless_tables, self.unsteady)


def learn(recordings: Sequence[Played], idle_seconds: float, services: Mapping[str, Service]) -> Usual:
    first, others = recordings[0], recordings[1:]
    background = frozenset(kind for each in recordings for kind in _periodic(each, idle_seconds))
    work = [list(_work_in(each, background)) for each in recordings]
    unwatched = sorted({label for each in recordings for label in each.unwatched})
    idle = {each.transaction for each in first.crossings if each.step.kind in background}
    restless = {row.table for id, rows in first.changed_rows.items() if id in idle for row in rows}
    restless |= {label.removeprefix("commit to ") for label in unwatched}
    for each in others:
        restless |= {
            t.name for name, t in each.effects.tables.items() if t.rows != first.effects.tables.get(name, t).rows
        }
    effects = [_of_work(each.effects, background) for each in recordings]
    usual = Usual(
        work=work[0],
        background=background,
        left_out=[
            *sorted({f"{kind}: it goes on when there is no work" for kind in background}),
            *(f"{label}: it leaves the answer of `watch` as it was" for label in unwatched),
        ],
        effects=first.effects,
        services=services,
        unsteady=frozenset(place for each in effects[1:] for place in comparing.unsteady_places(effects[0], each)),
        restless_tables=restless,
        seconds=max([*(each.done_at for each in recordings), *(each.seconds for steps in work for each in steps)]),
        works_when_done=any(
            each.phase == "before" and each.seconds > run.done_at
            for run, steps in zip(recordings, work, strict=True)
            for each in steps
        ),
    )
    steps = [{(each.step, each.phase) for each in crossings} for crossings in work]
    if unsteady := sorted(
        (step.kind for each in steps for step, _ in each ^ steps[0]), key=lambda k: (k.noun, k.label)
    ):
        advice = "The answer of `watch` must hold no times or random ids" if unsteady[-1].watched else _ADVICE
        if unsteady[-1].noun == "call":
            advice = "The program must make the same calls each time, with any heartbeat at a steady pace"
        doubt = f"normal runs disagree on their steps, such as `{unsteady[-1]}`. {advice}"
        return replace(usual, doubt=doubt, longer_look_may_help=True)
    if breach := next(filter(None, (usual.compare_calls(each.effects) for each in others)), None):
        doubt = f"normal runs end differently: {breach.expected}, and then {breach.seen}"
        return replace(usual, doubt=f"{doubt}. The program, and any mock of yours, must not remember an earlier run")
    if kind := next((kind for each in recordings for kind in _work_in_disguise(each, background)), None):
        doubt = f"a `{kind}` did real work, and looks just like those that go on when there is none. {_ADVICE}"
        return replace(usual, doubt=doubt)
    return usual


def _of_work(effects: Effects, background: Collection[Kind]) -> Effects:
    periodic = {(kind.label, kind.signature) for kind in background}
    calls = {
        label: [each for each in calls if (label, shape_of(each)) not in periodic]
        for label, calls in effects.calls.items()
    }
    return replace(effects, calls={label: each for label, each in calls.items() if each})


def _work_in(recording: Played, background: Collection[Kind]) -> Iterator[Crossing]:
    """Numbered as in a run that knows the background."""
    counts, steps = Counter[Kind](), dict[Step, Step]()
    for each in (each for each in recording.crossings if each.step.kind not in background):
        if each.step not in steps:
            counts[kind := each.step.kind.as_work()] += 1
            steps[each.step] = Step(kind, counts[kind])
        yield replace(each, step=steps[each.step])


def _periodic(recording: Played, idle_seconds: float) -> set[Kind]:
    """What came more than once after the work was done, and had not stopped by the middle of that time."""
    idle = [each for each in recording.crossings if each.phase == "before" and each.seconds > recording.done_at]
    counts = Counter(each.step.kind for each in idle)
    late = {each.step.kind for each in idle if each.seconds > recording.done_at + idle_seconds / 2}
    return {kind for kind in late if counts[kind] > 1 and not kind.watched}


def _work_in_disguise(recording: Played, background: Collection[Kind]) -> Iterator[Kind]:
    """The kinds that were left out, yet did what idleness never does.

    That is to write other words, or to change a row of the work: one from the set-up, or one that work changed.
    """
    commits = {each.transaction: each for each in recording.crossings if each.step.kind in background}
    changes = [(commits.get(id), row) for id, rows in recording.changed_rows.items() for row in rows]
    idle = [row for commit, row in changes if commit and commit.seconds > recording.done_at]
    idle_rows, idle_words = {(row.table, row.key) for row in idle}, {word for row in idle for word in row.words}
    made = {(row.table, row.key) for commit, row in changes if commit and row.inserted}
    of_work = {(row.table, row.key) for commit, row in changes if not commit or (row.table, row.key) not in made}
    of_work -= idle_rows
    for commit, row in changes:
        if commit and ((row.table, row.key) in of_work or row.words - idle_words):
            yield commit.step.kind
