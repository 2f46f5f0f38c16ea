"""The guard that every lifecycle shares."""

from freezeproof_contracts.lifecycles import Lifecycle
from freezeproof_contracts.problems import WRONG_STATE


def require_transition(lifecycle: Lifecycle, state: str, event: str) -> None:
    if not lifecycle.allows(state, event):
        raise WRONG_STATE(f"the {lifecycle.name} is {state}, which does not allow {event}")
