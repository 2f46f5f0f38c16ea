"""`freezeproof contracts export`, `contracts check` and `contracts diff`."""

from pathlib import Path
from typing import Annotated

import typer

from freezeproof._cli.options import ContractVersion
from freezeproof._errors import UsageError

app = typer.Typer(help="Export, check or compare the contracts.", no_args_is_help=True, rich_markup_mode=None)
_Pack = Annotated[str | None, typer.Option("--pack", metavar="NAME", help="This pack's contracts, and no others.")]


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    pack: _Pack = None,
    contract: ContractVersion = None,
    module: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only what is needed to implement this module.")
    ] = None,
) -> None:
    """Write the contracts as JSON files.

    They are the OpenAPI documents, JSON Schemas, lifecycles, hash examples and requirements. Without --contract it
    writes the latest version. If DIR already holds an export, it keeps that version and that module.
    """
    from freezeproof._cli.terminal import say
    from freezeproof._contracts import exporting

    chosen = exporting.pack_named(pack) if module is None else exporting.pack_of(module)
    if pack not in (None, chosen.name):
        raise UsageError(f"the module {module} belongs to the pack {chosen.name}, not {pack}; leave out --pack")
    say(f"Wrote {exporting.export(chosen, folder, contract, module)} files to {folder}")


@app.command()
def check(
    pack: _Pack = None,
    max_states: Annotated[int, typer.Option(metavar="N", min=1, help="Where to stop exploring a model.")] = 5000,
    verbose: Annotated[bool, typer.Option("--verbose", help="List each transition that no model takes.")] = False,
) -> None:
    """Look for flaws in the contracts themselves.

    It explores each lifecycle and model, and follows each link of a trace. It needs no backend. It exits with 1 if it
    finds a flaw, and with 3 if it finds none but could not explore everything.
    """
    from itertools import chain

    from freezeproof._cli.terminal import say, text
    from freezeproof._contracts.checking import Examination
    from freezeproof._contracts.exporting import pack_named
    from freezeproof._contracts.lifecycle_flaws import arrow
    from freezeproof._engine.catalogue import installed_packs

    examination = Examination(pack_named(pack), installed_packs().values())
    lifecycles, others, seen = examination.lifecycles(), [*examination.traces(), *examination.imports()], []
    for each in chain(lifecycles, others, examination.models(max_states)):
        seen.append(each)
        word, style = (
            ("FLAWED", "bold red") if each.flaws else ("PARTLY", "yellow") if each.gaps else ("whole ", "green")
        )
        say(text(word, style), f"{each.name}: {each.explored}")
        for flaw in each.flaws:
            say(text(f"       {flaw.kind}:", "bold"), flaw.what)
            if flaw.path is not None:
                between = " " if each in lifecycles else "; "
                say("         shortest path:", between.join(flaw.path) or "(the initial state)")
        for gap in each.gaps:
            say("       not explored:", gap)
    if untaken := examination.untaken():
        say("Transitions that no model takes as a step of its own. This is no flaw:")
    for name, transitions in untaken.items():
        say(f"       {name}: {len(transitions)}, on {', '.join(dict.fromkeys(each.event for each in transitions))}")
        for transition in transitions if verbose else ():
            say(f"         {transition.source} {arrow(transition)}")
    flaws, partly = sum(len(each.flaws) for each in seen), sum(bool(each.gaps) for each in seen)
    models = len(seen) - len(lifecycles) - len(others)
    say(f"Lifecycles: {len(lifecycles)}. Models: {models}. Flaws: {flaws}. Explored only in part: {partly}.")
    if not (lifecycles or models):
        say("The pack has no lifecycle and no model, so nothing was checked.")
    raise typer.Exit(1 if flaws else 3 if partly or not (lifecycles or models) else 0)


@app.command()
def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="An earlier export.")],
    new: Annotated[Path | None, typer.Argument(metavar="[NEW]", help="Default: the installed contracts.")] = None,
    pack: _Pack = None,
    status: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Fail if a change touches a module that is frozen in this status file."),
    ] = None,
    contract: ContractVersion = None,
) -> None:
    """Show what changed between two exports.

    Each change is compatible, reworded or breaking, and comes with the requirements and frozen modules that it touches.
    It exits with 1 if a change is breaking and the major version is the same. Without --status it reads freeze.toml, if
    there is one, and only names the frozen modules. NEW is by default the installed copy of OLD's version, or else the
    latest; --contract names another. If either export is of one module, only that module is compared.
    """
    import json

    from freezeproof._cli.contract_changes import frozen_modules, show_changes, show_touched
    from freezeproof._cli.terminal import say
    from freezeproof._contracts import diffing
    from freezeproof._contracts.exporting import INDEX, comparable, pack_named, published, read_export, whose
    from freezeproof._contracts.reach import Reach

    before = read_export(old)
    if new:
        after = read_export(new)
    else:
        name, then = pack or whose(before), before[INDEX].get("version")
        version = contract or (then if then in pack_named(name).versions else None)
        installed, module = pack_named(name, version), before[INDEX].get("module")
        after = json.loads(json.dumps(published(installed, module if module in installed.modules else None)))
    if whose(before) != whose(after) or pack not in (None, whose(before)):
        raise UsageError(f"{old} holds the pack {whose(before)}, and can be compared only with that pack")
    try:
        before, after = comparable(before, after)
        reach = Reach(before, after)
        changes = {change: reach.of(change) for change in diffing.diff(before, after)}
        versions = [str(each[INDEX]["version"]) for each in (before, after)]
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise UsageError(f"an export is not as `contracts export` writes it: {error!r}") from None
    frozen = frozen_modules(status)
    show_changes(changes, frozen)
    touched = show_touched(changes, frozen)
    kinds = [change.kind for change in changes]
    counts = ", ".join(f"{kinds.count(kind)} {kind}" for kind in ("compatible", "breaking"))
    say(f"From {versions[0]} to {versions[1]}: {counts}.")
    if not new and (latest := pack_named(whose(after)).version) != versions[1]:
        say(f"Version {latest} is installed too. Compare with it by --contract {latest}.")
    if "reworded" in kinds:
        say(f"{kinds.count('reworded')} reworded, for a person to judge. A new meaning is a breaking change.")
    needs_major = "breaking" in kinds and versions[0].partition(".")[0] == versions[1].partition(".")[0]
    if needs_major:
        say("A breaking change needs a new major version.")
    raise typer.Exit(1 if needs_major or (status and touched) else 0)
