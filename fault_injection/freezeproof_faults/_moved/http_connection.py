"""Now `freezeproof_faults._http.connection`."""

from freezeproof_faults._http.connection import *
