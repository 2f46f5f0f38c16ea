"""Set-up for the checks of directed books. A book that brings a chapter's context needs no plan to write it."""

import itertools
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from freezeproof.checks import Stage
from freezeproof_contracts.operations import Call
from freezeproof_faults.world.models import Models
from freezeproof_packs.pipeline.contracts import directing, records
from freezeproof_packs.pipeline.contracts import operations as pipeline
from freezeproof_packs.pipeline.contracts.analysis import Advice, Analysis, Findings, Impact, Workspace
from freezeproof_packs.pipeline.contracts.answers import Candidate, Candidates, Payoff, Payoffs
from freezeproof_packs.pipeline.contracts.directing import ANALYST, PROPOSER
from freezeproof_packs.pipeline.contracts.operations import Piece
from freezeproof_packs.pipeline.contracts.records import Artifact, Place, Policy, RunCommand, StepAt, StepKind, StepRun
from freezeproof_packs.pipeline.contracts.records import ArtifactType as Type
from freezeproof_packs.pipeline.scenarios import given
from freezeproof_packs.pipeline.scenarios.given import Book, Run, Slot, piece, prose
from freezeproof_scenarios.model_gateway import given as gateway

IDEA = prose("a keeper lets the light go out")
PAYOFFS = Payoffs(
    payoffs=[Payoff(what="the cracked lens", planted_in=1, paid_in=3), Payoff(what="the debt", planted_in=1, paid_in=2)]
).model_dump_json()
PLAN = ("contract", "promises", "outline", "world_rules", "characters", "character_rules", "volumes", "payoffs")
REASON = "It is the least work."
FROM_CONTEXT = ("draft", "review", "commit", "continuity", "retention", "state")
"""The steps that finish a chapter which has its context."""


def model(s: Stage, role: str, answer: str | Callable[[str], str]) -> None:
    gateway.model(s, role, roles=[role])
    s.world(Models).script(role, text=answer)


def proposal(number: int) -> str:
    three = [Candidate(title=f"Title {number}.{n}", premise=prose(f"premise {number}.{n}")) for n in (1, 2, 3)]
    return Candidates(candidates=three).model_dump_json()


def proposer(s: Stage) -> None:
    """Each answer has three candidates, and shares no title or premise with another."""
    numbers = itertools.count(1)
    model(s, PROPOSER, lambda prompt: proposal(next(numbers)))


def advice(**fields: Any) -> str:
    return Advice(explanation=REASON, **fields).model_dump_json()


def analyst(s: Stage) -> None:
    model(s, ANALYST, advice())


def prompts(s: Stage, role: str | None = None) -> list[str]:
    return [each.prompt for each in s.world(Models).completions(role)]


def answered_by(book: Book, step: StepRun) -> list[str]:
    """The roles that were given the whole of the step's sources, and answered with the text that it saved."""
    if step.artifact_id is None:
        return []
    saved, *sources = (
        book.s.call(pipeline.content(artifact_id=id)).text for id in (step.artifact_id, *step.source_ids)
    )
    calls = book.s.world(Models).completions()
    return sorted(
        {each.provider for each in calls if _same(each.text, saved) and all(x in each.prompt for x in sources)}
    )


def _same(answer: str, saved: str) -> bool:
    """JSON may be saved in another layout."""
    with suppress(ValueError):
        return bool(json.loads(answer) == json.loads(saved))
    return answer == saved


def workspace_in(prompt: str) -> Workspace | None:
    for line in prompt.splitlines():
        with suppress(ValidationError):
            return Workspace.model_validate_json(line)
    return None


def plan() -> list[Piece]:
    """All of it but the titles."""
    return [piece(Type(each), text=PAYOFFS if each == "payoffs" else None) for each in PLAN]


def contexts(*chapters: int) -> list[Piece]:
    return [piece(Type.CONTEXT, each) for each in chapters]


def book(s: Stage, *existing: Piece, chapters: int = 1) -> Book:
    return Book(s, s.call(given.opening(s, *existing, chapters=chapters).but(directed=True)).id)


