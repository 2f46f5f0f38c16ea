"""Each writing operation of evaluation, killed at every boundary."""

from dataclasses import replace
from typing import Any

from freezeproof.checks import Stage, Write, sweep
from freezeproof_contracts.evaluation import operations as evaluation
from freezeproof_contracts.evaluation.datasets import DatasetVersion, Material
from freezeproof_contracts.evaluation.records import Variable
from freezeproof_contracts.evaluation.runs import Subject
from freezeproof_contracts.evaluation.telemetry import Redaction
from freezeproof_contracts.ids import MatterId, VersionId
from freezeproof_contracts.operations import Call
from freezeproof_contracts.versions import V2
from freezeproof_scenarios.evaluation import given, outages
from freezeproof_scenarios.evaluation._events import event, profile
from freezeproof_scenarios.evaluation._systems import experiment_on_nothing
from freezeproof_scenarios.evaluation.given import case
from freezeproof_scenarios.evaluation.population import populate

_DATASET = "leases"
_QUOTED = Material(matter_id=MatterId("a-matter"), version_id=VersionId("a-version"))


def _quoting(s: Stage) -> dict[str, Any]:
    return {"materials": [_QUOTED]} if s.speaks(V2) else {}


def _write(s: Stage, call: Call[Any]) -> Write:
    lists: list[Call[Any]] = [evaluation.datasets(), evaluation.runs(), evaluation.releases()]
    return Write(call, lambda: {each.operation.name: s.items(each) for each in lists})


def _drafting(s: Stage) -> Call[DatasetVersion]:
    given.readable(s)
    cases = [case("a"), case("b", **_quoting(s))]
    return evaluation.draft_dataset(idempotency_key=s.key(), dataset=_DATASET, cases=cases)


def _publish_profile(s: Stage) -> Write:
    """No read shows profiles, but the reply's number tells whether one was stored twice."""
    profile(s)
    return Write(evaluation.publish_profile(idempotency_key=s.key(), redaction=Redaction()), tuple)


def _record_event(s: Stage) -> Write:
    return Write(event(s), lambda: s.items(evaluation.timeline()))


def _draft_dataset(s: Stage) -> Write:
    return _write(s, _drafting(s))


def _edit_draft(s: Stage) -> Write:
    cases = [case("b", expected_answer="Otherwise."), case("c"), case("d", **_quoting(s))]
    return _write(s, evaluation.edit_draft(dataset_version_id=s.call(_drafting(s)).id, cases=cases))


def _publish_dataset(s: Stage) -> Write:
    given.dataset(s, name=_DATASET)
    return _write(s, evaluation.publish_dataset(dataset_version_id=s.call(_drafting(s)).id))


def _start_run(s: Stage) -> Write:
    samples = [given.sample("a"), given.sample("b", **_quoting(s))]
    return replace(_write(s, given.starting(s, given.dataset(s), samples)), starts_work=True)


def _abort_run(s: Stage) -> Write:
    run = s.call(given.starting(s, given.dataset(s), **given.unhurried(s)))
    return _write(s, evaluation.abort_run(run_id=run.id))


def _assess_release(s: Stage) -> Write:
    return _write(s, given.assessing(s, given.run(s, given.dataset(s))))


def _compare(s: Stage) -> Write:
    version = given.dataset(s, [case("a")])
    arms = [given.run(s, version, subject=Subject(commit=each)) for each in ("old", "new")]
    return _write(s, given.comparing(s, Variable.SUBJECT, *arms))


def _start_experiment(s: Stage) -> Write:
    call = experiment_on_nothing(s, given.dataset(s, [case("a")]))
    lists: list[Call[Any]] = [evaluation.datasets(), evaluation.runs(), evaluation.experiment_plans()]
    return Write(call, lambda: {each.operation.name: s.items(each) for each in lists}, starts_work=True)


def _erase(s: Stage) -> Write:
    run = given.run(s, given.dataset(s, [case("a", materials=[_QUOTED]), case("b")]))
    lists: list[Call[Any]] = [evaluation.datasets(), evaluation.samples(run_id=run.id)]
    erase = evaluation.erase(subject=_QUOTED.version_id)
    return Write(erase, lambda: {each.operation.name: s.items(each) for each in lists})


SWEEP = sweep(
    "evaluation.model",
    {
        evaluation.publish_profile: _publish_profile,
        evaluation.record_event: _record_event,
        evaluation.draft_dataset: _draft_dataset,
        evaluation.edit_draft: _edit_draft,
        evaluation.publish_dataset: _publish_dataset,
        evaluation.start_run: _start_run,
        evaluation.abort_run: _abort_run,
        evaluation.assess_release: _assess_release,
        evaluation.compare: _compare,
        evaluation.start_experiment: _start_experiment,
        evaluation.erase: _erase,
    },
    populate=populate,
    failures=outages.FAILURES,
)
