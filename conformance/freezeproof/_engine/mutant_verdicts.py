"""Whether a mutant was caught for its fault, and not by accident."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from freezeproof._evidence.mutants import MutantEntry, MutantResult
from freezeproof._evidence.runs import Run, Verdict, Violation
from freezeproof_contracts.values import Shape


class Sighting(Shape):
    """From inside a mutated process: the mutant ran, the exception that it declares was raised, or another was."""

    what: Literal["ran", "raised", "accident"]
    detail: str = ""


@dataclass(frozen=True)
class WatchedRun:
    run: Run
    sightings: Sequence[Sighting]

    def saw(self, what: str) -> bool:
        return any(each.what == what for each in self.sightings)


def judge(mutant: MutantEntry, checks: Mapping[str, Collection[str]], runs: Sequence[WatchedRun]) -> MutantResult:
    """`checks` names, for each row, those that prove it."""
    accidents = (
        f"an exception that it does not declare, in {each.run.task.title}: {sighting.detail}"
        for each in runs
        for sighting in each.sightings
        if sighting.what == "accident"
    )
    if error := mutant.error or next(accidents, None):
        return MutantResult(**{**dict(mutant), "error": error}, caught=False, failed=[], reasons={})
    catches: dict[str, tuple[Run, Violation]] = {}
    reasons, broke = {}, dict[str, None]()
    for row, names in checks.items():
        own = [each for each in runs if each.run.task.check in names]
        found = [(each, violation) for each in own for violation in each.run.violations]
        objections = [_objection(mutant, violation, each) for each, violation in found]
        counted = [pair for pair, objection in zip(found, objections, strict=True) if not objection]
        broke |= dict.fromkeys(id for _, violation in counted for id in violation.of if id.startswith(f"{row}/"))
        named = mutant.violates.get(row, "*")
        pattern = re.compile(".*".join(map(re.escape, named.split("*"))), re.DOTALL)
        catch = next(((each.run, v) for each, v in counted if pattern.fullmatch(v.clause)), None)
        kept = [id for id in mutant.clauses if id.startswith(f"{row}/") and id not in broke]
        if catch and not kept:
            catches[row], reasons[row] = catch, catch[1].clause
        elif catch:
            reasons[row] = f"`{catch[1].clause}` was violated, but not {', '.join(kept)}"
        elif found:
            reasons[row] = objections[0] or f"`{found[0][1].clause}` was violated, but the mutant names `{named}`"
        else:
            reasons[row] = _why_none(own) if names else "no check proves this requirement"
    return MutantResult(
        **dict(mutant),
        caught=set(catches) == set(mutant.must_fail),
        failed=list(catches),
        reasons=reasons,
        failed_in=[run.task for run, _ in catches.values()],
        violations=[violation for _, violation in catches.values()],
        broke=list(broke),
    )


def _objection(mutant: MutantEntry, violation: Violation, watched: WatchedRun) -> str | None:
    """Why this violation does not count."""
    found = f"`{violation.clause}` was violated"
    if not watched.saw("ran"):
        return f"{found}, in a run in which the mutant's code never ran"
    if violation.kind == "refusal" and violation.code != mutant.refuses:
        return f"{found} by a refusal that the mutant does not declare with `refuses`: {violation.seen}"
    declared = (mutant.malformed and mutant.malformed in violation.seen) or watched.saw("raised")
    if violation.kind == "bad_reply" and not declared:
        return f"{found} by a reply that the mutant does not declare with `malformed` or `raises`: {violation.seen}"
    return None


def _why_none(runs: Sequence[WatchedRun]) -> str:
    blocked = (f"BLOCKED: {each.run.reason}" for each in runs if each.run.verdict is Verdict.BLOCKED)
    has_run = any(each.saw("ran") for each in runs)
    return next(blocked, "no clause was violated" if has_run else "the mutant's code never ran")
