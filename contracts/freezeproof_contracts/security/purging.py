"""The owners that a purge reaches."""

from typing import Any, cast

from freezeproof_contracts.catalogue import LATEST_CONTRACTS
from freezeproof_contracts.erasure import ERASE, Erased
from freezeproof_contracts.operations import Operation
from freezeproof_contracts.security.records import OWNER_PREFIX

ERASERS: dict[str, Operation[..., Erased]] = {
    OWNER_PREFIX + contract.name: cast(Any, operation)
    for contract in LATEST_CONTRACTS
    for operation in contract.operations
    if operation.name == ERASE
}
"""Each owner's `erase`, by the owner's name as a store."""
