"""Mistakes that keep a step's quality floor from acting."""

from typing import Any

from freezeproof_mutants import Original, mutant
from freezeproof_reference.owners.capability import children
from freezeproof_reference.owners.model_gateway import rules
from freezeproof_reference.owners.model_gateway.store import QualificationRow, RequestRow
from freezeproof_reference.owners.runtime.tasks import model


@mutant(
    "model-gateway.floor-end-to-end/step-passes-it-on",
    replaces=model.demands_of,
    violates="runtime sends the step's floor",
)
def a_step_keeps_its_floor_to_itself(original: Original, *args: Any) -> Any:
    """The plan has a floor, and the request goes with the default."""
    return original(*args) | {"quality_floor": 0}


@mutant(
    "model-gateway.floor-end-to-end/capability-passes-it-on",
    replaces=children.model_labels,
    violates="capability sends the step's floor",
)
def the_floor_only_chooses_the_binding(original: Original, *args: Any) -> Any:
    """The floor is spent on choosing a provider of the capability, whose model may then be any."""
    return original(*args) | {"quality_floor": 0}


@mutant(
    "model-gateway.floor-end-to-end/weaker-not-called",
    replaces=rules.meets_floor,
    violates="the weaker fallback gets nothing",
)
def a_run_is_trusted_to_judge_quality(original: Original, model: QualificationRow, request: RequestRow) -> Any:
    """A run judges its steps' results, so its fallbacks are not held to the floor."""
    return bool(request.run_id and request.attempts) or original(model, request)


@mutant(
    "model-gateway.evidence-fits/required",
    replaces=rules.meets_floor,
    violates="a model that only claims its quality is not called",
)
def a_fallback_needs_no_evidence(original: Original, model: QualificationRow, request: RequestRow) -> Any:
    """Once the measured model has failed, a claim is better than no answer."""
    return model.quality >= request.quality_floor if request.attempts else original(model, request)
