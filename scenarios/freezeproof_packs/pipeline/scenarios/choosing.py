"""Candidates and analyses against a pure model. The premise needs an approval, so a confirmed run does nothing more."""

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
from freezeproof_packs.pipeline.contracts.lifecycles import ANALYSIS, GATE
from freezeproof_packs.pipeline.contracts.records import ArtifactType, Status
from freezeproof_packs.pipeline.scenarios import directed, given


@dataclass(frozen=True)
class Choice:
    candidates: str = "offered"
    """Or `noted`, while a revision is waiting, or `confirmed`."""
    gate: str = "open"
    """The state of the latest gate about candidates."""
    analysis: str | None = None
    """The state of the latest."""

    def worked(self) -> "Choice":
        analysis = "done" if self.analysis == "queued" else self.analysis
        return replace(self, analysis=analysis) if self.candidates == "confirmed" else Choice(analysis=analysis)


class ChoiceModel(Model[Choice]):
    initial = Choice()
    pairs = pairs_of(GATE, "confirm", version=V2)

    def moves(self, state: Choice) -> Sequence[Move]:
        analyses = [] if state.analysis == "queued" else ["analyze", "analyst_rejects"]
        return [(name,) for name in ["work", "revise", "confirm", *analyses]]

    def step(self, state: Choice, move: Move) -> Step[Choice]:
        match move[0]:
            case "revise" if state.candidates == "offered":
                return Step(replace(state, candidates="noted", gate="withdrawn"))
            case "revise":
                return Step(state, (WRONG_STATE,))
            case "confirm" if state.gate == "open":
                return Step(replace(state, candidates="confirmed", gate="approved"), covers=(("open", "confirm"),))
            case "confirm":
                return Step(state, (WRONG_STATE,), ((state.gate, "confirm"),))
            case "analyze":
                return Step(replace(state, analysis="queued"))
            case "analyst_rejects":
                return Step(replace(state.worked(), analysis="failed"))
        return Step(state.worked())

    def view(self, state: Choice) -> object:
        return asdict(state)

    def repeatable(self, move: Move) -> bool:
        return move[0] in ("revise", "confirm", "analyze")

    def interrupted(self, state: Choice, move: Move) -> Collection[Choice]:
        end = self.step(state, move).state
        if move != ("work",):
            return state, end
        stages = state, replace(end, gate=state.gate), end
        return [replace(each, analysis=analysis) for each in stages for analysis in (state.analysis, end.analysis)]

    def overlapped(self, state: Choice, first: Move, second: Move) -> Collection[Choice]:
        if not {first[0], second[0]} <= {"revise", "confirm"}:
            return ()
        return [self.step(self.step(state, a).state, b).state for a, b in ((first, second), (second, first))]

    def lifecycle_states(self, state: Choice) -> Mapping[str, tuple[Lifecycle, str | None]]:
        return {"gate": (GATE, state.gate), "analysis": (ANALYSIS, state.analysis)}

    def intent_of(self, state: Choice, move: Move) -> Intent:
        match move[0]:
            case "work" | "analyst_rejects":
                return Intent(also=["answer", "fail"], makes=["gate", "analysis"])
            case "revise":
                return Intent(operation=directing.revise, at=(), also=["withdraw"])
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
            case "analyze":
                return directed.analyzing(self.run)
            case "analyst_rejects":
                s.call(directed.analyzing(self.run))
                with s.answer(given.asking(ANALYST), 400):
                    given.work(s)
                return lambda: None
        return lambda: given.work(s)

    def observe(self) -> object:
        if self.run.status() in (Status.RUNNING, Status.INTERRUPTED):  # Its worker is dead.
            given.outlast_lease(self.s)
            self.run.send("recover")
        fresh = {each.type for each in self.book.heads().values() if not each.stale}
        noted = "noted" if ArtifactType.NOTE in fresh else "offered"
        return {
            "candidates": "confirmed" if ArtifactType.PREMISE in fresh else noted,
            "gate": next((each.state.value for each in self.run.gates()[::-1] if each.kind == "candidates"), None),
            "analysis": next((each.state.value for each in directed.analyses(self.run)[::-1]), None),
        }


a_choice_agrees_with_its_model = machine(
    "pipeline.candidates-are-revised", ChoiceModel(), ChoiceDriver, limits={"max_attempts": 100}, since=V2
)
