"""The results, as a page."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks.mutation.judging import BY_ERROR, GAVE_UP
from benchmarks.mutation.rivals import SECONDS_EACH
from benchmarks.mutation.sampling import Mechanical

SUITE = "Freezeproof"
TIMED_SUITE = f"Freezeproof, in {SECONDS_EACH} CPU-seconds"
SCHEMATHESIS = f"Schemathesis alone, in {SECONDS_EACH} CPU-seconds"
RANDOM_KILLS = f"The journey with kills at random times, in {SECONDS_EACH} CPU-seconds"
MACHINES = "The state machines unaided"
_EQUIVALENT = Path(__file__).with_name("equivalent.toml")


def page(
    mutants: Sequence[Mechanical], found: Mapping[str, Mapping[str, str | None]], places: int, seed: int, compared: int
) -> str:
    """`found` gives, for each mutant and method, how it was caught. A label never excuses a mutant that was."""
    labels = tomllib.loads(_EQUIVALENT.read_text(encoding="utf-8"))
    missed = [each for each in mutants if not found[each.id][SUITE]]
    equivalent = [each for each in missed if each.id in labels]
    changing = [each for each in mutants if each not in equivalent]
    crashing = [each for each in changing if (found[each.id][SUITE] or "").startswith(BY_ERROR)]
    quiet = [each for each in changing if each not in crashing]

    def score(method: str, among: Sequence[Mechanical]) -> str:
        caught = sum(bool(found[each.id][method]) for each in among)
        return f"{caught} of {len(among)} ({caught / len(among):.1%})"

    lines = [
        f"Seed {seed} drew {len(mutants)} mutants from {places} places. "
        f"{len(equivalent)} are taken to change no behaviour, and {len(crashing)} were caught only by an error or a "
        f"broken reply. Of the rest, the suite catches **{score(SUITE, quiet)}**; "
        f"with those {len(crashing)}, {score(SUITE, changing)}."
    ]
    if shared := [each for each in mutants[:compared] if each in changing]:
        lines += ["", f"| method | caught, among the first {len(mutants[:compared])} drawn |", "| --- | --- |"]
        lines += [
            f"| {method} | {score(method, shared)} |"
            for method in (SUITE, TIMED_SUITE, SCHEMATHESIS, RANDOM_KILLS, MACHINES)
        ]
    lines += ["", "## Survivors", "", "| id | where | was | became | the suite |", "| --- | --- | --- | --- | --- |"]
    lines += [_row(each, _fate(found[each.id])) for each in missed if each in changing]
    lines += ["", "## Taken to change no behaviour", "", "| id | where | was | became | why (model-labelled) |"]
    lines += ["| --- | --- | --- | --- | --- |", *(_row(each, labels[each.id]) for each in equivalent)]
    return "\n".join(lines)


def _fate(found: Mapping[str, str | None]) -> str:
    return "is BLOCKED" if found.get("blocked") else "gave up" if found.get(GAVE_UP + SUITE) else "passes"


def _row(mutant: Mechanical, remark: str) -> str:
    cells = (mutant.id, f"{mutant.file}, `{mutant.function}`", f"`{mutant.before}`", f"`{mutant.after}`", remark)
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
