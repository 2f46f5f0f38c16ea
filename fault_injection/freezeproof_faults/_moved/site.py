"""Now `freezeproof_faults._workspace`."""

from freezeproof_faults._workspace import *
from freezeproof_faults._workspace import Workspace

Site = Workspace
