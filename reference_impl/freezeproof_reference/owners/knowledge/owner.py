"""Knowledge, as the backend sees it."""

from pathlib import Path

from freezeproof_contracts.knowledge.contract import LATEST_CONTRACT
from freezeproof_reference.kit import Job, Owner
from freezeproof_reference.owners.knowledge import generations, jobs, readiness, retrieval, service, store

OWNER = Owner(
    contract=LATEST_CONTRACT,
    handlers=(generations.handles, readiness.handles, retrieval.handles, service.handles),
    metadata=store.KnowledgeRow.metadata,
    migrations=Path(__file__).with_name("migrations"),
    jobs=(Job(store.ItemRow, jobs.process_item), Job(store.GenerationRow, jobs.validate)),
)
