"""Now `freezeproof._backend.deployment`."""

from typing import Any

import freezeproof_faults._moved.node  # noqa: F401  It gives a rig's nodes their old names.
from freezeproof._backend.deployment import *
from freezeproof._backend.deployment import Deployment
from freezeproof_faults._moved.renaming import add_old_names


class Rig(Deployment):
    def __init__(self, site: Any, services: Any, config: Any, history: Any) -> None:
        super().__init__(site, services, config, history)

    def open(self, casts: Any, *, own_cluster: bool = False) -> None:
        super().open(casts, own_cluster=own_cluster)


add_old_names(Rig, site="workspace")
