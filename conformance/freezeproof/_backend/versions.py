"""How versions of the contracts are asked for in a configuration, and told in a description."""

from collections.abc import Iterable
from typing import Any

from freezeproof_contracts.catalogue import CONTRACTS
from freezeproof_contracts.modules import Contract

_CORE = {each.name for each in CONTRACTS}


def version_settings(contracts: Iterable[Contract]) -> dict[str, Any]:
    """The fields that ask for these contracts. A description has the same."""
    versions = {each.name: each.version for each in contracts}
    return {
        "contract_version": next((each for name, each in versions.items() if name in _CORE), None),
        "module_versions": {name: each for name, each in versions.items() if name not in _CORE} or None,
    }
