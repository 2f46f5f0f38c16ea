"""Whether the seed, or a busy machine, changes a verdict."""

import re
import sys
from collections.abc import Iterator
from contextlib import closing, suppress

from benchmarks.speed import commands
from benchmarks.speed.figures import Figure
from benchmarks.speed.options import CORES, Options, Spoilt
from freezeproof._errors import BadEvidence, UsageError
from freezeproof._evidence.files import read_report
from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import Verdict
from freezeproof_faults.processes.child import Child
from freezeproof_faults.processes.warden import Warden


def parse(text: str) -> tuple[int, ...]:
    spans = [re.fullmatch(r"([0-9]{1,6})(?:-([0-9]{1,6}))?", part.strip()) for part in text.split(",")]
    ranges = [range(int(span[1]), int(span[2] or span[1]) + 1) if span else range(0) for span in spans]
    if not all(ranges):
        raise UsageError(f"--seeds {text}: give numbers and rising ranges, such as 1-5,9")
    return tuple(dict.fromkeys(seed for each in ranges for seed in each))


def measure(options: Options) -> Iterator[Figure]:
    with closing(Warden()) as warden:
        for _ in range(CORES if options.busy else 0):
            Child.start([sys.executable, "-c", "while True: pass"], warden)
        reports = [_report(options, seed) for seed in options.seeds]
    unpassed: dict[str, list[str]] = {}
    for report in reports:
        for row in report.requirements:
            if row.verdict is not Verdict.PASS:
                unpassed.setdefault(row.id, []).append(f"{row.verdict} on seed {report.seed}")
    rows = {row.id for report in reports for row in report.requirements}
    details = [f"of {len(rows)}", *(f"{id}: {', '.join(verdicts)}" for id, verdicts in unpassed.items())]
    builds = {(report.bindings.suite_digest, report.backend.sources_digest) for report in reports}
    if len(builds) > 1:
        details.append(f"the runs are of {len(builds)} versions of the code")
    name = f"{len(reports)} seeds{', both cores kept busy' if options.busy else ''}{options.selection}"
    yield Figure(f"{name}: rows that do not pass on every one ({'; '.join(details)})", None, len(unpassed), at_most=0)


def _report(options: Options, seed: int) -> Report:
    """A run that finished is kept, whatever its verdicts."""
    folder = options.work / f"seed-{seed}{'-busy' if options.busy else ''}"
    with suppress(BadEvidence, UsageError):
        if (kept := read_report(folder)).complete and not kept.halted:
            if (kept.seed, set(kept.selection.only)) != (seed, set(options.only)):
                raise Spoilt(f"{folder} holds a run of another selection; name another folder with --work")
            return kept
    outcome = commands.run(folder, options.only, f"--seed={seed}")
    print(f"seed {seed}, {outcome.seconds:.0f} s: {', '.join(outcome.unpassed) or 'all pass'}", file=sys.stderr)
    return outcome.report
