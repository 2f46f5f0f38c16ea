"""A run against a pure model: one drafted chapter, whose review must be approved before it is committed."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from freezeproof.checks import Driver, Intent, Model, Move, Stage, Step, machine, pairs_of
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_packs.pipeline.contracts.lifecycles import GATE, RUN
from freezeproof_packs.pipeline.contracts.records import Status
from freezeproof_packs.pipeline.scenarios import given
from freezeproof_packs.pipeline.scenarios.given import CHAPTER, DRAFT, REVIEW

_AT_REST = ("ready", "waiting", "completed")
_HALTED = ("paused", "interrupted", "failed")
_ALLOWED_WHEN = {
    "continue": ("queued", *_AT_REST),
    "resume": ("paused",),
    "recover": ("interrupted",),
    "retry": ("failed",),
    "pause": ("queued", "ready", "waiting"),
    "cancel": ("queued", *_AT_REST, *_HALTED),
}


@dataclass(frozen=True)
class Job:
    status: str = "ready"
    stage: str = "drafted"
    gate: str | None = None
    """The state of the run's gate for the review of the present draft."""
    asked: bool = False
    """Whether a worker that died may have had the review answered. No read shows it."""

    def at_rest(self) -> "Job":
        status = "completed" if self.stage == "committed" else "waiting" if self.gate == "open" else "ready"
        return replace(self, status=status)

    def worked(self) -> "Job":
        if self.status != "queued":
            return self
        if self.stage == "committed" or self.gate == "approved":
            return Job("completed", "committed", self.gate)
        return Job("waiting", "reviewed", "open")


class RunModel(Model[Job]):
    initial = Job()
    # A run is `running` only during a move. The checks that hold a worker send it commands then.
    pairs = frozenset(pair for pair in pairs_of(RUN, *_ALLOWED_WHEN) if pair[0] != "running") | pairs_of(
        GATE, "approve"
    )

    def moves(self, state: Job) -> Sequence[Move]:
        will_ask = state.status == "queued" and state.stage == "drafted" and not state.asked
        names = ["work", *_ALLOWED_WHEN, "edit"]
        names += ["approve"] * (state.gate is not None) + ["takeover"] * (state.status == "cancelled")
        return [(name,) for name in names + ["model_rejects", "worker_dies"] * will_ask]

    def step(self, state: Job, move: Move) -> Step[Job]:
        match move[0]:
            case "work":
                return Step(state.worked())
            case "model_rejects":
                return Step(Job("failed"))
            case "worker_dies":
                return Step(Job("interrupted", asked=True))
            case "edit":
                return Step(Job("ready" if state.status in _AT_REST else state.status))
            case "takeover":
                return Step(Job(stage=state.stage).at_rest())
            case "approve":
                covers = ((str(state.gate), "approve"),)
                if state.gate != "open":
                    return Step(state, (WRONG_STATE,), covers)
                status = state.status if state.status in _HALTED else "queued"
                return Step(replace(state, status=status, gate="approved"), covers=covers)
        kind, covers = move[0], ((state.status, move[0]),)
        if state.status not in _ALLOWED_WHEN[kind]:
            return Step(state, (WRONG_STATE,), covers)
        gate = "withdrawn" if (kind, state.gate) == ("cancel", "open") else state.gate
        status = {"pause": "paused", "cancel": "cancelled"}.get(kind, "queued")
        return Step(replace(state, status=status, gate=gate), covers=covers)

    def view(self, state: Job) -> object:
        return {"status": state.status, "stage": state.stage, "gate": state.gate}

    def repeatable(self, move: Move) -> bool:
        return move[0] in (*_ALLOWED_WHEN, "approve", "edit")

    def interrupted(self, state: Job, move: Move) -> Collection[Job]:
        end = self.step(state, move).state
        if move != ("work",) or state.status != "queued":
            return state, end
        midway = replace(state, asked=state.stage == "drafted"), replace(end, gate=state.gate), end
        return [end, *(replace(each, status=status) for each in midway for status in ("queued", "interrupted"))]

    def overlapped(self, state: Job, first: Move, second: Move) -> Collection[Job]:
        """Two commands end as they would one after the other."""
        if not {first[0], second[0]} <= {*_ALLOWED_WHEN, "approve"}:
            return ()
        return [self.step(self.step(state, a).state, b).state for a, b in ((first, second), (second, first))]

    def lifecycle_states(self, state: Job) -> Mapping[str, tuple[Lifecycle, str | None]]:
        return {"run": (RUN, state.status), "gate": (GATE, state.gate)}

    def intent_of(self, state: Job, move: Move) -> Intent:
        match move[0]:
            case "work" | "model_rejects" | "worker_dies":
                return Intent(also=["take_lease", "end_step", "lose_lease"], makes=["gate"])
            case "takeover":  # A new run, which has nothing to do yet.
                return Intent(also=["take_lease"], makes=["run"])
            case "edit":  # It is aimed at the chapter.
                return Intent(at=())
        return Intent(also=["withdraw"])


class RunDriver(Driver):
    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        given.require_stepwise(s)
        given.models(s)
        self.book = given.book(s, given.piece(DRAFT, 1))
        self._take_over()

    def _take_over(self) -> None:
        self.run = self.book.start(kind="takeover", approvals=[REVIEW])
        given.work(self.s)

    def prepare(self, move: Move) -> Call[Any] | Callable[[], object]:
        """A move that scripts a fault of its own is made here, where no mishap can add another."""
        s = self.s
        match move[0]:
            case "work":
                return lambda: given.work(s)
            case "edit":
                return self.book.editing(DRAFT, 1)
            case "approve":
                return self.run.approval(self.run.gates()[-1])
            case "takeover":
                self._take_over()
            case "model_rejects":
                with s.answer(given.asking(), 400):
                    given.work(s)
            case "worker_dies":
                with s.hold(given.asking()) as held:
                    s.start(lambda: given.work(s))
                    held.reached()
                    s.kill()
                s.restart()
            case kind:
                return self.run.command(kind)
        return lambda: None

    def observe(self) -> object:
        s, status = self.s, self.run.status()
        if status is Status.RUNNING:  # Its worker is dead.
            given.outlast_lease(s)
            status = self.run.status()
        active = len(self.run.active())
        s.expect("a queued run has one active command, and any other has none", active, equals=int(status == "queued"))
        heads = {each.type: each for each in self.book.heads().values() if not each.stale}
        if REVIEW not in heads:
            return {"status": status.value, "stage": "committed" if CHAPTER in heads else "drafted", "gate": None}
        s.expect("a draft is reviewed once at most", heads[REVIEW].version, at_most=heads[DRAFT].version)
        gate = next((each.state.value for each in self.run.gates() if each.artifact_id == heads[REVIEW].id), None)
        return {"status": status.value, "stage": "committed" if CHAPTER in heads else "reviewed", "gate": gate}


a_run_agrees_with_its_model = machine(
    "pipeline.one-active-command", RunModel(), RunDriver, limits={"max_attempts": 100}
)
