"""Mistakes in what a run admits, and in what a person is asked."""

from typing import Any

from freezeproof_contracts.domain.records import Kind
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.runtime.operations import DECISION_REQUIRED, RunRef
from freezeproof_mutants import Original, mutant
from freezeproof_reference.kit import Context
from freezeproof_reference.owners.runtime import (
    answers,
    lineage,
    reviews,
    rules,
    service,
)
from freezeproof_reference.owners.runtime.control import Control
from freezeproof_reference.owners.runtime.store import StepRow


@mutant(
    "runtime.admission-has-dependencies/rests-on-sources",
    "runtime.admission-has-dependencies/goes-stale",
    replaces=lineage.mutation_of,
    violates="a claim rests on the source of its content",
)
def admission_names_no_dependencies(original: Original, plan: Any, task: Any, content: Any, sources: Any) -> Any:
    """An admission has its citations, and nothing else to rest on."""
    return lineage.write_of(task, content, lineage.citations_of(task, content), [])


@mutant(
    "runtime.admission-has-dependencies/rests-on-sources",
    replaces=lineage.passed_on,
    violates="a finding rests on all that led to it",
)
def lineage_is_one_step_deep(original: Original, step: StepRow) -> Any:
    """A step hands on what it drew on, but not the version that it admitted."""
    return [each for each in original(step) if each != (step.output or {}).get("version_id")]


@mutant(
    "runtime.admission-has-dependencies/keeps-citations",
    replaces=lineage.citations_of,
    violates="the finding keeps its citation",
)
def finding_loses_its_citations(original: Original, task: Any, content: Any) -> Any:
    """Only a work product is given citations."""
    return original(task, content) if task.kind is Kind.WORK_PRODUCT else []


@mutant(
    "runtime.admission-has-dependencies/scope-if-unknown",
    replaces=lineage.basis_of,
    violates="text of unknown origin rests on the run's documents",
)
def unknown_origin_rests_on_nothing(original: Original, plan: Any, task: Any, content: Any, sources: Any) -> Any:
    """Text that names no source is taken to have none."""
    return original(plan, task, content, sources) if sources else []


@mutant(
    "runtime.review-binds-content/shown",
    replaces=reviews.mutation_under_review,
    violates="the reviewer is shown the text and what it rests on",
)
def reviewer_is_shown_only_the_text(original: Original, c: Control, review: StepRow) -> Any:
    """The dependencies are worked out when the admission is made, after the review."""
    mutation = original(c, review)
    return mutation.model_copy(
        update={"drafts": [each.model_copy(update={"rests_on": []}) for each in mutation.drafts]}
    )


@mutant(
    "runtime.review-binds-content/other-content-refused",
    replaces=rules.require_same_content,
    violates="a decision on other content is no answer",
)
def any_decision_on_the_proposal_resumes(original: Original, interrupt: Any, decision: Any) -> None:
    """What was judged is left for the domain to compare, by when the interrupt is spent."""


@mutant(
    "runtime.review-binds-content/other-content-refused",
    replaces=answers.resume,
    violates="the review is still awaited",
)
def a_wrong_decision_ends_the_wait(original: Original, ctx: Context, command: Any) -> Any:
    """An answer that is refused for its decision has the run called off."""
    try:
        return original(ctx, command)
    except Refusal as refusal:
        if refusal.is_(DECISION_REQUIRED):
            with ctx.read() as db:
                run_id = answers.interrupt_for(db, command).run_id
            service.cancel_run(ctx, RunRef(run_id=run_id))
        raise


@mutant(
    "runtime.review-binds-content/unseen-refused",
    replaces=rules.require_reviewable,
    violates="a plan whose review may come before the text is refused",
)
def review_may_precede_its_content(original: Original, steps: Any) -> None:
    """A plan's reviews are not compared with what they admit."""


@mutant(
    "runtime.resume-is-bound/refused",
    replaces=rules.require_payload_version,
    violates="an answer in an older layout is refused",
)
def older_layouts_are_taken_too(original: Original, interrupt: Any, command: Any) -> None:
    """A payload's version is only checked for being too new."""
    if command.payload_version > (interrupt.payload_version or 0):
        original(interrupt, command)


@mutant(
    "runtime.resume-is-bound/expected-state",
    replaces=rules.require_answerable,
    violates="an answer that expects another state is refused",
)
def expected_state_is_only_stored(original: Original, run: Any, interrupt: Any, command: Any) -> None:
    """The state that an answer expects is kept with it, and compared with nothing."""
    original(run, interrupt, command.model_copy(update={"expected_state": None}))
