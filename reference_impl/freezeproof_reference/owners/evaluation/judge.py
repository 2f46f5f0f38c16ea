"""Asks a run's judge, through model-gateway."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from pydantic import BaseModel, ValidationError

from freezeproof_contracts.evaluation.datasets import Material
from freezeproof_contracts.evaluation.runs import PLACES, JudgeConfig, Obstacle, Score
from freezeproof_contracts.hashing import TEXT_HASH
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.operations import Message
from freezeproof_contracts.model_gateway.records import RequestState, Result
from freezeproof_contracts.problems import UNAVAILABLE
from freezeproof_contracts.versions import V2
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.evaluation.store import RunRow


class Ruling(BaseModel):
    score: Score


class Unusable(Exception):
    """The judge cannot be relied on for the rest of this run. A `Refusal`, in contrast, is worth another try."""

    def __init__(self, obstacle: Obstacle) -> None:
        self.obstacle = obstacle


_SCHEMA = Ruling.model_json_schema()


def agreement(ctx: Context, run: RunRow, config: JudgeConfig) -> float:
    errors = [
        abs(ask(ctx, run, config, f"calibration/{number}", example.input, example.answer) - example.score)
        for number, example in enumerate(config.calibration)
    ]
    return round(1 - fmean(errors), PLACES)


def request_key(run: RunRow, item: str) -> str:
    """The same after a crash, so that the gateway replays the ruling and nothing is judged or paid for twice."""
    return f"evaluation/{run.id}/{item}"


def lineage(config: JudgeConfig, materials: Sequence[Material]) -> dict[str, Any]:
    """What the gateway needs to know of a request since contract 2.0."""
    matters = {each.matter_id for each in materials}
    return {
        "prompt_template_version": TEXT_HASH.of({"text": [config.prompt, config.rubric]}),
        "sources": list(dict.fromkeys(each.version_id for each in materials)) or None,
        "matter_id": matters.pop() if len(matters) == 1 else None,
    }


def ask(
    ctx: Context,
    run: RunRow,
    config: JudgeConfig,
    item: str,
    question: str,
    answer: str,
    materials: Sequence[Material] | None = None,
) -> float:
    more = lineage(config, materials or ()) if ctx.speaks(V2) else {}
    ctx = ctx.acting_for(run.principal)
    budget = ctx.call(gateway.open_budget(idempotency_key=f"evaluation/{run.id}", limit=config.budget))
    request = ctx.call(
        gateway.complete(
            idempotency_key=request_key(run, f"{item}/2" if more else item),  # An earlier request had fewer fields.
            role=config.role,
            provider=config.provider,
            operation="judge",
            # The answer has a turn of its own, apart from the instructions, since it may try to give some.
            messages=[
                Message(role="system", content=config.prompt),
                Message(role="system", content=config.rubric),
                Message(role="user", content=question),
                Message(role="user", content=answer),
            ],
            budget_id=budget.id,
            output_schema=_SCHEMA,
            max_output_tokens=64,
            seed=run.config.seed,
            data_class=run.data_class,
            eval_run_id=run.id,
            **more,
        )
    )
    if request.state is RequestState.PENDING:
        raise UNAVAILABLE("the judge has not answered yet")
    if request.result is None:
        raise Unusable(Obstacle.JUDGE_UNAVAILABLE)
    require_same_judge(config, request.result)
    try:
        return Ruling.model_validate_json(request.result.text).score
    except ValidationError:
        raise Unusable(Obstacle.JUDGE_UNAVAILABLE) from None


def require_same_judge(config: JudgeConfig, result: Result) -> None:
    if (result.model, result.model_version) != (config.model, config.model_version):
        raise Unusable(Obstacle.JUDGE_CHANGED)
