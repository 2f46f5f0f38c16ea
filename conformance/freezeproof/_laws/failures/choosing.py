"""Every harm that a write can meet, and which of them no sample may pass by."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from itertools import product

from freezeproof._evidence.runs import Grade
from freezeproof._laws.failures.harms import Counted, FirstTries, Harm, KillAfter, Mishap, Once, Outage, Step
from freezeproof._search.situations import Write
from freezeproof_contracts.config import Limits

MANY_ATTEMPTS = 100
_LONG_OUTAGE = {Grade.QUICK: 40, Grade.FREEZE: 70}  # A doubling wait passes 32 bits in the one, and 64 in the other.
_MOST_FIRST_TRIES = 90
_RECOVERY_FAILURES = 6
_RECOVERY_STEPS = 4


class Rank(IntEnum):
    """When it is sure to be tried. The seed samples the rest."""

    NEVER = 0
    AT_FREEZE_GRADE = 1
    FOR_CHIEF_WORK = 2
    ALWAYS = 3


@dataclass(frozen=True, eq=False)
class Choice:
    make: Callable[[], Harm]
    rank: Rank = Rank.NEVER
    lasts: bool = False
    """It takes many retries, and so needs a clock and `MANY_ATTEMPTS`."""

    def __str__(self) -> str:
        return str(self.make())


def choices(write: Write, steps: Sequence[Step], limits: Limits, grade: Grade) -> list[Choice]:
    calls = [each for each in steps if each.target]
    if not calls:
        return []
    near = [each for each in calls if each.own or each.acts]
    gravest = _gravest(near) or calls[-1]
    return [*_failures(calls), *_second_faults(steps, gravest), *_outages(write, near, gravest, limits, grade)]


def _gravest(calls: Sequence[Step]) -> Step | None:
    """The module's last act, or else the first that another owner does for it, or else its last write."""
    own = [each for each in reversed(calls) if each.own and each.writes]
    return next((each for each in (*own, *calls) if each.acts), own[0] if own else None)


def _failures(calls: Sequence[Step]) -> Iterator[Choice]:
    """A read, or a call that another module makes for itself, is sure of only one mishap. Those take turns."""
    mishaps = (Mishap.UNAVAILABLE, Mishap.CUT, Mishap.LOST)
    for number, each in enumerate(calls):
        for mishap in mishaps:
            is_sure = each.acts or (each.own and each.writes) or mishap is mishaps[number % len(mishaps)]
            always = mishap is Mishap.LOST and each.acts and each.occurrence == 1
            rank = Rank.ALWAYS if always else Rank.AT_FREEZE_GRADE if is_sure else Rank.NEVER
            yield Choice(partial(Once, each, mishap), rank)
    if any(each.own and not each.acts for each in calls):
        yield Choice(partial(FirstTries, _MOST_FIRST_TRIES), Rank.ALWAYS, lasts=True)


def _second_faults(steps: Sequence[Step], gravest: Step) -> Iterator[Choice]:
    for each in (each for each in steps if each == gravest or (each.writes and (each.own or each.acts))):
        rank = Rank.FOR_CHIEF_WORK if each == gravest else Rank.NEVER
        yield Choice(partial(_then_failures, each, Mishap.KILL), rank, lasts=True)
        if each.target:
            yield Choice(partial(_then_failures, each, Mishap.LOST), lasts=True)
            yield Choice(partial(_then_a_kill, each, Mishap.KILL, 1, "call"))
            yield Choice(partial(_then_a_kill, each, Mishap.LOST, 1, "call"), rank)
            # The first call may only ask whether the caller is to be shown the answer.
            yield Choice(partial(_then_a_kill, each, Mishap.LOST, 1, "writing call"), rank)
        if each.target and each.occurrence == 1:
            for mishap, number in product((Mishap.KILL, Mishap.LOST), range(1, _RECOVERY_STEPS + 1)):
                yield Choice(partial(_then_a_kill, each, mishap, number))


def _outages(write: Write, near: Sequence[Step], gravest: Step, limits: Limits, grade: Grade) -> Iterator[Choice]:
    """A long one spares the ways to ask after an act. Each attempt would add an inquiry to every later round."""
    short, long = limits.max_attempts + 3, _LONG_OUTAGE[grade]
    if write.outage:
        yield Choice(partial(Outage, None, short), Rank.ALWAYS)
        yield Choice(partial(Outage, None, long), Rank.ALWAYS, lasts=True)
    for each in (each for each in near if each.occurrence == 1):
        yield Choice(partial(Outage, each, short))
        if each.own:
            rank = Rank.FOR_CHIEF_WORK if each == gravest and not write.outage else Rank.NEVER
            yield Choice(partial(Outage, each, long, one_operation=each.acts), rank, lasts=True)


def _then_failures(step: Step, mishap: Mishap) -> Harm:
    return Once(step, mishap, FirstTries(_RECOVERY_FAILURES, spares_acts=False))


def _then_a_kill(step: Step, mishap: Mishap, number: int, counted: Counted = "step") -> Harm:
    return Once(step, mishap, KillAfter(number, counted))
