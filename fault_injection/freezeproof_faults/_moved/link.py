"""Now `freezeproof._backend.link`."""

from freezeproof._backend.link import *
