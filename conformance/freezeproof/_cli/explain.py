"""`freezeproof explain`."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from freezeproof._cli.options import ContractVersion

if TYPE_CHECKING:
    from freezeproof._checks.pack import Pack
    from freezeproof_contracts.modules import Contract
    from freezeproof_contracts.tracing import Item


def explain(
    id: Annotated[
        str, typer.Argument(metavar="ID", help="A module, or a requirement such as effects.replay-same-action.")
    ],
    contract: ContractVersion = None,
    every_item: Annotated[bool, typer.Option("--all", help="For a module, show the covered items too.")] = False,
    brief: Annotated[bool, typer.Option("--brief", help="Do not run the checks to show what they do.")] = False,
) -> None:
    """Explain a requirement or a module.

    For a requirement, it shows each statement that must hold, and what the checks do to a backend. For a module, it
    shows what the contract leaves out of the design on which it is based.
    """
    from freezeproof._engine.catalogue import at_version, installed_packs, require_known

    packs = at_version(list(installed_packs().values()), contract)
    contracts = {each.name: each for pack in packs for each in pack.contracts}
    if id in contracts:
        _module(contracts[id], packs, every_item)
    else:
        require_known("requirement", [id], [*(row.id for pack in packs for row in pack.requirements), *contracts])
        _row(id, packs)
        _checks(id, packs, brief)


def _module(contract: "Contract", packs: Sequence["Pack"], every_item: bool) -> None:
    from freezeproof._cli.terminal import say, text
    from freezeproof._engine.traces import outlines
    from freezeproof._report import coverage

    say(text(contract.name, "bold"), f"(contract {contract.version})")
    say(contract.purpose)
    trace = outlines([contract], packs).get(contract.name)
    if trace is None:
        say("It has no trace.toml, so nothing says how much of its design document it covers.")
        return
    say(text("Source:", "dim"), coverage.cited(trace.source))
    say(f"{coverage.counted(trace.items)}. {coverage.how_far_to_trust(trace.source, trace.items)}")
    _items(trace.items if every_item else coverage.left_out(trace.items))


def _items(items: Iterable["Item"]) -> None:
    from freezeproof._cli.terminal import say, text

    for item in items:
        say(text(f"{item.status:<8}", "yellow" if item.reason else "green"), text(f"{item.id}:", "dim"), item.says)
        for heading, words in (("because", item.reason), ("covered by", ", ".join(item.carriers))):
            if words:
                say(text(f"         {heading}:", "dim"), words)


def _row(id: str, packs: Sequence["Pack"]) -> None:
    from freezeproof._cli.terminal import say, text
    from freezeproof._engine.catalogue import checks_of, with_all_clauses
    from freezeproof._engine.traces import read_trace
    from freezeproof_contracts.requirements import SECTIONS

    pack, row = next((pack, row) for pack in packs for row in pack.requirements if row.id == id)
    checks = checks_of(packs, id)
    parts = {
        "Since": f"contract {row.since}" if row.since else "",
        "Situation": row.situation,
        "Must hold": row.must_hold,
        "Needs": f"a {row.needs} fault, recorded in the history" if row.needs else "no fault",
        "Evidence for": "; ".join(f"B14.{number} {SECTIONS[number]}" for number in row.sections),
        "Modules": ", ".join(row.owners),
    }
    say(text(row.id, "bold"), f"(revision {row.revision})")
    for heading, words in parts.items():
        if words:
            say(text(f"{heading + ':':<13}", "dim"), words)
    for clause in with_all_clauses(row, checks).clauses:
        say(text(f"  {clause.id}:", "dim"), clause.text)
    served = [
        (f"{contract.name} {item.id}", item.says)
        for contract in pack.contracts
        for item in (read_trace(contract) or (None, ()))[1]
        if any(each.partition("/")[0] == id for each in item.clauses)
    ]
    if served:
        say(text("It covers these items of the design document:", "dim"))
    for name, says in served:
        say(text(f"  {name}:", "dim"), says)


def _checks(id: str, packs: Sequence["Pack"], brief: bool) -> None:
    from freezeproof._cli.terminal import say, text
    from freezeproof._engine.catalogue import checks_of
    from freezeproof._engine.showing import examples, is_shown_by_running
    from freezeproof._report.doings import doings

    pack, checks = next(each for each in packs if any(row.id == id for row in each.requirements)), checks_of(packs, id)
    say(text(f"{'Checks:':<13}", "dim"), ", ".join(check.name.partition(":")[2] for check in checks) or "none yet")
    for check, history in examples(pack, id) if not brief and any(map(is_shown_by_running, checks)) else ():
        run = history.run
        which = [f"case {run.task.case}, one of {len(check.cases)}"] if run.task.case else []
        which += ["at one of the crash points that it finds"] if run.task.point else []
        say("\n" + check.name.partition(":")[2], text(f"({'; '.join(['as it ran on the reference', *which])})", "dim"))
        for verb, words in doings(history):
            say(text(f"  {verb:<8}", "yellow" if verb == "injects" else "dim"), words)
