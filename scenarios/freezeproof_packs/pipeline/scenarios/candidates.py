"""From one sentence to a planned book."""

from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.problems import WRONG_STATE
from freezeproof_faults.world.models import Models
from freezeproof_packs.pipeline.contracts import directing
from freezeproof_packs.pipeline.contracts import operations as pipeline
from freezeproof_packs.pipeline.contracts.answers import Candidate, Candidates
from freezeproof_packs.pipeline.contracts.directing import NO_SUCH_CANDIDATE, PLOTTER, PROPOSER
from freezeproof_packs.pipeline.contracts.operations import WRITER
from freezeproof_packs.pipeline.contracts.records import ArtifactType as Type
from freezeproof_packs.pipeline.contracts.records import CommandKind, NextAction
from freezeproof_packs.pipeline.scenarios import directed, given
from freezeproof_packs.pipeline.scenarios.directed import PLAN, of
from freezeproof_packs.pipeline.scenarios.given import Book, Run

_MADE_FROM = {
    "contract": ["premise"],
    "promises": ["contract"],
    "outline": ["contract"],
    "world_rules": ["outline"],
    "characters": ["outline"],
    "character_rules": ["characters"],
    "volumes": ["character_rules", "outline"],
    "payoffs": ["promises", "volumes"],
    "titles": ["volumes"],
    "task_sheet": ["payoffs", "volumes"],
    "context": ["character_rules", "task_sheet", "world_rules"],
}
_IN_ORDER = ("contract", "outline", "characters", "character_rules", "volumes", "titles", "promises", "payoffs")


def _proposed(number: int) -> list[Candidate]:
    return Candidates.model_validate_json(directed.proposal(number)).candidates


@check("pipeline.idea-stops-at-candidates")
def one_sentence_leads_to_a_choice(s: Stage) -> None:
    offers, waits = s.clause("offers-candidates"), s.clause("waits-for-a-choice")
    given.models(s)
    directed.proposer(s)

    begun = s.call(directed.inspiring(s, chapters=2))
    book, run = Book(s, begun.book_id), Run(s, begun.id)
    offers.expect("the route asks no model", given.asked(s), equals=[])
    given.work(s)

    offers.expect("the candidates are the model's", directed.candidates(book), equals=_proposed(1))
    offers.expect("the model is given the sentence", directed.IDEA in directed.prompts(s, PROPOSER)[0])
    proposed = book.heads()[Type.CANDIDATES, 0]
    run.under("waits-for-a-choice").stops_at("the run waits for a choice", "candidates", proposed)
    gate = run.gate_at(proposed)
    offer = NextAction(command=CommandKind.CONFIRM, gate_id=gate.id)
    waits.expect("a confirmation is offered", run.progress().next_action, equals=offer)
    waits.refused("an approval chooses no candidate", run.approval(gate), WRONG_STATE)
    waits.refused("nor does a number that no candidate has", directed.confirming(run, 4), NO_SUCH_CANDIDATE)
    waits.refused("nor does a premise written by hand", book.editing(Type.PREMISE), pipeline.BAD_PLACE)
    run.go()
    run.under("waits-for-a-choice").stops_at("nor does a continue", "candidates", proposed)
    found = {"places": sorted(book.heads()), "models asked": given.asked(s)}
    waits.expect(
        "nothing is planned", found, equals={"places": of(0, "candidates", "idea"), "models asked": [PROPOSER]}
    )
    waits.refused("a step of the plan cannot be asked for alone", directed.taking(run, "contract", 0), WRONG_STATE)
    run.send("cancel")
    directed.taken_over(book).go()
    waits.expect("a takeover plans nothing either", sorted(book.heads()), equals=of(0, "candidates", "idea"))


