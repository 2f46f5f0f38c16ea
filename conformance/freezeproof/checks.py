"""What checks, state machines and packs are written with."""

from freezeproof._checks.check import Check, check, checks_in
from freezeproof._checks.pack import Pack
from freezeproof._checks.pending import Held, Pending
from freezeproof._checks.stage import Stage
from freezeproof._laws.declaring import sweep
from freezeproof._search.machine import machine
from freezeproof._search.model import Driver, Intent, Model, Move, Step, pairs_of
from freezeproof._search.situations import Failures, Write
from freezeproof_faults.boundaries import EVERYWHERE, At, call, commit
from freezeproof_faults.messages import Exchange, HttpReply

__all__ = [
    "EVERYWHERE",
    "At",
    "Check",
    "Driver",
    "Exchange",
    "Failures",
    "Held",
    "HttpReply",
    "Intent",
    "Model",
    "Move",
    "Pack",
    "Pending",
    "Stage",
    "Step",
    "Write",
    "call",
    "check",
    "checks_in",
    "commit",
    "machine",
    "pairs_of",
    "sweep",
]
