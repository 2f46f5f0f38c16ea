"""How an execution changes."""

from freezeproof_contracts.lifecycles import Lifecycle, on
from freezeproof_packs.delegation.contracts.records import Execution, State

EXECUTION = Lifecycle(
    "execution",
    Execution,
    "state",
    State.RUNNING,
    (
        *on("finish", [State.RUNNING], State.FINISHED),
        *on("fail", [State.RUNNING], State.FAILED),
        *on("stop", [State.RUNNING, State.STOPPED], State.STOPPED),
        *on("lose_server", [State.RUNNING], State.LOST),
    ),
    final=(State.FINISHED, State.FAILED, State.STOPPED, State.LOST),
    background=("finish", "fail", "lose_server"),
)
