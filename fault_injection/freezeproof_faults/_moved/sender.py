"""Now `freezeproof_faults._http.sender`."""

from freezeproof_faults._http.sender import *
