"""What evaluation's checks need from other owners: a judge, and some business to do."""

import json
import re
from typing import Any

from freezeproof.checks import Stage
from freezeproof_contracts.domain.records import AdmissionReceipt, Kind
from freezeproof_contracts.evaluation.runs import CalibrationExample, JudgeConfig, Metric
from freezeproof_contracts.operations import Call
from freezeproof_contracts.versions import V2
from freezeproof_faults.world.models import Models
from freezeproof_scenarios.domain import given as domain_given
from freezeproof_scenarios.model_gateway import given as gateway_given


def admission(s: Stage) -> Call[AdmissionReceipt]:
    return domain_given.admission(s, domain_given.matter(s), domain_given.draft(Kind.DOCUMENT, "lease"))


def working_judge(s: Stage, model_version: str = "1") -> JudgeConfig:
    """A qualified, well calibrated model that believes an answer which says `Worth 0.5`."""
    gateway_given.model(s, "bench", model="arbiter", model_version=model_version, roles=["judge"])
    s.world(Models).script("bench", text=_ruling)
    return JudgeConfig(
        role="judge",
        provider="bench" if s.speaks(V2) else None,
        model="arbiter",
        model_version=model_version,
        prompt="Score the answer.",
        rubric="Full marks for a sound one.",
        calibration=[CalibrationExample(input="Is the notice in time?", answer="Worth 1.0.", score=1)],
    )


def _ruling(prompt: str) -> str:
    worth = re.search(r"Worth ([0-9]\.[0-9]+)", prompt)
    return json.dumps({"score": float(worth[1]) if worth else 0})


def judged_by(judge: JudgeConfig, **changes: Any) -> dict[str, Any]:
    """The part of a run's configuration that has it scored by this judge alone."""
    return {"metrics": {Metric.JUDGE: 1}, "judge": judge.model_copy(update=changes)}
