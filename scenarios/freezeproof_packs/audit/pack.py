"""What the harness finds through the entry point."""

from freezeproof.checks import Pack
from freezeproof_packs.audit.contracts.contract import LATEST_CONTRACT
from freezeproof_packs.audit.scenarios.feeds import Feeds
from freezeproof_packs.audit.scenarios.workspace import Workspace

PACK = Pack(
    name="audit",
    contracts=(LATEST_CONTRACT,),
    checks_package="freezeproof_packs.audit.scenarios",
    services=(Workspace, Feeds),
)
