"""What the reference finds through the entry point."""

from pathlib import Path

from freezeproof_packs.research.contracts.contract import LATEST_CONTRACT
from freezeproof_packs.research.reference import (
    catalogue,
    executing,
    gathering,
    judging,
    providers,
    reviewing,
    searching,
    service,
    store,
)
from freezeproof_reference.kit import Owner

_PARTS = (executing, gathering, judging, providers, reviewing, searching, service)

OWNERS = (
    Owner(
        contract=LATEST_CONTRACT,
        handlers=tuple(catalogue.gated(each.handles) for each in _PARTS),
        metadata=store.ResearchRow.metadata,
        migrations=Path(__file__).with_name("migrations"),
        rehearsal=Path(__file__).with_name("rehearsal"),
        check_config=catalogue.profile_of,
        by_default=False,
    ),
)
