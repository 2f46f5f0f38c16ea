"""The domain, as the backend sees it."""

from pathlib import Path

from freezeproof_contracts.domain.contract import LATEST_CONTRACT
from freezeproof_reference.kit import Job, Owner
from freezeproof_reference.owners.domain import erasing, jobs, reading, service, store

OWNER = Owner(
    contract=LATEST_CONTRACT,
    handlers=(service.handles, reading.handles, erasing.handles),
    metadata=store.DomainRow.metadata,
    migrations=Path(__file__).with_name("migrations"),
    jobs=(Job(store.NoticeRow, jobs.send_notice, insists=True),),
)
