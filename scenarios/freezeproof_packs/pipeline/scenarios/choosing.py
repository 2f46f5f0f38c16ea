"""The commands of 2.0 against a pure model. The premise needs an approval, so a confirmed run does nothing more."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from freezeproof.checks import Driver, Intent, Model, Move, Stage, Step, machine, pairs_of
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_contracts.versions import V2
from freezeproof_packs.pipeline.contracts import directing
from freezeproof_packs.pipeline.contracts.directing import ANALYST
from freezeproof_packs.pipeline.contracts.lifecycles import ANALYSIS, GATE, RUN
from freezeproof_packs.pipeline.contracts.records import ArtifactType, Policy, Status
from freezeproof_packs.pipeline.scenarios import directed, given

_LIVE, _HALTED = ("queued", "waiting"), ("paused", "cancelled")
_NEW = ("revise", "confirm", "set_policy")
_COMMANDS = (*_NEW, "pause", "resume", "cancel")
_POLICY = Policy(max_chapters=5)


@dataclass(frozen=True)
class Choice:
    status: str = "waiting"
    candidates: str = "offered"
    """Or `noted`, while a revision is waiting, or `confirmed`."""
    gate: str = "open"
    """The state of the latest gate about candidates."""
    analysis: str | None = None
    """The state of the latest."""
    new_policy: bool = False

    def worked(self) -> "Choice":
        analysis = "done" if self.analysis == "queued" else self.analysis
        if self.status in _HALTED:
            return replace(self, analysis=analysis)
        offered = self if self.candidates == "confirmed" else replace(self, candidates="offered", gate="open")
        return replace(offered, status="waiting", analysis=analysis)


class ChoiceModel(Model[Choice]):
    initial = Choice()
    pairs = pairs_of(GATE, "confirm", version=V2) | {(status, each) for status in (*_LIVE, *_HALTED) for each in _NEW}

    def moves(self, state: Choice) -> Sequence[Move]:
        analyses = [] if state.analysis == "queued" else ["analyze", "analyst_rejects"]
        steering = {"paused": ["resume", "cancel"], "cancelled": []}.get(state.status, ["pause", "cancel"])
        return [(name,) for name in ["work", *_NEW, *steering, *analyses]]

    def step(self, state: Choice, move: Move) -> Step[Choice]:
        live, here = state.status in _LIVE, ((state.status, move[0]),)
        match move[0]:
            case "revise" if state.candidates == "offered" and live:
                return Step(replace(state, status="queued", candidates="noted", gate="withdrawn"), covers=here)
            case "revise":
                return Step(state, (WRONG_STATE,), here if state.candidates == "offered" else ())
            case "confirm" if state.gate == "open":
                after = replace(state, status="queued" if live else "paused", candidates="confirmed", gate="approved")
                return Step(after, covers=(("open", "confirm"), *here))
            case "confirm":
                ended = (state.status, state.candidates) == ("cancelled", "offered")
                return Step(state, (WRONG_STATE,), ((state.gate, "confirm"), *(here if ended else ())))
            case "set_policy" if state.status != "cancelled":
                return Step(replace(state, new_policy=True), covers=here)
            case "set_policy":
                return Step(state, (WRONG_STATE,), here)
            case "pause" if live:
                return Step(replace(state, status="paused"))
            case "resume" if state.status == "paused":
                return Step(replace(state, status="queued"))
            case "cancel" if state.status != "cancelled":
                return Step(
                    replace(state, status="cancelled", gate="withdrawn" if state.gate == "open" else state.gate)
                )
            case "pause" | "resume" | "cancel":
                return Step(state, (WRONG_STATE,))
            case "analyze":
                return Step(replace(state, analysis="queued"))
            case "analyst_rejects":
                return Step(replace(state.worked(), analysis="failed"))
        return Step(state.worked())

    def view(self, state: Choice) -> object:
        """Workers that cannot be paused hide whether a run was queued."""
        return {**asdict(state), "status": state.status if state.status in _HALTED else "live"}

    def repeatable(self, move: Move) -> bool:
        return move[0] in (*_COMMANDS, "analyze")

    def interrupted(self, state: Choice, move: Move) -> Collection[Choice]:
        end = self.step(state, move).state
        if move != ("work",):
            return state, end
        stages = state, replace(end, status=state.status, gate=state.gate), end
        return [replace(each, analysis=analysis) for each in stages for analysis in (state.analysis, end.analysis)]

    def overlapped(self, state: Choice, first: Move, second: Move) -> Collection[Choice]:
        if not {first[0], second[0]} <= {*_COMMANDS}:
            return ()
        return [self.step(self.step(state, a).state, b).state for a, b in ((first, second), (second, first))]

    def lifecycle_states(self, state: Choice) -> Mapping[str, tuple[Lifecycle, str | None]]:
        return {"run": (RUN, state.status), "gate": (GATE, state.gate), "analysis": (ANALYSIS, state.analysis)}

    def intent_of(self, state: Choice, move: Move) -> Intent:
        match move[0]:
            case "work" | "analyst_rejects":
                return Intent(also=["answer", "fail", "take_lease", "end_step"], makes=["gate", "analysis"])
            case "revise" | "cancel":
                return Intent(also=["withdraw"])
            case "analyze":
                return Intent(operation=directing.analyze, makes=["analysis"])
        return Intent()


class ChoiceDriver(Driver):
    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        directed.proposer(s)
        directed.analyst(s)
        self.book, self.run = directed.inspired(s, approvals=[ArtifactType.PREMISE])

    def prepare(self, move: Move) -> Call[Any] | Callable[[], object]:
        s = self.s
        match move[0]:
            case "revise":
                return directed.revising(self.run, self.book.heads()[ArtifactType.CANDIDATES, 0], "refine_candidates")
            case "confirm":
                return directed.confirming(self.run)
            case "set_policy":
                return directed.setting(self.run, _POLICY)
            case "pause" | "resume" | "cancel":
                return self.run.command(move[0])
            case "analyze":
                return directed.analyzing(self.run)
            case "analyst_rejects":
                s.call(directed.analyzing(self.run))
                with s.answer(given.asking(ANALYST), 400):
                    given.work(s)
                return lambda: None
        return lambda: given.work(s)

    def observe(self) -> object:
        status = self.run.status()
        if status in (Status.RUNNING, Status.INTERRUPTED):  # Its worker is dead.
            given.outlast_lease(self.s)
            self.run.send("recover")
        fresh = {each.type for each in self.book.heads().values() if not each.stale}
        noted = "noted" if ArtifactType.NOTE in fresh else "offered"
        return {
            "status": status.value if status in _HALTED else "live",
            "new_policy": directed.policy_of(self.book) == _POLICY,
            "candidates": "confirmed" if ArtifactType.PREMISE in fresh else noted,
            "gate": next((each.state.value for each in self.run.gates()[::-1] if each.kind == "candidates"), None),
            "analysis": next((each.state.value for each in directed.analyses(self.run)[::-1]), None),
        }


a_choice_agrees_with_its_model = machine(
    "pipeline.candidates-are-revised", ChoiceModel(), ChoiceDriver, limits={"max_attempts": 100}, since=V2
)