@check("pipeline.confirmed-run-plans-the-book")
def a_confirmed_candidate_is_planned_by_the_same_run(s: Stage) -> None:
    given.models(s)
    directed.proposer(s)
    directed.model(s, PLOTTER, directed.PAYOFFS)
    book, run = directed.inspired(s, approvals=[Type.CONTEXT])
    chosen = directed.candidates(book)[1]

    s.call(directed.confirming(run, 2))
    s.clause("by-a-worker").expect("the route asks no model", given.asked(s), equals=[PROPOSER])
    given.work(s)

    heads = book.heads()
    found = {"title": s.call(directing.book(book_id=book.id)).title, "premise": book.text(heads[Type.PREMISE, 0])}
    s.clause("chosen-candidate").expect("the book is the one that was chosen", found, equals=chosen.model_dump())
    runs = [each.id for each in s.items(pipeline.runs(book_id=book.id))]
    s.clause("same-run").expect("the book still has one run", runs, equals=[run.id])
    whole, steps = s.clause("whole-plan"), run.steps()
    wanted = [*of(0, "candidates", *_IN_ORDER), ("task_sheet", 1), ("world_rules", 0), ("context", 1)]
    whole.expect("each place of the plan is made once, in order", run.taken(), equals=wanted)
    s.require("the whole plan is there", heads.keys() >= {*of(0, *PLAN)})
    types, kinds = {each.id: each.type.value for each in heads.values()}, {each.id: each.kind for each in steps}
    made = {
        kinds.get(head.step_id): sorted(types.get(each.artifact_id, "?") for each in head.dependencies)
        for head in heads.values()
        if head.step_id
    }
    whole.expect("each names its step and its dependencies", made, equals={"candidates": ["idea"], **_MADE_FROM})
    texts = {each.id: book.text(each) for each in heads.values()}
    read = {
        step.kind: sorted(types[id] for id in step.source_ids if id in texts and texts[id] in prompt)
        for step, prompt in zip(steps, directed.prompts(s)[-len(steps) :], strict=False)
    }
    s.clause("input-from-ledger").expect(
        "each model is given the whole of its step's inputs", read, equals={"candidates": ["idea"], **_MADE_FROM}
    )
    s.clause("by-a-worker").expect(
        "each place holds what its role answered",
        {step.kind: directed.answered_by(book, step) for step in steps},
        equals={**{kind: [WRITER] for kind in _MADE_FROM}, "candidates": [PROPOSER], "payoffs": [PLOTTER]},
    )


@check("pipeline.candidates-are-revised")
def a_revision_changes_what_was_asked(s: Stage) -> None:
    asked, single = s.clause("as-asked"), s.clause("one-at-a-time")
    directed.proposer(s)
    book, run = directed.inspired(s)

    def revised(kind: str, **more: Any) -> list[Candidate]:
        old = book.heads()[Type.CANDIDATES, 0]
        revise = directed.revising(run, old, kind, **more)
        s.call(revise)
        single.refused("a second click is refused", directed.revising(run, old, kind, **more), WRONG_STATE)
        single.expect("one command is active", len(run.active()), equals=1)
        given.work(s)
        new, prompt = book.heads()[Type.CANDIDATES, 0], directed.prompts(s, PROPOSER)[-1]
        shown = {"note": revise.payload()["note"] in prompt, "old candidates": book.text(old) in prompt}
        asked.expect(
            "the model is shown the note", shown, equals={"note": True, "old candidates": kind != "candidates"}
        )
        found = {"version": new.version, "step": run.taken()[-1]}
        asked.expect("one step makes the next version", found, equals={"version": old.version + 1, "step": (kind, 0)})
        run.under("as-asked").stops_at("the run waits for a choice among the new ones", "candidates", new)
        single.refused("the old ones cannot be revised", directed.revising(run, old, kind, **more), WRONG_STATE)
        return directed.candidates(book)

    asked.expect("new candidates replace the old", revised("candidates"), equals=_proposed(2))
    asked.expect("so do refined ones", revised("refine_candidates"), equals=_proposed(3))
    patched = [_proposed(3)[0], _proposed(4)[1], _proposed(3)[2]]
    asked.expect("a patch changes one candidate", revised("patch_candidate", candidate=2), equals=patched)
    retitled = [Candidate(title=new.title, premise=old.premise) for old, new in zip(patched, _proposed(5), strict=True)]
    asked.expect("new titles leave the premises", revised("refine_titles"), equals=retitled)

    s.world(Models).script(PROPOSER, text=Candidates(candidates=_proposed(6)[:2]).model_dump_json())
    s.call(directed.revising(run, book.heads()[Type.CANDIDATES, 0], "refine_titles"))
    given.work(s)
    found = {"status": run.status(), "candidates": directed.candidates(book)}
    asked.expect("an answer that lacks one loses none", found, equals={"status": "failed", "candidates": retitled})
