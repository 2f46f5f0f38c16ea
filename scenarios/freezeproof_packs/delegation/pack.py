"""What the harness finds through the entry point."""

from freezeproof.checks import Pack
from freezeproof_packs.delegation.contracts.contract import CONTRACT
from freezeproof_packs.delegation.scenarios.world import Engines, Remotes

PACK = Pack(
    name="delegation",
    contracts=(CONTRACT,),
    checks_package="freezeproof_packs.delegation.scenarios",
    services=(Engines, Remotes),
    not_stores=("delegation/repositories/*", "delegation/worktrees/*"),  # Git and the workers write these.
)
