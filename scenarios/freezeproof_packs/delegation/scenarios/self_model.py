"""Guesses about what a member is like."""

from freezeproof.checks import Stage, check
from freezeproof_contracts.problems import NOT_FOUND
from freezeproof_packs.delegation.contracts import operations as delegation
from freezeproof_packs.delegation.contracts.engines import Use
from freezeproof_packs.delegation.contracts.operations import NO_PROVENANCE, OUT_OF_SCOPE
from freezeproof_packs.delegation.contracts.records import Kind, KnowledgeEntry, Member, Scope
from freezeproof_packs.delegation.scenarios import given, reads
from freezeproof_packs.delegation.scenarios.given import COORDINATE, OTHER_BINDING


@check("delegation.self-model-is-only-a-candidate")
def a_guess_about_a_member_stays_a_private_guess(s: Stage) -> None:
    cited, private, guess = map(s.clause, ("cites-own-work", "private", "stays-a-candidate"))
    member, colleague = given.member(s), given.member(s, "colleague")
    shared = given.task(s, given.project(s), member, colleague)
    first = given.worker(s, shared, member)
    candidates = [first.call(given.guessing(s, member, first.id)), s.call(given.guessing(s, member, first.id))]
    cited.expect("a candidate keeps its evidence", [each.evidence for each in candidates], equals=[[first.id]] * 2)
    fact = s.call(given.remembering(s, Scope.PERSONAL, member))
    first.finish("Drafted.")

    other = given.worker(s, shared, colleague, COORDINATE)
    listed = [each.id for each in other.call(delegation.records(kind=Kind.KNOWLEDGE)).items]
    private.expect(
        "a colleague on the same task is shown none",
        {"briefing": [*other.briefing.knowledge, *(other.briefing.candidates or ())], "list": listed},
        equals={"briefing": [], "list": []},
    )
    other.refused(private, "nor gets one by its id", Use(do="use", entry_id=candidates[0].id), OUT_OF_SCOPE, NOT_FOUND)
    other.refused(private, "nor writes one about the member", given.guessing(s, member, first.id), OUT_OF_SCOPE)
    before = reads.every(s, KnowledgeEntry)
    cited.refused("a candidate with no evidence is refused", given.guessing(s, member), NO_PROVENANCE)
    mixed = given.guessing(s, member, first.id, other.id)
    cited.refused("another member's work is no evidence", mixed, NO_PROVENANCE)
    cited.refused("nor is work that never was", given.guessing(s, member, s.key()), NO_PROVENANCE, NOT_FOUND)
    cited.expect("a refused candidate is not stored", reads.every(s, KnowledgeEntry), equals=before)
    other.finish("Reviewed.")

    rebound = s.call(delegation.rebind(member_id=member.id, **dict(OTHER_BINDING)))
    later, ids = given.worker(s, given.task(s, given.project(s, "docs"), member), member), {e.id for e in candidates}
    private.expect("they reach their member anywhere", {*later.briefing.knowledge}, equals={fact.id, *ids})
    guess.expect("a briefing says which entries are guesses", {*(later.briefing.candidates or ())}, equals=ids)
    later.do(Use(do="use", entry_id=candidates[0].id))
    later.finish("Used.")
    s.settle("delegation")
    guess.expect(
        "use leaves it a candidate, and adds no fact",
        [reads.fields(each, but=["uses"]) for each in reads.every(s, KnowledgeEntry)],
        equals=[reads.fields(each, but=["uses"]) for each in before],
    )
    guess.expect("its member is as it was", reads.fields(reads.every(s, Member)[0]), equals=reads.fields(rebound))
