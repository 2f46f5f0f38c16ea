"""Now `freezeproof_faults._network.ports`."""

from freezeproof_faults._network.ports import *
