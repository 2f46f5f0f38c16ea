"""What a report is set beside. None of it changes a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from freezeproof._evidence.changes import changes
from freezeproof._evidence.report import Paths, Report, Waiver
from freezeproof._evidence.waivers import today


@dataclass(frozen=True)
class Context:
    file: Path | None = None
    waivers: Sequence[Waiver] = ()
    earlier: Report | None = None

    def around(self, report: Report, folder: Path) -> Report:
        rows = {row.id for row in report.requirements}
        return report.model_copy(
            update={
                "waivers": [w for w in self.waivers if w.expires >= today() and w.covers.partition("/")[0] in rows],
                "changes": changes(self.earlier, report) if self.earlier else None,
                "paths": Paths(evidence=_text(folder), file=_text(self.file) if self.file else report.paths.file),
            }
        )


def _text(path: Path) -> str:
    """A file's name need not be UTF-8, and JSON must."""
    return str(path).encode(errors="replace").decode()
