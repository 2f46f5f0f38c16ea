"""Evaluation, as the backend sees it."""

from pathlib import Path

from freezeproof_contracts.evaluation.contract import LATEST_CONTRACT
from freezeproof_reference.kit import Job, Owner
from freezeproof_reference.owners.evaluation import events, experiments, jobs, materials, pipeline, service, store

OWNER = Owner(
    contract=LATEST_CONTRACT,
    handlers=(events.handles, service.handles, materials.handles, experiments.handles),
    metadata=store.EvaluationRow.metadata,
    migrations=Path(__file__).with_name("migrations"),
    jobs=(Job(store.RunRow, jobs.score), Job(store.EnvelopeRow, events.give_up_on_event)),
    process=pipeline.running,
)
