"""What the pipeline's work may come to when a call fails."""

from collections.abc import Sequence

from freezeproof.checks import Exchange, Failures, Stage, Write
from freezeproof_packs.pipeline.contracts import directing
from freezeproof_packs.pipeline.contracts import operations as pipeline
from freezeproof_packs.pipeline.contracts.records import Status, StepState
from freezeproof_packs.pipeline.scenarios import directed
from freezeproof_packs.pipeline.scenarios.given import Run


def _run_of(s: Stage, write: Write) -> Run | None:
    return Run(s, write.call.payload()["run_id"]) if write.call.operation is pipeline.approve else None


def _ending(s: Stage, write: Write) -> object:
    """A step that waits for a model may rightly leave more events."""
    if (run := _run_of(s, write)) is None:
        return write.records()
    steps = [each.state for each in run.steps()]
    return {"status": run.status(), "steps": steps, "gates": [each.state for each in run.gates()]}


def _setback(s: Stage, write: Write, failed: Sequence[Exchange]) -> str | None:
    if write.call.operation is directing.analyze and len(failed) >= s.limits.max_attempts:
        states = [each.state for each in directed.analyses(Run(s, write.call.payload()["run_id"]))]
        return "the analysis failed, with the model's attempts used up" if states == ["failed"] else None
    run = _run_of(s, write)
    if run and run.status() is Status.FAILED and len(failed) >= s.limits.max_attempts:
        return "failed, with the model's attempts used up"
    if run and run.status() is Status.INTERRUPTED:
        run.send("recover")
        s.settle("pipeline", "model-gateway")
        drafted = sum(each.state is StepState.SUCCEEDED for each in run.steps()) == 1
        return "interrupted, until a person recovers it" if drafted and run.status() is Status.WAITING else None
    return None


FAILURES = Failures(ending=_ending, setback=_setback)
