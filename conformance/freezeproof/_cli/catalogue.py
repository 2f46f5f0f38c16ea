"""`freezeproof list`."""

from typing import Annotated

import typer

from freezeproof._cli.options import ContractVersion, Modules, Only, Packs


def list_(
    module: Modules = None,
    only: Only = None,
    pack: Packs = None,
    records: Annotated[bool, typer.Option("--records", help="List the record types instead.")] = False,
    contract: ContractVersion = None,
) -> None:
    """List the requirements."""
    from freezeproof._cli.terminal import say, table, text
    from freezeproof._engine.catalogue import Choice, at_version, installed_packs

    choice = Choice(tuple(pack or ()), tuple(module or ()), tuple(only or ()))
    packs = at_version(choice.in_play(), contract)
    contracts = {contract.name: contract for each in packs for contract in each.contracts}
    if records:
        shapes = [
            (name, shape) for name in choice.modules_under_test(list(contracts)) for shape in contracts[name].records
        ]
        table(["record", ""], [[f"{name}.{s.__name__}", (s.__doc__ or "").partition("\n")[0]] for name, s in shapes])
    else:
        rows = choice.rows(packs, list(contracts))
        cells = [[row.id, " ".join(map(str, row.sections)), row.needs or "", row.situation] for row in rows]
        table(["id", "sections", "fault", "situation"], cells)
    if choice == Choice() and (others := [name for name, each in installed_packs().items() if not each.by_default]):
        say(text(f"More are shown by --pack NAME: {', '.join(others)}", "dim"))
