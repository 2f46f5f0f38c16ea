"""What a check did to a backend, in a few lines: its writes, its faults and its assertions."""

from collections.abc import Iterator
from itertools import groupby

from freezeproof._evidence.runs import RunHistory
from freezeproof._report.steps import Step, steps_of

_MOST_LINES = 30


def doings(history: RunHistory) -> list[tuple[str, str]]:
    """A verb and its object. What follows under the same verb is joined."""
    told = groupby(filter(None, map(_doing, steps_of(history))), key=lambda each: each[0])
    lines = [line for verb, group in told for line in _lines(verb, [words for _, words in group])]
    left_out = len(lines) - _MOST_LINES
    return [*lines[:_MOST_LINES], *([("", f"and {left_out} more steps")] if left_out > 0 else [])]


def _lines(verb: str, objects: list[str]) -> Iterator[tuple[str, str]]:
    distinct = list(dict.fromkeys(objects))
    yield from ((verb, each) for each in ([", ".join(distinct)] if verb == "calls" else distinct))


def _doing(step: Step) -> tuple[str, str] | None:
    event = step.event
    if event.kind == "call" and event.party == "check" and not str(event.data.get("request")).startswith("GET "):
        return "calls", event.summary
    if event.kind == "fault":
        return "injects", event.summary
    if event.kind == "clause":
        return "asserts", step.words.partition(": ")[2]
    return None
