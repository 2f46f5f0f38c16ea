"""`freezeproof-reference`: the reference as a plain command, configured as any backend is."""

import argparse
import os

import uvicorn

from freezeproof_reference._head_limit import LimitedHead
from freezeproof_reference.kit.settings import BadSettings


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Serve the reference backend on 127.0.0.1. It is configured by FREEZEPROOF_PORT, "
        "FREEZEPROOF_DATA_DIR, FREEZEPROOF_WORLD_URL and FREEZEPROOF_CONFIG, and optionally FREEZEPROOF_DATABASE_URL, "
        "FREEZEPROOF_PEERS_URL and FREEZEPROOF_COMMIT_HOOK_URL."
    )
    parser.add_argument("--rehearsal", action="store_true", help="run the second build of the upgrade rehearsal")
    parser.add_argument("--roll-back", action="store_true", help="first undo what the rehearsal did to the stores")
    options = parser.parse_args()
    port = os.environ.get("FREEZEPROOF_PORT", "")
    if not port.isdecimal() or not 0 < int(port) < 65536:
        parser.error("set FREEZEPROOF_PORT to the port to listen on, or try the reference with `freezeproof serve`")
    if options.roll_back:
        from freezeproof_reference.rehearsal import create_rollback as create
    elif options.rehearsal:
        from freezeproof_reference.rehearsal import create_app as create
    else:
        from freezeproof_reference.app import create_app as create
    try:
        app = create()
    except BadSettings as error:
        parser.error(str(error))
    uvicorn.run(
        app,
        host="127.0.0.1",
        port=int(port),
        http=LimitedHead,
        log_level="warning",
        lifespan="on",
        timeout_keep_alive=75,
    )
