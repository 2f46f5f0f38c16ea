"""One run against a pure model: every step is tried in every state."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from freezeproof.checks import Driver, Model, Move, Stage, Step, machine, pairs_of
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.operations import Call
from freezeproof_contracts.versions import V1, V2
from freezeproof_packs.research.contracts.lifecycles import RUN
from freezeproof_packs.research.contracts.operations import OUT_OF_ORDER, RECEIPT_MISMATCH
from freezeproof_packs.research.scenarios import law
from freezeproof_packs.research.scenarios.given import GATHERING, Run, element, issue, lead, presented, quoting

_OPEN = ("analysis_due", "finalization_due", "ready_for_draft")
_ALLOWED_IN = {
    "look_up": _OPEN,
    "issue_receipt": _OPEN,
    "recall": ("recall_due",),
    "history": ("history_due",),
    "verify": ("verification_due",),
    "analyse": ("analysis_due", "finalization_due"),
    "finalize": ("finalization_due", "ready_for_draft"),
    "validate": ("ready_for_draft",),
}
_DUE = ("recall_due", "history_due", "verification_due")
_LATER = {
    "execute": _DUE,
    "search_contrary": _OPEN,
    "trace_appeals": _OPEN,
    "waive_analysis": ("analysis_due",),
    "revise_answer": ("answered",),
}


@dataclass(frozen=True)
class Progress:
    state: str = "recall_due"
    operations: int = 0
    candidates: int = 1
    sources: int = 0
    verdict: str | None = None
    """Of the latest draft."""
    receipt: int | None = None
    """How many sources the latest receipt covers."""
    finalized_on: int | None = None
    """How many the receipt of the latest finalization covers, if it had one."""
    searches: frozenset[str] = frozenset()
    """Those of `search_contrary` and `trace_appeals` that have been made."""
    finalized_searched: bool = False


class FirstModel(Model[Progress]):
    """Contract 1.0."""

    initial = Progress()
    only_counted = ("operations", "candidates")
    pairs = pairs_of(RUN)

    def moves(self, state: Progress) -> Sequence[Move]:
        return [*((step,) for step in _ALLOWED_IN if step != "validate"), ("validate", "forged"), ("validate", "sound")]

    def step(self, state: Progress, move: Move) -> Step[Progress]:
        covers = ((state.state, move[0]),)
        if state.state not in _ALLOWED_IN[move[0]]:
            return Step(state, refused=(OUT_OF_ORDER,), covers=covers)
        if {"finalize": state.receipt, "validate": state.finalized_on}.get(move[0]) not in (None, state.sources):
            return Step(state, refused=(RECEIPT_MISMATCH,))
        passed = "qualified" if state.finalized_on is None else "validated"
        changes: dict[Move, dict[str, Any]] = {
            ("recall",): {"state": "history_due", "candidates": 2},
            ("history",): {"state": "verification_due"},
            ("verify",): {"state": "analysis_due", "sources": 2},
            ("look_up",): {"candidates": state.candidates + 1, "sources": 3},
            ("issue_receipt",): {"receipt": state.sources},
            ("analyse",): {"state": "finalization_due"},
            ("finalize",): {"state": "ready_for_draft", "finalized_on": state.receipt},
            ("validate", "forged"): {"verdict": "blocked"},
            ("validate", "sound"): {"state": "answered", "verdict": passed},
        }
        return Step(replace(state, operations=state.operations + 1, **changes[move]), covers=covers)

    def view(self, state: Progress) -> Progress:
        return replace(state, receipt=None, finalized_on=None)

    def repeatable(self, move: Move) -> bool:
        return True

    def overlapped(self, state: Progress, first: Move, second: Move) -> Collection[Progress]:
        """As if one came after the other. The rest are left out, since their input depends on what was read."""
        if not {first[0], second[0]} <= {*GATHERING, "look_up", "issue_receipt"}:
            return ()
        return [self.step(self.step(state, a).state, b).state for a, b in ((first, second), (second, first))]

    def lifecycle_states(self, state: Progress) -> Mapping[str, tuple[Lifecycle, str | None]]:
        return {"run": (RUN, state.state)}


class ResearchModel(FirstModel):
    pairs = pairs_of(RUN, version=V2)

    def at(self, version: str) -> Model[Progress]:
        return FirstModel() if version == V1 else self

    def moves(self, state: Progress) -> Sequence[Move]:
        executions = (("execute", steps) for steps in ("3", "2", "1"))
        revisions = (("revise_answer", draft) for draft in ("forged", "sound"))
        others = (("search_contrary",), ("trace_appeals",), ("waive_analysis",))
        return [*super().moves(state), *executions, *others, *revisions]

    def step(self, state: Progress, move: Move) -> Step[Progress]:
        if move[0] not in _LATER:
            step = super().step(state, move)
            return step if step.refused else replace(step, state=self._weighed(step.state, move))
        covers = ((state.state, move[0]),)
        if state.state not in _LATER[move[0]]:
            return Step(state, refused=(OUT_OF_ORDER,), covers=covers)
        after = state
        match move:
            case ("execute", steps):
                for obligation in GATHERING[_DUE.index(state.state) :][: int(steps)]:
                    after = super().step(after, (obligation,)).state
            case ("revise_answer", draft):
                after = replace(state, verdict=self._passed(state) if draft == "sound" else "blocked")
            case ("waive_analysis",):
                after = replace(state, state="finalization_due")
            case _:
                after = replace(state, searches=state.searches | {move[0]})
        return Step(replace(after, operations=state.operations + 1), covers=covers)

    def _weighed(self, after: Progress, move: Move) -> Progress:
        if move == ("finalize",):
            return replace(after, finalized_searched=len(after.searches) == 2)
        return replace(after, verdict=self._passed(after)) if move == ("validate", "sound") else after

    def _passed(self, state: Progress) -> str:
        return "validated" if state.finalized_searched and state.finalized_on is not None else "qualified"

    def view(self, state: Progress) -> Progress:
        return replace(super().view(state), finalized_searched=False)

    def overlapped(self, state: Progress, first: Move, second: Move) -> Collection[Progress]:
        if not {first[0], second[0]} <= {*GATHERING, "look_up", "execute", "search_contrary", "trace_appeals"}:
            return super().overlapped(state, first, second)
        return [self.step(self.step(state, a).state, b).state for a, b in ((first, second), (second, first))]


class ResearchDriver(Driver):
    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        self.run = Run(s)

    def prepare(self, move: Move) -> Call[Any]:
        run, held = self.run, self.held
        rule = next((span.id for span in held.spans if span.text == law.RULE.text), "not-fetched-yet")
        match move:
            case ("look_up",):
                return run.look_up(lead(law.PROVISO))
            case ("issue_receipt",):
                return run.issue_receipt()
            case ("analyse",):
                return run.analyse(issue(element(self.s, rule)))
            case ("finalize",):
                return run.finalize(presented(held.receipts[-1]) if held.receipts else None)
            case ("validate" | "revise_answer" as how, draft):
                claim = quoting(rule, law.RULE.text if draft == "sound" else law.OLD_RULE.text)
                return run.validate(claim) if how == "validate" else run.revise(claim)
            case ("execute", steps):
                return run.execute(max_steps=int(steps))
            case ("search_contrary",):
                return run.search_contrary()
            case ("trace_appeals",):
                return run.trace_appeals()
            case ("waive_analysis",):
                return run.waive_analysis()
        return run.perform(move[0])

    def observe(self) -> Progress:
        held = self.held = self.run.dossier()
        words = [span.text for span in held.spans]
        self.s.expect("no evidence is stored twice", len(words), equals=len(set(words)))
        self.s.expect(
            "only an answered run has an answer", held.run.answer is not None, equals=held.run.state == "answered"
        )
        return Progress(
            state=held.run.state,
            operations=len(held.operations),
            candidates=len(held.candidates),
            sources=len(held.sources),
            verdict=held.validations[-1].verdict if held.validations else None,
            searches=frozenset(each.step.value for each in held.operations) & {"search_contrary", "trace_appeals"},
        )


a_run_agrees_with_its_model = machine("research.obligations-in-order", ResearchModel(), ResearchDriver)
