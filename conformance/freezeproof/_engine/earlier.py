"""What a run takes from the one before it: the rows that failed, or the results of one that was cut short."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from freezeproof._errors import BadEvidence, UsageError
from freezeproof._evidence.changes import binding_changes
from freezeproof._evidence.files import REPORT, UNFINISHED, read_json, read_report
from freezeproof._evidence.report import Report, Selection
from freezeproof._evidence.runs import RunHistory, Task, Verdict

SOURCES_CHANGED = "the backend's sources changed during the run"


@dataclass(frozen=True)
class Earlier:
    folder: Path
    report: Report

    @classmethod
    def last_in(cls, out: Path, option: str) -> "Earlier":
        """A run that did not finish is beside the evidence that it would have replaced."""
        folder = next((each for each in (out / UNFINISHED, out) if (each / REPORT).is_file()), None)
        if folder is None:
            raise UsageError(f"{option}: {out} holds no earlier run; name its folder with --out")
        try:
            report = read_report(folder)
        except BadEvidence as error:
            raise UsageError(f"{option}: {error}") from None
        if report.program:
            raise UsageError(f"{option}: {folder} is from `crash`, not from `run`")
        return cls(folder, report)

    def failed_rows(self) -> tuple[str, ...]:
        """Those that failed or were blocked. A known one is meant to, and one that never began did neither."""
        tried = (row for row in self.report.requirements if any(check.runs for check in row.checks))
        if rows := tuple(row.id for row in tried if row.verdict is not Verdict.PASS and not row.known):
            return rows
        raise UsageError(f"--failed: no requirement failed or was blocked in {self.folder}")

    def require_resumable(self, now: Report) -> None:
        then = self.report
        if then.complete and not then.halted:
            raise UsageError(f"--resume: the run in {self.folder} finished, so there is nothing to go on with")
        reasons = [
            *binding_changes(then, now),
            *([_other_selection(then.selection)] if then.selection != now.selection else []),
            *([SOURCES_CHANGED] if (then.halted or "").startswith(SOURCES_CHANGED) else []),
            *(
                []
                if now.backend.sources_digest
                else ["the backend file names no `sources`, so a change would not show"]
            ),
        ]
        if reasons:
            raise UsageError(f"--resume: the results in {self.folder} cannot be used: {'; '.join(reasons)}")

    def history_of(self, task: Task) -> RunHistory | None:
        """Each file is written whole as its run ends, so one is there even if the harness was killed."""
        if not (self.folder / task.history_file).is_file():
            return None
        history = read_json(self.folder, task.history_file, RunHistory)
        return history if history.run.task == task else None


def _other_selection(then: Selection) -> str:
    given = {"--module": then.modules, "--only": then.only, "--check": then.checks, "--shard": then.shards}
    options = shlex.join(word for option, values in given.items() for value in values for word in (option, value))
    return f"other requirements are selected (that run had {options or 'no filter'}, in {', '.join(then.packs)})"
