"""Now `freezeproof_faults._network.listener`."""

from freezeproof_faults._network.listener import *
from freezeproof_faults._network.listener import Listener

Door = Listener
