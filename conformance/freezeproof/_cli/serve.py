"""`freezeproof serve`."""

from contextlib import suppress
from typing import Annotated

import typer

from freezeproof._cli.options import ContractVersion


def serve(
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="On 127.0.0.1. Default: a free one.")] = 0,
    pack: Annotated[list[str] | None, typer.Option(metavar="NAME", help="This pack's owners too. Repeatable.")] = None,
    contract: ContractVersion = None,
) -> None:
    """Start the reference and the world on loopback, with interactive API docs. Nothing is kept afterwards.

    Without --contract it keeps to the first version, and so refuses nothing that a later one forbids.
    """
    from freezeproof._engine import serving
    from freezeproof._engine.catalogue import packs_in_play

    def announce(url: str, world_url: str, token: str) -> None:
        print(f"API docs: {url}/docs (press Authorize, and paste the token)\nThe world: {world_url}\n")
        print(f"export FREEZEPROOF_URL={url}\nexport FREEZEPROOF_TOKEN={token}\n\nCtrl-C stops it.", flush=True)

    with suppress(KeyboardInterrupt):
        serving.serve(packs_in_play(pack or (), ()), contract, port, announce)
