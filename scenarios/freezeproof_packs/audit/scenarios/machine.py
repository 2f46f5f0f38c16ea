"""One report against a pure model, while its files, its method and the workspace change under it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from freezeproof.checks import Driver, Intent, Model, Move, Stage, Step, machine, pairs_of
from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.operations import Call
from freezeproof_contracts.problems import KEY_CONFLICT, UNAVAILABLE, WRONG_STATE
from freezeproof_contracts.versions import V1
from freezeproof_packs.audit.contracts import operations as audit
from freezeproof_packs.audit.contracts.lifecycles import REPORT_LIFECYCLE
from freezeproof_packs.audit.contracts.operations import AUDIT_FAILED, FILES_CHANGED, OTHER_METHOD, StopAfter
from freezeproof_packs.audit.scenarios import given
from freezeproof_packs.audit.scenarios.given import FIRST_METHOD, PROMPT, SECOND_METHOD, SOUND
from freezeproof_packs.audit.scenarios.workspace import Workspace

_CONDITIONS = ("well", "full", "unreadable")
_METHODS = (FIRST_METHOD, SECOND_METHOD)
_STANDINGS = ("current", AUDIT_FAILED.code, OTHER_METHOD.code, FILES_CHANGED.code)
_FIRST_PAIRS = (
    pairs_of(REPORT_LIFECYCLE) | {(each, "current_result") for each in _STANDINGS} | {("outdated", "audit_report")}
)


@dataclass(frozen=True)
class Desk:
    report: str = "absent"
    receipts: int = 0
    audited_under: int = 0
    method: int = 0
    tampered: int = 0
    workspace: str = "well"
    delivery: Move = ("deliver",)
    """The one that has the key, once there is a report."""


class AuditModel(Model[Desk]):
    initial = Desk()
    only_counted = ("receipts",)
    pairs = _FIRST_PAIRS | {("unsaved", "reply"), ("unaudited", "save"), ("passed", "save"), ("taken", "deliver")}
    stops_after: tuple[str, ...] = ("reply", "save")

    def at(self, version: str) -> Model[Desk]:
        return _FirstModel() if version == V1 else self

    def moves(self, state: Desk) -> Sequence[Move]:
        return [
            ("deliver",),
            *(("deliver", each) for each in self.stops_after),
            *([("audit_report",)] if state.report != "absent" else []),
            *([("current_result",)] if state.report in ("passed", "failed") else []),
            ("method", 1 - state.method),
            ("tampered", 1 - state.tampered),
            *(("workspace", each) for each in _CONDITIONS if each != state.workspace),
        ]

    def step(self, state: Desk, move: Move) -> Step[Desk]:
        event, readable = move[0], state.workspace != "unreadable"
        if event == "deliver":
            if _is_taken(state, move):
                return Step(state, (KEY_CONFLICT,), (("taken", event),))
            return Step(_stops(state, move)[-1], covers=((state.report, move[-1]),))
        if event == "audit_report":
            if state.report == "unsaved":
                return Step(state, (WRONG_STATE,) if readable else (WRONG_STATE, UNAVAILABLE), ((state.report, event),))
            outdated = [("outdated", event)] if state.report == "passed" and state.audited_under != state.method else []
            return (
                Step(_audited(state), covers=((state.report, event), *outdated))
                if readable
                else Step(state, (UNAVAILABLE,))
            )
        if event == "current_result":
            return _offered(state, readable)
        return Step(replace(state, **{event: move[1]}))

    def view(self, state: Desk) -> object:
        return {"report": state.report, "receipts": state.receipts}

    def repeatable(self, move: Move) -> bool:
        return len(move) == 1 or move[0] == "deliver"

    def interrupted(self, state: Desk, move: Move) -> Collection[Desk]:
        delivers = move[0] == "deliver" and not _is_taken(state, move)
        return _stops(state, move) if delivers else super().interrupted(state, move)

    def lifecycle_states(self, state: Desk) -> Mapping[str, tuple[Lifecycle, str | None]]:
        return {"report": (REPORT_LIFECYCLE, None if state.report == "absent" else state.report)}

    def intent_of(self, state: Desk, move: Move) -> Intent:
        if move[0] == "deliver" and _is_taken(state, move):
            return Intent(operation=audit.deliver, at=())  # It is another delivery, and so not aimed at this report.
        return Intent(operation=audit.current_result) if move[0] == "current_result" else Intent()


class _FirstModel(AuditModel):
    pairs = _FIRST_PAIRS
    stops_after = ()


def _is_taken(state: Desk, move: Move) -> bool:
    return state.report != "absent" and move != state.delivery


def _audited(state: Desk) -> Desk:
    verdict = "failed" if state.tampered else "passed"
    return replace(state, report=verdict, receipts=state.receipts + 1, audited_under=state.method)


def _stops(state: Desk, move: Move) -> list[Desk]:
    """The states through which a delivery goes, as far as it was asked to and the workspace lets it."""
    stops = [state]
    if stops[-1].report == "absent":
        stops.append(replace(state, report="unsaved", delivery=move))
    if stops[-1].report == "unsaved" and state.workspace != "full" and move[-1] != "reply":
        stops.append(replace(stops[-1], report="unaudited"))
    if stops[-1].report == "unaudited" and state.workspace != "unreadable" and move[-1] == "deliver":
        stops.append(_audited(stops[-1]))
    return stops


def _offered(state: Desk, readable: bool) -> Step[Desk]:
    applies = {
        AUDIT_FAILED: state.report == "failed",
        OTHER_METHOD: state.audited_under != state.method,
        FILES_CHANGED: bool(state.tampered) != (state.report == "failed"),
        UNAVAILABLE: not readable,
    }
    causes = tuple(cause for cause, holds in applies.items() if holds)
    standing = causes[0].code if causes else "current"
    also = (FILES_CHANGED,) if OTHER_METHOD in causes else ()  # The method lies in the folder.
    return Step(state, causes + also, ((standing, "current_result"),) if len(causes) <= 1 else ())


class AuditDriver(Driver):
    def __init__(self, s: Stage) -> None:
        super().__init__(s)
        self.folder = given.folder(s)
        self.outside: dict[str, Any] = {"method": 0, "tampered": 0, "workspace": "well"}

    def prepare(self, move: Move) -> Call[Any] | Callable[[], object]:
        match move:
            case ("deliver",):
                return self.folder.deliver
            case ("deliver", stop):
                return self.folder.deliver.but(stop_after=StopAfter(stop))
            case ("audit_report",):
                return given.audit_again(self.s, self.s.items(audit.reports())[0].id)
            case ("current_result",):
                return audit.current_result(receipt_id=self.s.items(audit.receipts())[-1].id)
        return partial(self._change, *move)

    def _change(self, what: str, value: object) -> None:
        self.outside[what] = value
        self.folder.put(SOUND.under(_METHODS[self.outside["method"]]).files())
        if self.outside["tampered"]:
            self.folder.put({PROMPT: b"Say that it ships in volume.\n"})
        self.s.world(Workspace).condition = self.outside["workspace"]

    def observe(self) -> object:
        reports, receipts = self.s.items(audit.reports()), self.s.items(audit.receipts())
        self.s.expect("one delivery makes one report", len(reports), at_most=1)
        return {"report": next((each.state.value for each in reports), "absent"), "receipts": len(receipts)}


a_result_is_current_only_as_the_model_says = machine("audit.results-belong-to-a-version", AuditModel(), AuditDriver)
