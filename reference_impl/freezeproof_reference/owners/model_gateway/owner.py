"""The model gateway, as the backend sees it."""

from pathlib import Path

from freezeproof_contracts.model_gateway.contract import LATEST_CONTRACT
from freezeproof_reference.kit import Job, Owner
from freezeproof_reference.owners.model_gateway import erasing, jobs, registry, retiring, service, showing, store

OWNER = Owner(
    contract=LATEST_CONTRACT,
    handlers=(registry.handles, service.handles, showing.handles, retiring.handles, erasing.handles),
    metadata=store.GatewayRow.metadata,
    migrations=Path(__file__).with_name("migrations"),
    jobs=(Job(store.UsageRow, jobs.settle_usage), Job(store.RequestRow, jobs.continue_request)),
)
