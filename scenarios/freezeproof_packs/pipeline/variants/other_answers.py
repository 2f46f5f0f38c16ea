"""The reference owner, but wherever the contract allows several answers it gives another."""

import json
from collections.abc import Iterable
from dataclasses import replace

from fastapi import FastAPI

from freezeproof_packs.pipeline.contracts.records import Place, Policy
from freezeproof_packs.pipeline.reference import advice, inspection, jobs, layout, service
from freezeproof_packs.pipeline.reference.advice import _places, repair_path
from freezeproof_packs.pipeline.reference.inspection import modules_at
from freezeproof_packs.pipeline.reference.jobs import fitted
from freezeproof_packs.pipeline.reference.model_calls import Outcome
from freezeproof_packs.pipeline.reference.planning import Facts
from freezeproof_packs.pipeline.reference.rules import Slot
from freezeproof_packs.pipeline.reference.runs import RunState
from freezeproof_packs.pipeline.reference.service import adopt_policy
from freezeproof_packs.pipeline.reference.steps import MODULES, StepModule
from freezeproof_packs.pipeline.reference.store import StepRow
from freezeproof_reference import app


def create_app() -> FastAPI:
    _vary()
    return app.create_app()


def create_rehearsal() -> FastAPI:
    from freezeproof_reference import rehearsal  # It is slow to import, and only an upgrade needs it.

    _vary()
    return rehearsal.create_app()


def _vary() -> None:
    advice._places = _places_from_last_to_first
    advice.repair_path = _the_plan_is_mended_first
    inspection.modules_at = _modules_from_last_to_first
    jobs.fitted = _json_is_indented
    service.adopt_policy = _a_new_gate_opens_at_once


def _places_from_last_to_first(slots: Iterable[Slot]) -> list[Place]:
    """Of a workspace, "lists of places have no order"; and what is affected is listed "in any order"."""
    return _places(slots)[::-1]


def _the_plan_is_mended_first(facts: Facts, affected: set[Slot]) -> list[Slot]:
    """Of the repair path, only: "Each comes after those that make its inputs"."""
    return sorted(repair_path(facts, affected), key=lambda slot: layout.INPUTS_FIRST.index(slot.type))


def _modules_from_last_to_first(facts: Facts, chapter: int) -> list[StepModule]:
    """Of an inspection: "One for each place that a step makes there, in any order"."""
    return modules_at(facts, chapter)[::-1]


def _json_is_indented(state: RunState, step: StepRow, outcome: Outcome) -> Outcome:
    """Of a step's answer: "JSON may be laid out anew"."""
    outcome = fitted(state, step, outcome)
    if outcome.text and MODULES[step.kind].answer:
        return replace(outcome, text=json.dumps(json.loads(outcome.text), indent=2, ensure_ascii=False))
    return outcome


def _a_new_gate_opens_at_once(state: RunState, policy: Policy) -> None:
    """Of `set_policy`: "A gate that the new policy calls for may open at once"."""
    adopt_policy(state, policy)
    if not (state.run.halt or state.active):
        state.ask(state.plan().questions)
