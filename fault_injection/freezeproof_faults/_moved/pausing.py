"""Now `freezeproof._backend.pausing`."""

from freezeproof._backend.pausing import *
