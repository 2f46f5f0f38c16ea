"""Work that once grew faster than its size. It is counted, and not timed."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from freezeproof_contracts.runtime.records import AnswerPolicy, PlanState, RunState, StepState
from freezeproof_contracts.runtime.steps import DelegatedTask, StepDefinition
from freezeproof_reference.kit.migrations import migrate
from freezeproof_reference.kit.settings import Build
from freezeproof_reference.kit.store import Store, Unit
from freezeproof_reference.owners.runtime import control, jobs
from freezeproof_reference.owners.runtime.owner import OWNER
from freezeproof_reference.owners.runtime.store import PlanRow, RunRow, StepRow

NOW = datetime(2026, 1, 1, tzinfo=UTC)
CONTEXT = SimpleNamespace(
    speaks=lambda version: True, hash=lambda spec, source: spec.of(source), backend=SimpleNamespace(build=Build())
)


def chain(length):
    return [
        StepDefinition(name=f"s{n}", task=DelegatedTask(), depends_on=[f"s{n - 1}"] if n else []) for n in range(length)
    ]


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.needs("postgres"))])
def store(request, tmp_path):
    """With a run of thirty steps, of which the first ten have made an admission."""
    postgres = request.getfixturevalue("postgres") if request.param == "postgres" else None
    store = Store(OWNER.name, tmp_path, postgres and postgres.url(postgres.create()), lambda: NOW)
    migrate(store, (OWNER.migrations,))
    with store.transaction("lock") as session:
        db = Unit(session, "tenant", NOW)
        words = ["idempotency_key", "command_hash", "matter_id", "budget_limit", "principal", "authorization_id"]
        fields = {**dict.fromkeys([*words, "trace_id"], "1"), "input": {}, "answer_policy": next(iter(AnswerPolicy))}
        both = {"document_version_ids": []}
        db.add(
            RunRow(id="run", state=RunState.RUNNING, active_plan_version_id="plan", security_epoch=0, **fields, **both)
        )
        fields = {"number": 1, "status": PlanState.ACTIVATED, "plan_hash": "1", "expected_domain_version": 0}
        control.add_first_attempts(db, db.add(PlanRow(id="plan", run_id="run", steps=chain(30), **fields, **both)))
        for step in db.all(StepRow)[:10]:
            step.state, step.output_hash = StepState.ACCEPTED, f"any:{'0' * 64}"
            step.refs = step.refs.model_copy(update={"admission_receipt_id": step.id})
    yield store
    store.engine.dispose()


def test_moving_a_run_on_loads_only_the_steps_concerned(store):
    loaded = set()
    with store.transaction("lock") as session:
        sa.event.listen(session, "loaded_as_persistent", lambda _, row: loaded.add(getattr(row, "step", None)))
        db = Unit(session, "tenant", NOW)
        control.advance(control.Control(CONTEXT, db, db.get(RunRow, "run")))

        assert loaded - {None} == {"s9", "s10"}
        assert [step.step for step in db.all(StepRow, state=StepState.DISPATCHED)] == ["s10"]


def test_a_turn_has_the_store_count_its_plans_admissions(store, monkeypatch):
    monkeypatch.setattr(jobs, "on_behalf_of", lambda ctx, run: ctx)
    adapter, parsed = StepRow.refs.type.adapter, []
    validate = adapter.validate_python
    with store.transaction(None) as session:
        db = Unit(session, "tenant", NOW)
        step = db.find(StepRow, step="s10")
        monkeypatch.setattr(adapter, "validate_python", lambda value: parsed.append(value) or validate(value))

        assert jobs.turn_at(CONTEXT, db, step).own_admissions == 10
        assert len(parsed) <= 1


def test_a_plan_is_parsed_once_until_it_changes(store):
    def steps():
        with store.transaction(None) as session:
            return Unit(session, "tenant", NOW).get(PlanRow, "plan").steps

    assert steps() == chain(30)
    assert steps() is steps()
    with store.transaction("lock") as session:
        Unit(session, "tenant", NOW).get(PlanRow, "plan").steps = chain(2)
    assert steps() == chain(2)
