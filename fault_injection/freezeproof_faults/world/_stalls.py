"""A streamed answer that stops midway, until a check says how it ends."""

import threading
from collections.abc import Callable
from functools import partial

from freezeproof_faults.messages import HttpReply, HttpRequest

_POLL_SECONDS = 0.05


class Stall:
    def __init__(self, words: int) -> None:
        self.words = words
        self.reached = False
        """Whether the first words have been sent."""
        self._decided = threading.Event()
        self._goes_on = False

    def resume(self) -> None:
        self._goes_on = True
        self._decided.set()

    def break_off(self) -> None:
        """The provider hangs up, so the rest of the text and the usage never come."""
        self._decided.set()

    def within(self, reply: HttpReply, request: HttpRequest) -> tuple[int, Callable[[], bool]]:
        """For `HttpReply.pause`. A stream has one event before its words."""
        events = reply.body.split(b"\n\n")[:-2][: self.words + 1]
        return sum(len(each) + 2 for each in events), partial(self._wait, request)

    def _wait(self, request: HttpRequest) -> bool:
        self.reached = True
        while request.connected():
            if self._decided.wait(_POLL_SECONDS):
                return self._goes_on
        return False
