"""Ids are long, of uneven length and mixed case, need escaping in a URL, and sort from the newest to the oldest."""

import secrets
import time

from fastapi import FastAPI

from freezeproof_mutants import Original
from freezeproof_mutants._replacing import replace
from freezeproof_reference.kit import store


def apply(app: FastAPI) -> None:
    replace(store.new_id, _urn)


def _urn(original: Original) -> str:
    countdown = 2**63 - time.time_ns()
    return f"urn:Acme/{countdown:X}?a=b&c+d %2F#{secrets.token_urlsafe(6 + secrets.randbelow(6))}=="
