"""Knowledge, as the backend sees it."""

from pathlib import Path

from freezeproof_contracts.knowledge.contract import LATEST_CONTRACT
from freezeproof_reference.kit import Job, Owner
from freezeproof_reference.owners.knowledge import (
    erasure,
    generations,
    jobs,
    profiles,
    quotas,
    readiness,
    retrieval,
    service,
    store,
    superseded,
)

OWNER = Owner(
    contract=LATEST_CONTRACT,
    handlers=(
        generations.handles,
        readiness.handles,
        retrieval.handles,
        service.handles,
        superseded.handles,
        profiles.handles,
        quotas.handles,
        erasure.handles,
    ),
    metadata=store.KnowledgeRow.metadata,
    migrations=Path(__file__).with_name("migrations"),
    jobs=(Job(store.ItemRow, jobs.process_item), Job(store.GenerationRow, jobs.validate)),
)