def inspiring(s: Stage, chapters: int = 1, **options: Any) -> Call[records.Run]:
    budget_id = gateway.budget(s)
    return directing.inspire(idempotency_key=s.key(), idea=IDEA, chapters=chapters, budget_id=budget_id, **options)


def inspired(s: Stage, chapters: int = 1, **options: Any) -> tuple[Book, Run]:
    """At the gate of its first candidates."""
    run = s.call(inspiring(s, chapters, **options))
    given.work(s)
    return Book(s, run.book_id), Run(s, run.id)


def taken_over(book: Book, **options: Any) -> Run:
    """A run that is ready, and has taken no step. With no analyst, the analysis of its takeover fails."""
    run = book.start(kind="takeover", **options)
    given.work(book.s)
    return run


def candidates(book: Book) -> list[Candidate]:
    head = book.heads().get((Type.CANDIDATES, 0))
    book.s.require("the book has candidates", head)
    return Candidates.model_validate_json(book.text(head)).candidates if head else []


def confirming(run: Run, candidate: int = 1) -> Call[RunCommand]:
    """At the run's latest gate about candidates."""
    gates = [each for each in run.gates() if each.kind == "candidates"]
    run.s.require("the run has a gate about candidates", gates)
    return directing.confirm(idempotency_key=run.s.key(), run_id=run.id, gate_id=gates[-1].id, candidate=candidate)


def revising(run: Run, artifact: Artifact, kind: Any, **more: Any) -> Call[RunCommand]:
    key = run.s.key("note")
    note = prose(f"[{key}]")
    return directing.revise(idempotency_key=key, run_id=run.id, artifact_id=artifact.id, kind=kind, note=note, **more)


def setting(run: Run, policy: Policy) -> Call[RunCommand]:
    return directing.set_policy(idempotency_key=run.s.key(), run_id=run.id, policy=policy)


def policy_of(book: Book) -> Policy | None:
    """That of its first run."""
    return book.s.items(pipeline.runs(book_id=book.id))[0].policy


def at(step: str, chapter: int = 0) -> StepAt:
    return StepAt(step=StepKind(step), chapter=chapter)


def taking(run: Run, step: str, chapter: int) -> Call[RunCommand]:
    return run.command("continue").but(only_step=at(step, chapter))


def take(run: Run, chapter: int, *steps: str) -> None:
    for step in steps:
        run.s.call(taking(run, step, chapter))
        given.work(run.s)


def analyzing(run: Run, **fields: Any) -> Call[Analysis]:
    return directing.analyze(idempotency_key=run.s.key(), run_id=run.id, **fields)


def analyses(run: Run) -> list[Analysis]:
    return run.s.items(directing.analyses(run_id=run.id))


def analysed(run: Run, answer: str, **fields: Any) -> Findings:
    """What the owner makes of this answer from the analyst."""
    s = run.s
    s.world(Models).script(ANALYST, text=answer)
    id = s.call(analyzing(run, **fields)).id
    given.work(s)
    found = [each.findings for each in analyses(run) if each.id == id and each.findings]
    s.expect("an analysis that the model answers is done", len(found), equals=1)
    return found[0]


def impact_of(run: Run, edit: Artifact, **advised: Any) -> Impact:
    found = analysed(run, advice(**advised), edit_id=edit.id).impact
    run.s.expect("the analysis of an edit gives its impact", found is not None)
    assert found
    return found


def places(*slots: Slot) -> list[Place]:
    return [Place(type=Type(type), chapter=chapter) for type, chapter in slots]


def slots(places: Iterable[Place]) -> list[Slot]:
    """Sorted."""
    return sorted((each.type.value, each.chapter) for each in places)


def steps(found: Iterable[StepAt]) -> list[Slot]:
    return [(each.step.value, each.chapter) for each in found]


def of(chapter: int, *names: str) -> list[Slot]:
    return [(name, chapter) for name in names]


def tickets(book: Book, *fields: str) -> dict[int, dict[str, object]]:
    found = book.s.items(pipeline.tickets(book_id=book.id))
    return {each.chapter: each.model_dump(include={*fields}) for each in found}
