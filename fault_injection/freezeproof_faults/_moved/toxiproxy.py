"""Now `freezeproof_faults._network.toxiproxy`."""

from freezeproof_faults._network.toxiproxy import *
