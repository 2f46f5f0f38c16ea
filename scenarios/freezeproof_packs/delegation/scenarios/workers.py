"""A worker process, as a check drives it and sees it: through its engine alone."""

import json
import shlex
from enum import StrEnum
from typing import Any, TypeVar

from pydantic import ValidationError

from freezeproof.checks import HttpReply, Stage
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import MEDIA_TYPE, Cause, Problem
from freezeproof_contracts.values import Shape
from freezeproof_packs.delegation.contracts.engines import (
    Act,
    Briefing,
    Instruction,
    Operate,
    Outcome,
    Ran,
    Run,
    Say,
    Touch,
)
from freezeproof_packs.delegation.contracts.records import Execution, State
from freezeproof_packs.delegation.scenarios import reads
from freezeproof_packs.delegation.scenarios.world import Engines

_Reply = TypeVar("_Reply", bound=Shape)


class Pulse(StrEnum):
    ALIVE = "it answers"
    GONE = "its connection has closed"
    SILENT = "it is connected, but does not answer"


def command_line(call: Call[Any]) -> str:
    fields = [json.dumps(call.payload(), ensure_ascii=False)] if call.payload() else []
    return shlex.join(["delegation", call.operation.name, *fields])


class Worker:
    def __init__(self, s: Stage, execution: Execution, *, helper: bool = False) -> None:
        self.s, self.execution, self.id = s, execution, execution.id
        self.seat = s.world(Engines).seat(execution.id, helper=helper)

    def arrived(self) -> "Worker":
        self.s.expect("a process that was started reaches its engine", self.s.eventually(lambda: self.seat.turns))
        return self

    @property
    def briefing(self) -> Briefing:
        briefing = self.seat.turns[0].briefing
        self.s.expect("a worker's first turn has its briefing", briefing is not None)
        assert briefing
        return briefing

    def tell(self, instruction: Instruction) -> Outcome | None:
        """None if it took no further turn."""
        seat, before = self.seat, len(self.seat.turns)
        self.s.world(Engines).instruct(seat, instruction)
        self.s.eventually(lambda: len(seat.turns) > before or not seat.connected)
        return (seat.turns[before].outcome or Outcome()) if len(seat.turns) > before else None

    def pulse(self) -> Pulse:
        """Only an answer to an instruction given now proves life, so this depends on no delay."""
        return Pulse.ALIVE if self.tell(Act(do="ping")) else Pulse.SILENT if self.seat.connected else Pulse.GONE

    def attempt(self, action: Instruction | Call[Any]) -> Outcome:
        if isinstance(action, Call):
            action = Operate(do="call", operation=action.operation.name, fields=action.payload())
        outcome = self.tell(action)
        self.s.expect("a running worker answers each instruction", outcome is not None)
        assert outcome
        return outcome

    def do(self, instruction: Instruction) -> Any:
        outcome = self.attempt(instruction)
        self.s.expect(f"a worker may {instruction.do} within its grant", outcome.problem, equals=None)
        return outcome.reply

    def call(self, call: Call[_Reply]) -> _Reply:
        """A call that must succeed, held to the contract as a user's is."""
        outcome = self.attempt(call)
        return self.s.succeeded(call, self._read(call, outcome))

    def refused(self, judge: Stage, words: str, action: Instruction | Call[Any], *causes: Cause) -> str | None:
        """For one of these causes, or with none given for any. Returns the code, if it was refused."""
        outcome = self.attempt(action)
        code = outcome.problem.code if outcome.problem else None
        if causes:
            judge.expect(words, code or "success", one_of=[cause.code for cause in causes])
        else:
            judge.expect(words, code or "success", differs_from="success")
        if isinstance(action, Call):
            self._read(action, outcome)
        return code

    def _read(self, call: Call[_Reply], outcome: Outcome) -> _Reply | Problem:
        problem = outcome.problem
        reply = (
            HttpReply(problem.status, problem.model_dump_json().encode(), MEDIA_TYPE)
            if problem
            else HttpReply.json(outcome.reply)
        )
        return self.s.fits("a worker's call is answered as the contract says", call.operation, reply)

    def write(self, path: str, text: str) -> None:
        self.do(Touch(do="write_file", path=path, text=text))

    def read(self, path: str) -> Any:
        return self.do(Touch(do="read_file", path=path))

    def run(self, script: str) -> Ran:
        reply = self.do(Run(do="run", script=script))
        try:
            return Ran.model_validate(reply)
        except ValidationError:
            self.s.expect("a script's reply has its status and output", reply, equals={"status": 0, "output": "..."})
            raise

    def printed(self, call: Call[_Reply], line: str) -> _Reply | Problem:
        """What the command printed for a call, held to the contract as a reply is."""
        try:
            reply = HttpReply(Problem.model_validate_json(line).status, line.encode(), MEDIA_TYPE)
        except ValidationError:
            reply = HttpReply(200, line.encode())
        return self.s.fits("the command prints a reply or a problem", call.operation, reply)

    def command(self, call: Call[_Reply]) -> _Reply:
        """A call that must succeed, made by a script."""
        return self.s.succeeded(call, self.printed(call, self.run(command_line(call)).output))

    def start_helper(self) -> "Worker":
        self.do(Act(do="start_helper"))
        return Worker(self.s, self.execution, helper=True).arrived()

    def finish(self, result: str) -> Execution:
        self.s.world(Engines).instruct(self.seat, Say(do="finish", text=result))
        ended = self.ended()
        self.s.expect("an execution whose worker finishes is finished", ended.state, equals=State.FINISHED)
        return ended

    def ended(self) -> Execution:
        """Wait for an end that the worker or its engine has brought about, and for the server to notice."""
        s = self.s

        def noticed() -> bool:
            s.work("delegation")
            return reads.execution(s, self.id).state is not State.RUNNING

        s.expect("a worker whose work is over ends", s.eventually(lambda: not self.seat.connected))
        s.expect("no execution stays running once its process has gone", s.eventually(noticed))
        return reads.execution(s, self.id)
