"""`freezeproof freeze`."""

from pathlib import Path
from typing import Annotated

import typer

from freezeproof._cli.gate import show
from freezeproof._cli.options import TestedFile
from freezeproof._errors import UsageError


def freeze(
    module: Annotated[str, typer.Argument(metavar="MODULE", help="The module whose design you freeze.")],
    reviewer: Annotated[str, typer.Option(metavar="NAME", help="Who has reviewed the evidence.")],
    answer: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Is any service, lock or state machine unnecessary? A Yes is an objection."),
    ] = None,
    question: Annotated[
        list[str] | None,
        typer.Option(metavar="N=TEXT", help="Answer question N of the report. A No is an objection. Repeatable."),
    ] = None,
    objection: Annotated[str | None, typer.Option("--object", metavar="TEXT", help="Object, for this reason.")] = None,
    reviewers: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=100, help="How many must approve, from now on. Default: 1.")
    ] = None,
    evidence: Annotated[Path, typer.Option(metavar="DIR", help="The evidence folder.")] = Path("evidence"),
    backend: TestedFile = None,
    status: Annotated[Path, typer.Option(metavar="FILE", help="The status file.")] = Path("freeze.toml"),
) -> None:
    """Approve a module's design, or object to it.

    The module must be READY: all its requirements passed at freeze grade. With enough approvals it becomes FROZEN in
    the status file, and `gate` holds later code to it. It exits with 1 while an objection stands.
    """
    from freezeproof._cli.terminal import say, text
    from freezeproof._engine.catalogue import installed_contracts, require_known
    from freezeproof._review.answers import yes_or_no
    from freezeproof._review.signing import Review, sign

    require_known("module", [module], list(installed_contracts()))
    answers = _answers([*(question or []), *([] if answer is None else [f"9={answer}"])])
    review = Review(module, reviewer, answers, objection, reviewers)
    signed = sign(review, evidence, status, backend)
    if signed.ruling.objections:
        say(text(f"{module} cannot be frozen:", "bold red"))
        show(signed.ruling)
        raise typer.Exit(1)
    say(f"Recorded in {status}: {reviewer} {'objects' if review.grounds else 'approves'}.")
    if not review.grounds:
        show(signed.ruling)
        if yes_or_no(answers[9]) is None:
            say("Your answer begins with neither Yes nor No, and was taken as a No. To object, use --object.")
    for each in signed.objections:
        say(text(f"{module} is not frozen:", "bold red"), f"{each.reviewer} objected on {each.date}: {each.objection}")
    if signed.objections:
        raise typer.Exit(1)
    if not signed.is_frozen:
        say(f"This evidence has {len(signed.approvers)} of the {signed.needed} approvals that would freeze {module}.")
        return
    how = " with waivers" if signed.ruling.waivers else ""
    say(
        f"{module} is FROZEN{how} in {status}. This approves the design only, not its quality or its use in production."
    )


def _answers(given: list[str]) -> dict[int, str]:
    answers: dict[int, str] = {}
    for each in given:
        number, equals, words = each.partition("=")
        if not equals or number.strip() not in list("123456789"):
            raise UsageError(f'--question {each}: give N=TEXT with N from 1 to 9, such as "5=Yes: each has a ledger"')
        if answers.setdefault(int(number), words.strip()) != words.strip():
            raise UsageError(f"question {int(number)} is answered twice")
    return answers
