"""Ids that are only labels: no owner has a record of them."""

import uuid

from freezeproof.checks import Stage


def label(s: Stage, name: str) -> str:
    """It looks like an id and is this tenant's alone, so the law of tenants can ask for it as another's."""
    return uuid.uuid5(uuid.NAMESPACE_OID, f"{s.tenant} {name}").hex
