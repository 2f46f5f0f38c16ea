"""From unharmed runs to the steps that are work, as against heartbeats and periodic jobs."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from freezeproof._crash.endings import Breach, Effects, compare_calls, compare_rows, unsteady_places
from freezeproof._crash.playing import Played
from freezeproof._crash.points import Crossing, Kind

_ADVICE = "Give `watch`, a query whose answer changes at each step of the real work and at no other time"


@dataclass(frozen=True)
class Usual:
    """What the program does when nothing goes wrong."""

    work: Sequence[Crossing]
    background: frozenset[Kind] = frozenset()
    left_out: Sequence[str] = ()
    effects: Effects = field(default_factory=Effects)
    unsteady_places: Collection[str] = ()
    restless_tables: Collection[str] = ()
    seconds: float = 0
    doubt: str | None = None
    """Why work cannot be told from the rest."""
    longer_look_may_help: bool = False

    def compare_calls(self, seen: Effects) -> Breach | None:
        periodic = {kind.label for kind in self.background if kind.noun == "call"}
        usual, now = (
            replace(each, calls={label: calls for label, calls in each.calls.items() if label not in periodic})
            for each in (self.effects, seen)
        )
        return compare_calls(usual, now, self.unsteady_places)

    def compare_rows(self, seen: Effects) -> Breach | None:
        return compare_rows(self.effects, seen, self.restless_tables)


def learn(recordings: Sequence[Played], idle_seconds: float) -> Usual:
    first, others = recordings[0], recordings[1:]
    background = frozenset(kind for each in recordings for kind in _periodic(each, idle_seconds))
    work = [[each for each in run.crossings if each.step.kind not in background] for run in recordings]
    unwatched = sorted({label for each in recordings for label in each.unwatched})
    idle = {each.transaction for each in first.crossings if each.step.kind in background}
    restless = {table for id, rows in first.changed_rows.items() if id in idle for table, _ in rows}
    restless |= {label.removeprefix("commit to ") for label in unwatched}
    restless |= {name for each in others for (_, name), _ in first.effects.rows.items() ^ each.effects.rows.items()}
    usual = Usual(
        work=work[0],
        background=background,
        left_out=[
            *sorted({f"{kind}: it goes on when there is no work" for kind in background}),
            *(f"{label}: it leaves the answer of `watch` as it was" for label in unwatched),
        ],
        effects=first.effects,
        unsteady_places={place for each in others for place in unsteady_places(first.effects, each.effects)},
        restless_tables=restless,
        seconds=max([*(each.done_at for each in recordings), *(each.seconds for steps in work for each in steps)]),
    )
    steps = [{(each.step, each.phase) for each in crossings} for crossings in work]
    if unsteady := sorted({str(step.kind) for each in steps for step, _ in each ^ steps[0]}):
        by_watch = any(each.step.kind.watched for each in first.crossings)
        advice = "The answer of `watch` must hold no times or random ids" if by_watch else _ADVICE
        if all(each.startswith("call ") for each in unsteady):
            advice = "The program must make the same calls each time"
        doubt = f"unharmed runs disagree on their steps, such as `{unsteady[0]}`. {advice}"
        return replace(usual, doubt=doubt, longer_look_may_help=True)
    if breach := next(filter(None, (usual.compare_calls(each.effects) for each in others)), None):
        return replace(usual, doubt=f"unharmed runs end differently: {breach.expected}, and then {breach.seen}")
    if kind := next((kind for each in recordings for kind in _work_in_disguise(each, background)), None):
        doubt = f"a `{kind}` did real work, and looks just like those that go on when there is none. {_ADVICE}"
        return replace(usual, doubt=doubt)
    return usual


def _periodic(recording: Played, idle_seconds: float) -> set[Kind]:
    """What came more than once after the work was done, and had not stopped by the middle of that time."""
    idle = [each for each in recording.crossings if each.phase == "before" and each.seconds > recording.done_at]
    counts = Counter(each.step.kind for each in idle)
    late = {each.step.kind for each in idle if each.seconds > recording.done_at + idle_seconds / 2}
    return {kind for kind in late if counts[kind] > 1 and not kind.watched}


def _work_in_disguise(recording: Played, background: Collection[Kind]) -> Iterator[Kind]:
    """The kinds that were left out, yet changed a row of the work: one from the set-up, or one that work changed."""
    commits = {each.transaction: each for each in recording.crossings if each.phase == "before" and each.transaction}
    of_work, of_idleness, seen = set[tuple[str, str]](), set[tuple[str, str]](), set[tuple[str, str]]()
    for transaction, rows in recording.changed_rows.items():
        commit = commits.get(transaction)
        if commit and commit.step.kind in background:
            of_work.update(row for row, inserted in rows.items() if not inserted and row not in seen)
            of_idleness.update(rows if commit.seconds > recording.done_at else ())
        else:
            of_work.update(rows)
        seen.update(rows)
    for transaction, commit in commits.items():
        if (
            commit.step.kind in background
            and of_work.intersection(recording.changed_rows.get(transaction, ())) - of_idleness
        ):
            yield commit.step.kind
