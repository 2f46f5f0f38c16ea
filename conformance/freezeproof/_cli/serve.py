"""`freezeproof serve`."""

from contextlib import suppress
from typing import Annotated

import typer

from freezeproof._cli.options import BackendOption, ContractVersion

_LINES = {
    "docs": "API docs: {} (press Authorize, and paste the token)",
    "backend": "Your backend alone: {}",
    "everything": "Your backend, the borrowed modules and the fake services: {}",
    "world": "The fake services: {}",
    "database": "Its database: {}",
    "files": "Its files: {}",
}


def serve(
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="On 127.0.0.1. Default: a free one.")] = 0,
    pack: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Serve this pack too. Repeatable.")] = None,
    backend: BackendOption = None,
    contract: ContractVersion = None,
) -> None:
    """Start a backend, to try it by hand.

    The fake services start with it, on 127.0.0.1, and nothing is kept afterwards. Without --backend it is the
    reference, with interactive API docs. Without --contract the reference follows version 1.0, so it accepts some calls
    that 2.0 forbids.
    """
    from freezeproof._engine import serving
    from freezeproof._engine.backend_file import Backend
    from freezeproof._engine.catalogue import packs_in_play

    def announce(addresses: dict[str, str], token: str) -> None:
        for name, words in _LINES.items():
            if name in addresses:
                print(words.format(addresses[name]))
        print(f"\nexport FREEZEPROOF_URL={addresses['url']}\nexport FREEZEPROOF_TOKEN={token}")
        print("\nCtrl-C stops it.", flush=True)

    own = Backend.read(backend) if backend else None
    with suppress(KeyboardInterrupt):
        serving.serve(own, packs_in_play(pack or (), (own and own.file.modules) or ()), contract, port, announce)
