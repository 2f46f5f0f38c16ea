"""Application, as the backend sees it."""

from pathlib import Path

from freezeproof_contracts.application.contract import LATEST_CONTRACT
from freezeproof_reference.kit import Job, Owner
from freezeproof_reference.owners.application import (
    agents,
    erasing,
    jobs,
    outbox,
    publishing,
    reading,
    replanning,
    retiring,
    sending,
    service,
    store,
)

OWNER = Owner(
    contract=LATEST_CONTRACT,
    handlers=(
        agents.handles,
        service.handles,
        publishing.handles,
        outbox.handles,
        sending.handles,
        reading.handles,
        replanning.handles,
        retiring.handles,
        erasing.handles,
    ),
    metadata=store.ApplicationRow.metadata,
    migrations=Path(__file__).with_name("migrations"),
    jobs=(Job(store.InvocationRow, jobs.advance), Job(store.DeliveryRow, sending.send)),
)
