"""The contracts of the architecture's own owners, and the rules that span them."""

import pkgutil
from importlib import import_module
from importlib.util import find_spec

import freezeproof_contracts
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.requirements import load_requirements
from freezeproof_contracts.versions import V1

LATEST_CONTRACTS: tuple[Contract, ...] = tuple(
    import_module(f"{package.name}.contract").LATEST_CONTRACT
    for package in pkgutil.iter_modules(freezeproof_contracts.__path__, "freezeproof_contracts.")
    if package.ispkg and find_spec(f"{package.name}.contract")
)
LATEST_SYSTEM_REQUIREMENTS = load_requirements("freezeproof_contracts.system")

# Programs that were written for the first version read these.
CONTRACTS = tuple(each.at(V1) for each in LATEST_CONTRACTS)
SYSTEM_REQUIREMENTS = tuple(each for each in LATEST_SYSTEM_REQUIREMENTS if each.since is None)
