"""Runs `freezeproof run` as a user does, and watches the harness's memory."""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed import cpu, memory
from benchmarks.speed.options import CORES, Spoilt
from freezeproof._evidence.files import read_report
from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import Verdict

_SAMPLE_SECONDS = 0.5


@dataclass(frozen=True)
class Outcome:
    seconds: float
    cpu_seconds: float
    megabytes: float
    report: Report

    @property
    def unpassed(self) -> list[str]:
        return [row.id for row in self.report.requirements if row.verdict is not Verdict.PASS]


def run(out: Path, only: Sequence[str], *arguments: str, python: str | Path = sys.executable) -> Outcome:
    """What it prints is kept beside the evidence folder."""
    command = [str(python), "-m", "freezeproof", "run", f"--jobs={CORES}", f"--out={out}", *arguments]
    command += [f"--only={each}" for each in only]
    out.parent.mkdir(parents=True, exist_ok=True)
    log, most, start = out.with_name(f"{out.name}.log"), 0.0, time.perf_counter()
    with (
        cpu.counting() as spent,
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as process,
    ):
        own = time.thread_time()
        try:
            while process.poll() is None:
                most = max(most, _harness_megabytes(process.pid))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_SAMPLE_SECONDS)
        finally:
            process.terminate()
        cpu_seconds = spent() - (time.thread_time() - own)
    seconds = time.perf_counter() - start
    report = read_report(out) if process.returncode in (0, 1, 3) else None
    if not report or not report.complete or report.halted or report.started_at.timestamp() < time.time() - seconds - 1:
        raise Spoilt(f"the run did not finish. {log} ends:\n{log.read_text()[-1000:]}")
    return Outcome(seconds, cpu_seconds, most, report)


def _harness_megabytes(pid: int) -> float:
    """Of the command and its jobs, which are the children that share its command line."""
    jobs = []
    with suppress(FileNotFoundError, ProcessLookupError):
        own = Path(f"/proc/{pid}/cmdline").read_bytes()
        children = map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
        jobs = [child for child in children if Path(f"/proc/{child}/cmdline").read_bytes() == own]
    return max(sum(map(memory.proportional, [pid, *jobs])), *map(memory.peak, [pid, *jobs]))
