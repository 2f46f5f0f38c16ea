"""The runtime, as the backend sees it."""

from pathlib import Path

from freezeproof_contracts.runtime.contract import LATEST_CONTRACT
from freezeproof_reference.kit import Job, Owner
from freezeproof_reference.owners.runtime import answers, erasure, jobs, reads, service, store, subgraphs

OWNER = Owner(
    contract=LATEST_CONTRACT,
    handlers=(service.handles, answers.handles, reads.handles, subgraphs.handles, erasure.handles),
    metadata=store.RuntimeRow.metadata,
    migrations=Path(__file__).with_name("migrations"),
    jobs=(Job(store.RunRow, jobs.steer_run), Job(store.DispatchRow, jobs.drive_branch)),
)
