"""What `doctor` reports."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "FAULT"]
    topic: str
    seen: str
    """One line. Any more lines are a process's output."""
    remedy: str = ""


def ok(topic: str, seen: str) -> Finding:
    return Finding("ok", topic, seen)


def note(topic: str, seen: str, remedy: str = "") -> Finding:
    return Finding("note", topic, seen, remedy)


def fault(topic: str, seen: str, remedy: str) -> Finding:
    return Finding("FAULT", topic, seen, remedy)


class Fatal(Exception):
    """A fault that leaves nothing more to examine."""

    def __init__(self, topic: str, seen: str, remedy: str) -> None:
        self.finding = fault(topic, seen, remedy)
