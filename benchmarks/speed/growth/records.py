"""Records to validate."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.figures import Figure
from benchmarks.speed.growth.costs import Cost, cost_of, growth
from benchmarks.speed.options import Options, Spoilt
from benchmarks.speed.staging import stage
from freezeproof import validate
from freezeproof._engine.jobs import open_workspace
from freezeproof._evidence.runs import Grade
from freezeproof_contracts.domain.records import Kind
from freezeproof_scenarios.domain import given

_ONE_WRONG_IN = 100


def measure(options: Options) -> Iterator[Figure]:
    return growth("Records to validate", 5000, _cost)


def _cost(size: int) -> Cost:
    """Half of them are in JSON Lines, and half in one JSON list."""
    with open_workspace(Grade.QUICK, postgres=False) as workspace:
        with stage(workspace) as s:
            receipt = s.call(given.admission(s, given.matter(s), given.draft(Kind.CLAIM, "rent")))
        right = receipt.model_dump_json()
        wrong = json.dumps({**json.loads(right), "security_epoch": "none"})
        records = [right if number % _ONE_WRONG_IN else wrong for number in range(size // 2)]
        first, lines, whole = (workspace.warden.scratch / name for name in ("first.json", "lines.jsonl", "whole.json"))
        first.write_text(wrong)
        with lines.open("w") as by_line, whole.open("w") as listed:
            by_line.writelines(f"{each}\n" for each in records)
            listed.writelines(f"{',' if number else '['}\n{each}" for number, each in enumerate(records))
            listed.write("]")
        _validate(1, first)
        return cost_of(lambda: _validate(size // _ONE_WRONG_IN, lines, whole))


def _validate(wrong: int, *files: Path) -> None:
    if (found := sum(1 for file in files for _ in validate("AdmissionReceipt", file))) != wrong:
        raise Spoilt(f"{wrong} records are wrong, and there were {found} findings")
