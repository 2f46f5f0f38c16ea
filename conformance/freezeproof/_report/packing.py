"""The runs of a check, packed for the page. They are most of it, and shrink tenfold; it unpacks them when asked."""

import base64
import gzip
import json
from collections.abc import Callable
from typing import Any

from freezeproof._evidence.report import CheckResult
from freezeproof._evidence.runs import Run, RunHistory, Verdict
from freezeproof._report.steps import steps_of
from freezeproof._report.story import story_of

_MOST_STEPS = 1500
_STEPS_AFTER_A_VIOLATION = 100


def run_name(run: Run) -> str:
    return run.task.title.removeprefix(run.task.check).strip()[1:-1] or (
        "the recording, with no fault" if run.found is not None else "its only run"
    )


def packed(check: CheckResult, history_of: Callable[[Run], RunHistory], *, every_body: bool) -> str:
    """Every run has its steps. Requests and replies are kept for those that did not pass, and for one that did."""
    typical = min(check.runs, key=lambda r: (not (r.window and r.window.side == "inside"), r.found is not None))
    runs = [
        _run(history_of(run), every_body or run is typical or run.verdict is not Verdict.PASS) for run in check.runs
    ]
    return base64.b64encode(gzip.compress(json.dumps(runs, separators=(",", ":")).encode(), 6, mtime=0)).decode()


def _run(history: RunHistory, bodies: bool) -> dict[str, Any]:
    run, steps = history.run, steps_of(history)
    story = story_of(history) if run.violation else None
    suspects = {each.number for each in story.suspect.steps} if story and story.suspect else set()
    end = story.steps[-1].number + _STEPS_AFTER_A_VIOLATION if story and story.steps else len(steps)
    told = {each.number for each in story.steps} if story else set()
    kept = [each for each in steps if end - _MOST_STEPS < each.number <= end or each.number in told]
    violated = {each.clause for each in run.all_violations}
    return {
        "mark": run.task.mark,
        "name": run_name(run),
        "verdict": run.verdict,
        "reason": run.reason,
        "faults": [f"{each.kind}: {each.where}" for each in run.faults],
        "window": run.window and f"The kill fell {run.window.side}: {run.window.text}",
        "assertions": [[each.text, each.assumed] for each in run.clauses if each.text not in violated],
        "omitted": history.omitted_events + len(steps) - len(kept),
        "file": None if bodies else run.task.history_file,
        "steps": [
            [
                step.number,
                round(step.event.at_ms),
                "violated" if step.is_violation else step.event.kind,
                step.event.party,
                step.event.to,
                step.words,
                "suspect" if step.number in suspects else "polling" if step.is_polling else "",
                step.event.data if bodies else {},
            ]
            for step in kept
        ],
    }
