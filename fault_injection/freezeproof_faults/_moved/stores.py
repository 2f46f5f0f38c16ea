"""Now `freezeproof_faults._stores`."""

from freezeproof_faults._stores import *
