"""A history as people read it: each kill where it fell, each reply with its call, and polling told from the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from freezeproof._evidence.runs import RunHistory
from freezeproof_faults.history import Event

_WORK = "control.work"


@dataclass
class Step:
    number: int
    event: Event
    call: "Step | None" = None
    """For a reply."""
    reply: "Step | None" = None
    is_polling: bool = False

    @property
    def is_violation(self) -> bool:
        return self.event.kind == "clause" and self.event.summary.startswith("violated")

    @property
    def words(self) -> str:
        """Evidence of release 0.1.0 says `held` both of an assertion that passed and of a call that was paused."""
        summary = self.event.summary
        return re.sub("^held:", "passed:", summary) if self.event.kind == "clause" else summary

    @property
    def parties(self) -> str:
        return f"{self.event.party} → {self.event.to}" if self.event.to else self.event.party


def steps_of(history: RunHistory) -> list[Step]:
    steps = [Step(number, event) for number, event in enumerate(_kills_in_place(history.events), 1)]
    _pair(steps)
    _mark_polling(steps)
    return steps


def _kills_in_place(events: Sequence[Event]) -> list[Event]:
    """A kill is recorded only once the restart has proved it. It is shown where the signal was sent."""
    placed: list[Event] = []
    signalled = None
    for event in events:
        if event.kind == "process" and event.summary.startswith(("SIGKILL ", "its own `kill` command ")):
            signalled = len(placed)
        if signalled is not None and event.kind == "fault" and event.summary.startswith("kill: "):
            signal = placed[signalled]
            if signal.summary.endswith(event.summary.removeprefix("kill: ")):
                placed.insert(signalled, event.model_copy(update={"at_ms": signal.at_ms}))
                signalled = None
                continue
        placed.append(event)
    return placed


def _pair(steps: Sequence[Step]) -> None:
    waiting: dict[tuple[str | None, ...], list[Step]] = {}
    for step in steps:
        event = step.event
        if event.kind == "call":
            waiting.setdefault((event.party, event.to, event.summary), []).append(step)
        elif event.kind == "reply":
            name = event.summary.partition(" from ")[2].removesuffix(" (scripted)")
            if calls := waiting.get((event.to, event.party, name)):
                step.call = calls.pop()
                step.call.reply = step


def _mark_polling(steps: Sequence[Step]) -> None:
    """An order to work, or a read that is made again before anything else has happened."""
    later: set[tuple[str, str]] = set()
    for step in reversed(steps):
        event = step.event
        request = str(event.data.get("request", ""))
        if event.kind == "call" and (event.summary == _WORK or request.startswith("GET ")):
            step.is_polling = event.summary == _WORK or (event.party, request) in later
            later.add((event.party, request))
            if step.reply:
                step.reply.is_polling = step.is_polling
        elif event.kind not in ("reply", "note"):
            later.clear()
