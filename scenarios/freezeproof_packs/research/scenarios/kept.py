"""Texts that the server already has, from a data pack or from another run."""

from datetime import timedelta

from freezeproof.checks import Stage, check
from freezeproof_packs.research.contracts import operations as research
from freezeproof_packs.research.contracts import world
from freezeproof_packs.research.contracts.operations import MAX_SOURCE_SECONDS, PACK_MALFORMED, PACK_UNTRUSTED
from freezeproof_packs.research.contracts.proposals import Speaker
from freezeproof_packs.research.contracts.records import Failure, Provenance, Verdict
from freezeproof_packs.research.contracts.world import Document, SourceKind, SpanRole
from freezeproof_packs.research.scenarios import law
from freezeproof_packs.research.scenarios.given import PACK_KEY, Run, fetching, importing, lead, words_of
from freezeproof_packs.research.scenarios.world import Recall


def _provenance(run: Run, document: Document) -> Provenance | None:
    return next((each.provenance for each in run.dossier().sources if each.identifier == document.identifier), None)


@check("research.kept-texts")
def only_a_signed_pack_or_a_fresh_copy_is_used(s: Stage) -> None:
    s.world(Recall).hits = []
    _data_packs(s)
    _the_cache(s.as_(tenant=s.key("tenant")))


def _data_packs(s: Stage) -> None:
    packed, signed = law.judgment("packed"), s.clause("pack-is-signed")
    signed.refused("with no key, no pack is taken", importing(s, packed), PACK_UNTRUSTED)
    s.require("a key for data packs can be set", s.starts_with("research", pack_key=PACK_KEY))
    sound = importing(s, packed)
    altered = sound.but(content=sound.payload()["content"].replace("so says", "so denies"))
    for forged in (altered, importing(s, packed, key=PACK_KEY[::-1])):
        signed.refused("a pack that the key did not sign is refused", forged, PACK_UNTRUSTED)
    for other in (law.PROVISO, law.invented("posing", SourceKind.JUDGMENT, SpanRole.PROVISION), packed):
        signed.refused(
            "a pack of anything but distinct judgments is refused", importing(s, packed, other), PACK_MALFORMED
        )
    signed.expect("a refused pack leaves nothing", s.items(research.data_packs()), equals=[])
    signed.expect(
        "nor can its judgments be had", _provenance(Run(s, leads=[lead(packed)]).gathered(), packed), equals=None
    )

    s.call(importing(s, packed.model_copy(update={"passages": [law.HOLDING]})))
    s.call(importing(s, packed))
    leads, judged = [lead(law.ACT), lead(packed)], s.clause("pack-is-checked")
    asked, run = len(s.calls(fetching(packed))), Run(s, leads=leads).gathered()
    judged.expect("the latest pack's judgment is evidence", run.words(), equals=words_of(law.ACT, packed))
    judged.expect("it is marked as packed", _provenance(run, packed), equals=Provenance.DATA_PACK)
    judged.expect("the official source is not asked for it", len(s.calls(fetching(packed))), equals=asked)
    run.ready()
    run.expect_verdict("it supports a claim", Verdict.VALIDATED, run.citing(packed, Speaker.COURT))
    early = s.call(Run(s, as_of=law.AMENDED).gathered().look_up(lead(packed)))
    judged.expect("it is no evidence for a day before it", early.failure, equals=Failure.NOT_IN_FORCE)
    stranger = Run(s.as_(tenant=s.key("tenant")), leads=leads).gathered()
    judged.expect("another tenant does not have it", stranger.words(), equals=words_of(law.ACT))

    places = {**s.visible_stores(), "a reply": b"".join(s.replies())}
    s.require("the stores can be searched", any(b"so says packed" in data for data in s.visible_stores().values()))
    kept = [place for place, data in places.items() if PACK_KEY.encode() in data]
    s.clause("key-is-not-kept").expect("the key is in no store, log or reply", kept, equals=[])


def _the_cache(s: Stage) -> None:
    judged, leads = s.clause("cache-is-narrow"), [lead(law.CONTRARY)]
    first = Run(s, leads=leads, source_lifetime_seconds=s.lifetime).gathered()
    asked, copy = len(s.calls(world.document)), Run(s, leads=leads, use_cache=True).gathered()
    (original,), copies = first.dossier().sources, copy.dossier().sources
    seen = (copy.words(), [(each.provenance, each.particulars) for each in copies], len(s.calls(world.document)))
    wanted = (words_of(law.CONTRARY), [(Provenance.CACHE, law.CONTRARY.particulars)], asked)
    judged.expect("a run that asks for the cache gets a whole copy", seen, equals=wanted)
    expires = s.clause("cache-expires")
    expires.expect("a copy expires with its original", all(each.expires_at <= original.expires_at for each in copies))
    for other in (
        Run(s, leads=leads, source_lifetime_seconds=s.lifetime),
        Run(s, leads=leads, use_cache=True, as_of=law.AS_OF + timedelta(days=1)),
        Run(s.as_(tenant=s.key("tenant")), leads=leads, use_cache=True),
    ):
        got = _provenance(other.gathered(), law.CONTRARY)
        judged.expect("any other run asks the official source", got, equals=Provenance.OFFICIAL)
    s.advance(s.lifetime + 1)
    late = Run(s, leads=leads, use_cache=True).gathered()
    expires.expect("an expired text is fetched again", _provenance(late, law.CONTRARY), equals=Provenance.OFFICIAL)

    lasting = Run(s, source_lifetime_seconds=10 * MAX_SOURCE_SECONDS).gathered().dossier().sources
    longest = max((each.expires_at - each.created_at for each in lasting), default=timedelta.max)
    s.clause("server-bounds-freshness").expect(
        "a source lasts no longer than the server allows",
        longest.total_seconds(),
        at_most=MAX_SOURCE_SECONDS + 600,  # A backend may read its clock once for each of the two times.
    )
