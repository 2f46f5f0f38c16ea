"""One overdue anchor against a pure model."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from freezeproof.checks import Driver, Model, Move, Stage, Step, machine, pairs_of
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_packs.audit.contracts import operations as audit
from freezeproof_packs.audit.contracts.lifecycles import ANCHOR_LIFECYCLE

_STATEMENT, _DUE = "Orders double.", datetime(2020, 3, 31, 12, tzinfo=UTC)
_OUTCOMES = {"refute": "refuted", "realise": "realised", "archive": "archived"}


class AnchorModel(Model[str]):
    initial = "active"
    pairs = pairs_of(ANCHOR_LIFECYCLE)

    def moves(self, state: str) -> Sequence[Move]:
        return [(event,) for event in _OUTCOMES]

    def step(self, state: str, move: Move) -> Step[str]:
        event = move[0]
        allowed = state != "archived" if event == "archive" else state == "active"
        return Step(_OUTCOMES[event] if allowed else state, () if allowed else (WRONG_STATE,), ((state, event),))

    def view(self, state: str) -> object:
        return {
            "anchors": [{"state": state, "statement": _STATEMENT, "due": True}],
            "reminders": int(state == "active"),
        }

    def lifecycle_states(self, state: str) -> Mapping[str, tuple[Lifecycle, str | None]]:
        return {"anchor": (ANCHOR_LIFECYCLE, state)}


class AnchorDriver(Driver):
    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        self.id = s.call(audit.add_anchor(idempotency_key=s.key(), statement=_STATEMENT, due_at=_DUE)).id

    def prepare(self, move: Move) -> Call[Any]:
        return audit.settle_anchor(anchor_id=self.id, event=move[0])

    def observe(self) -> object:
        anchors = [
            {"state": each.state.value, "statement": each.statement, "due": each.due_at == _DUE}
            for each in self.s.items(audit.anchors())
        ]
        return {"anchors": anchors, "reminders": len(self.s.items(audit.reminders()))}


an_anchor_changes_as_the_model_says = machine("audit.anchor-lifecycle", AnchorModel(), AnchorDriver)
