"""What the harness finds through the entry point."""

from freezeproof.checks import Pack
from freezeproof_packs.research.contracts.contract import LATEST_CONTRACT
from freezeproof_packs.research.scenarios.world import Advisor, Mirror, OfficialSource, Recall

PACK = Pack(
    name="research",
    contracts=(LATEST_CONTRACT,),
    checks_package="freezeproof_packs.research.scenarios",
    services=(OfficialSource, Mirror, Recall, Advisor),
)
