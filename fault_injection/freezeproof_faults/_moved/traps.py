"""Now `freezeproof_faults._boundaries.traps`."""

from freezeproof_faults._boundaries.traps import *
