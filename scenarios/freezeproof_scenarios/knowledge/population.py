"""Records for each read of knowledge to find. The items of a generation tie in time."""

from freezeproof.checks import Stage
from freezeproof_contracts.knowledge import operations as knowledge
from freezeproof_contracts.versions import V2
from freezeproof_scenarios.domain.given import LEASE
from freezeproof_scenarios.knowledge import given
from freezeproof_scenarios.knowledge.texts import CHINESE_LEASE


def populate(s: Stage) -> None:
    given.staged(s, given.corpus(s, LEASE).matter_id)
    corpus = given.corpus(s, LEASE, CHINESE_LEASE, "A letter that gives notice.")
    given.serving(s, corpus.matter_id)
    given.search(s, corpus.matter_id, "written notice")
    for document in corpus.ids[:2]:
        given.staged(s, corpus.matter_id, document_version_ids=[document])
    if s.speaks(V2):
        s.call(knowledge.set_profile(matter_id=corpus.matter_id, withdrawn_revisions=["0"]))
        s.call(knowledge.set_quota(max_characters=10**9))
