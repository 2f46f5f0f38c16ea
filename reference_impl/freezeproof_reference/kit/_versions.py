"""Which version of its contract an owner keeps to: the one that the configuration asks for, or else the first."""

from freezeproof_contracts.catalogue import LATEST_CONTRACTS
from freezeproof_contracts.config import Config
from freezeproof_contracts.modules import Contract

_CORE = {each.name for each in LATEST_CONTRACTS}


def version_of(config: Config, contract: Contract) -> str:
    asked = config.contract_version if contract.name in _CORE else (config.module_versions or {}).get(contract.name)
    known = (*contract.earlier, contract.version)
    return asked if asked in known else known[0]


def core_version(config: Config) -> str:
    return version_of(config, LATEST_CONTRACTS[0])
