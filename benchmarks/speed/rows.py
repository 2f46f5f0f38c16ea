"""The time and the memory that the same rows take, at each grade."""

import subprocess
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase

from benchmarks.speed import commands
from benchmarks.speed.figures import Figure
from benchmarks.speed.options import SEED, Options, Spoilt
from benchmarks.speed.sides import Pair, Side, by_turns
from freezeproof._evidence.runs import Grade

_ONE_IN = {Grade.QUICK: 7, Grade.FREEZE: 14}
_LIST_ROWS = "from freezeproof_scenarios import PACK; print(*sorted(row.id for row in PACK.requirements))"


def quick(options: Options, sides: Pair[Side]) -> Iterator[Figure]:
    return _measure(options, sides, Grade.QUICK)


def freeze(options: Options, sides: Pair[Side]) -> Iterator[Figure]:
    return _measure(options, sides, Grade.FREEZE)


def _measure(options: Options, sides: Pair[Side], grade: Grade) -> Iterator[Figure]:
    """Each side runs half of the rows in each of its turns."""
    every = subprocess.check_output([sides.release.python, "-c", _LIST_ROWS], text=True).split()
    rows = [id for id in every if any(fnmatchcase(id, each) for each in options.only or ["*"])]
    rows = rows if options.whole or options.only else rows[:: _ONE_IN[grade]]
    if len(rows) < 2:
        raise Spoilt("it needs at least two rows")

    def run(side: Side, turn: int) -> commands.Outcome:
        folder, arguments = options.work / f"{grade}-{side.name}-{turn + 1}", [f"--grade={grade}", f"--seed={SEED}"]
        arguments += [] if side is sides.release else ["--contract=1.0"]  # The release knows no other.
        outcome = commands.run(folder, rows[turn::2], *arguments, python=side.python)
        if outcome.unpassed:
            raise Spoilt(f"in {folder}, these rows did not pass: {', '.join(outcome.unpassed)}")
        took = f"{outcome.seconds:.0f} s, {outcome.cpu_seconds:.0f} CPU s, {outcome.megabytes:.0f} MB"
        print(f"{folder}: {len(outcome.report.runs)} runs of checks, {took}", file=sys.stderr)
        return outcome

    turns = by_turns(sides, run)
    both, name = (turns.release, turns.today), f"{grade.capitalize()} grade{options.selection}"
    for unit, clock in (("seconds", "seconds"), ("CPU seconds", "cpu_seconds")):
        old, new = (sum(getattr(outcome, clock) for outcome in each) for each in both)
        yield Figure(f"{name}, {len(rows)} of {len(every)} rows: {unit}", old, new, ratio_at_most=0.5)
    old, new = (max(outcome.megabytes for outcome in each) for each in both)
    yield Figure(f"{name}, those rows: the harness's MB", old, new, at_most=500)
