"""Makes the step model's moves on a backend. It watches the first attempt at one step of the latest run."""

from collections.abc import Callable
from typing import Any

from freezeproof.checks import Driver, Move, Stage, machine
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import Problem
from freezeproof_contracts.runtime import operations as runtime
from freezeproof_contracts.runtime.records import INPUT_HASH, AgentRun, Interrupt, StepRun
from freezeproof_contracts.runtime.steps import StepDefinition
from freezeproof_scenarios.domain.given import matter
from freezeproof_scenarios.effects.given import tool
from freezeproof_scenarios.runtime import given
from freezeproof_scenarios.runtime.given import delegated_step, interrupt_step, tool_step
from freezeproof_scenarios.runtime.step_model import StepModel
from freezeproof_scenarios.security.given import new_epoch

_OTHER_INPUT = INPUT_HASH.of({"inputs": {"other": True}})
_NO_TOKEN = 1_000_000


class StepDriver(Driver):
    """A birth or a withdrawal takes several calls, so it is made while it is prepared, where no mishap can stop it."""

    run: AgentRun
    attempt: StepRun

    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        self.matter_id, self.kind, self.name = matter(s), "nothing", ""
        self.interrupts: list[Interrupt] = []

    def prepare(self, move: Move) -> Call[Any] | Callable[[], object]:
        match move:
            case ("new", kind, phase):
                self._begin(kind, phase)
                return lambda: None
            case ("withdraw", how):
                self._withdraw(how)
                return lambda: None
            case ("unblock",) | ("resume",):
                own = move == ("resume",)
                asked = next(each for each in self.interrupts if (each.step_run_id == self.attempt.id) == own)
                return runtime.resume(idempotency_key=self.s.key(), interrupt_id=asked.id)
            case ("report_result", result):
                return self._report(result)
        return self._work

    def _begin(self, kind: str, phase: str) -> None:
        s = self.s
        if self.name:
            s.attempt(runtime.cancel_run(run_id=self.run.id))
        plan = [self._definition(kind)]
        if phase == "pending":
            plan = [interrupt_step("other"), plan[0].model_copy(update={"depends_on": ["other"]})]
        elif phase == "ready":
            plan = [interrupt_step(name, conflict_keys=["docket"]) for name in ("other", "watched")]
        ending = interrupt_step("end", depends_on=[each.name for each in plan])
        self.run = given.worked(s, given.started(s, *plan, ending, matter_id=self.matter_id))
        # Which of two rivals gets the key first is the backend's choice.
        swapped = phase == "ready" and given.step(s, self.run, "other").dispatch is None
        self.kind, self.name = kind, "other" if swapped else "watched"

    def _definition(self, kind: str) -> StepDefinition:
        match kind:
            case "interrupt":
                return interrupt_step("watched")
            case "delegated":
                return delegated_step("watched")
            case "drifted":
                planned = tool(self.s)
                tool(self.s, planned.tool, version="2")
                return tool_step("watched", planned, pinned=True)
        return delegated_step("watched", timeout=self.s.lifetime, max_attempts=100 if kind == "timed" else 1)

    def _withdraw(self, how: str) -> None:
        """Whether a run that has ended refuses these is for the model of runs to judge."""
        s = self.s
        if how == "cancel":
            s.attempt(runtime.cancel_run(run_id=self.run.id))
        elif not isinstance(draft := s.attempt(given.replanning(s, self.run, interrupt_step("anew"))), Problem):
            s.call(runtime.activate_plan(plan_version_id=draft.id))
        self._work()

    def _report(self, result: str) -> Call[Any]:
        attempt = self.attempt
        if result == "outdated":
            new_epoch(self.s)
        token = attempt.dispatch.fencing_token if attempt.dispatch else None
        early = result == "unasked for" and self.kind == "delegated"  # A backend may begin it as soon as it is ready.
        return runtime.report_result(
            step_run_id=attempt.id,
            fencing_token=_NO_TOKEN if token is None or early else token,
            input_hash=_OTHER_INPUT if result == "stale" else attempt.input_hash or _OTHER_INPUT,
            output={"text": result},
        )

    def _work(self) -> None:
        if self.kind in ("timed", "last try"):
            self.s.advance(self.s.lifetime)
        given.outlast_leases(self.s)
        self.s.work("runtime")

    def observe(self) -> object:
        if not self.name:
            return dict.fromkeys(("step", "branch", "interrupt", "reported"))
        found = [each for each in given.steps(self.s, self.run, self.name) if each.attempt == 1]
        self.s.expect("the step has one first attempt", len(found), equals=1)
        self.attempt, branch = found[0], found[0].dispatch
        self.interrupts = self.s.items(runtime.interrupts(run_id=self.run.id))
        own = [each.state for each in self.interrupts if each.step_run_id == self.attempt.id]
        self.s.expect("it asks at most once", len(own), at_most=1)
        return {
            "step": self.attempt.state,
            "branch": branch and branch.state,
            "interrupt": own[0] if own else None,
            "reported": branch.result.output.get("text") if branch and branch.result else None,
        }


steps_agree_with_their_model = machine("runtime.model", StepModel(), StepDriver)
