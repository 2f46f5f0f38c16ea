"""How knowledge's records change."""

from freezeproof_contracts.knowledge.records import (
    GenerationState,
    ItemState,
    KnowledgeGeneration,
    ProcessingItem,
)
from freezeproof_contracts.lifecycles import Lifecycle, on
from freezeproof_contracts.versions import V2

DECLARED, PROCESSING, STAGED, SERVING, STALE, SUPERSEDED, FAILED, PARTLY_BUILT, CANCELLED, RETIRING, RETIRED = (
    GenerationState
)

GENERATION = Lifecycle(
    "generation",
    KnowledgeGeneration,
    "state",
    DECLARED,
    (
        *on("process", [DECLARED, PROCESSING], PROCESSING),
        # Partly built: some items are done and others used up their attempts. Failed: any other invalid manifest.
        *on("validate", [PROCESSING], STAGED, PARTLY_BUILT, FAILED),
        *on("activate", [STAGED], SERVING),
        *on("cancel", [DECLARED, PROCESSING, STAGED, CANCELLED], CANCELLED),
        *on("find_corrupt", [SERVING], STALE),
        *on("supersede", [SERVING, STALE], SUPERSEDED),
        *on("find_corrupt", [STAGED], FAILED, since=V2),
        *on("outdate", [SERVING], STALE, since=V2),
        *on("roll_back", [SUPERSEDED], SERVING, since=V2),
        *on("retire", [SUPERSEDED, FAILED, PARTLY_BUILT, CANCELLED, RETIRING], RETIRING, RETIRED, since=V2),
        *on("retire", [RETIRED], RETIRED, since=V2),
    ),
    final=(RETIRED,),
    background=("process", "validate", "find_corrupt", "supersede", "outdate"),
)

_WAITING = [ItemState.PENDING, ItemState.RETRYING]

ITEM = Lifecycle(
    "item",
    ProcessingItem,
    "state",
    ItemState.PENDING,
    (
        # A refused or unanswered write is tried again after the retry wait, up to the limit of attempts.
        *on("process", _WAITING, ItemState.DONE, ItemState.RETRYING, ItemState.FAILED),
        *on("cancel", _WAITING, ItemState.CANCELLED),
    ),
    final=(ItemState.DONE, ItemState.FAILED, ItemState.CANCELLED),
    background=("process",),
)
