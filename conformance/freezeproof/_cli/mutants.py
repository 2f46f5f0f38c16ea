"""`freezeproof mutants`."""

from pathlib import Path
from typing import Annotated

import typer

from freezeproof._cli.options import JobCount, Modules, Only, Out, Packs, Seed


def mutants(
    module: Modules = None,
    only: Only = None,
    pack: Packs = None,
    seed: Seed = 1,
    jobs: JobCount = None,
    out: Out = Path("mutant-evidence"),
    earlier: Annotated[
        Path | None, typer.Option(help="An earlier mutants.json, to try first what caught each mutant then.")
    ] = None,
) -> None:
    """Show that the checks catch planted bugs.

    A mutant is the reference implementation with one bug planted in it. --only matches the name of a mutant, or the id
    of a requirement that it must fail.
    """
    from freezeproof._cli.terminal import say, text
    from freezeproof._engine.jobs import default_jobs
    from freezeproof._engine.mutation import choose_mutants, earlier_catches, run_mutants
    from freezeproof._evidence.files import MUTANTS
    from freezeproof._evidence.folder import claim_folder
    from freezeproof._evidence.mutants import MutantReport

    catches = earlier_catches(earlier) if earlier else {}
    chosen, results = choose_mutants(module or (), only or (), pack or ()), []
    with claim_folder(out) as folder:
        for result in run_mutants(chosen, jobs or default_jobs(), seed, catches):
            results.append(result)
            say(text("caught" if result.caught else "ERROR" if result.error else "SURVIVED"), result.name)
            if result.error:
                say(text(f"    {result.error}", "dim"))
            for row, reason in result.reasons.items():
                say(text(f"    {'FAIL' if row in result.failed else 'not failed:'} {row}: {reason}", "dim"))
            if result.broke:
                say(text(f"    clauses: {', '.join(result.broke)}", "dim"))
        report = MutantReport(mutants=sorted(results, key=lambda each: each.name))
        folder.write(MUTANTS, report.model_dump_json(indent=1) + "\n")
    caught, errors = sum(each.caught for each in results), sum(bool(each.error) for each in results)
    in_error = f", {errors} in error" if errors else ""
    say(f"{caught} caught, {len(results) - caught - errors} survived{in_error}. The matrix is in {out / MUTANTS}")
    raise typer.Exit(0 if caught == len(results) else 1)
