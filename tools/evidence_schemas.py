"""Writes docs/schemas/: the evidence files as this release writes them."""

from pathlib import Path

from freezeproof._contracts.exporting import as_text
from freezeproof._evidence.mutants import MutantReport
from freezeproof._evidence.report import Report
from freezeproof._evidence.runs import RunHistory
from freezeproof_contracts.schemas import schema_of

FOLDER = Path(__file__).parent.parent / "docs/schemas"


def pages() -> dict[str, str]:
    return {f"{shape.__name__}.json": as_text(schema_of(shape)) for shape in (Report, RunHistory, MutantReport)}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, text in pages().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
