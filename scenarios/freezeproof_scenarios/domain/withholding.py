"""Text that is kept from a reader: by the policy, by a seal, and for good by a purge."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from freezeproof.checks import Stage, check
from freezeproof_contracts.domain import operations as domain
from freezeproof_contracts.domain.operations import Draft, Revalidate, Withdraw
from freezeproof_contracts.domain.records import (
    AdmissionReceipt,
    HumanDecision,
    Judgement,
    Kind,
    ObjectVersion,
    Source,
    Withheld,
)
from freezeproof_contracts.ids import MatterId
from freezeproof_contracts.operations import Call
from freezeproof_contracts.security.operations import SUBJECT_WITHHELD
from freezeproof_scenarios._stores import if_stores_show
from freezeproof_scenarios.domain import given
from freezeproof_scenarios.domain.given import draft, write
from freezeproof_scenarios.security import calls, reading
from freezeproof_scenarios.security import given as security
from freezeproof_scenarios.security.marks import places_with

_MARK = "marrowfat52d0b7"
_DRAWING = ("letter", "memo", "summary", "digest", "accepting the memo", "rejecting a reply")


@dataclass(frozen=True)
class _File:
    """A letter, all that quotes it, and some records that do not."""

    matter: MatterId
    versions: dict[str, ObjectVersion]
    deciding: Call[HumanDecision]
    admitting: Call[AdmissionReceipt]
    receipt: AdmissionReceipt


def _file(s: Stage) -> _File:
    matter = given.matter(s)
    source = Source(artifact=f"{_MARK}.pdf", metadata={"author": _MARK})
    marked = Draft(kind=Kind.DOCUMENT, logical_id="letter", text=f"Pay {_MARK} by May.", source=source)
    letter, lease, rent = given.admitted(
        s, matter, marked, draft(Kind.DOCUMENT, "lease", given.LEASE), draft(Kind.CLAIM, "rent")
    )
    cited = given.citation(letter, _MARK)
    assert cited.location
    cited = cited.model_copy(update={"location": cited.location.model_copy(update={"section": f"On {_MARK}"})})
    memo = write(draft(Kind.WORK_PRODUCT, "memo", f"It names {_MARK}.", citations=[cited]))
    deciding = given.accepting(s, matter, "accepting the memo", memo).but(note=f"So {_MARK} is the payee.")
    decided = [s.call(deciding).id]
    admitting = given.admission(s, matter, memo, proposal="accepting the memo", human_decision_ids=decided)
    receipt = s.call(admitting)
    (summary,) = given.admitted(s, matter, draft(Kind.CLAIM, "summary", f"See {_MARK}.", rests_on=receipt.version_ids))
    # The claim about the rent comes to rest on this evidence, but was written without it.
    bearing = given.evidence_against(rent.id).bears_on
    given.admitted(s, matter, draft(Kind.EVIDENCE, "digest", f"On {_MARK}.", rests_on=[summary.id], bears_on=bearing))
    rejecting = given.accepting(s, matter, "rejecting a reply", None).but(judgement=Judgement.REJECT)
    s.call(rejecting.but(note=f"It leaves out {_MARK}.", sources=[summary.id]))
    given.noted_product(s, lease, "It is sound.", logical_id="advice")
    versions = {each.logical_id: each for each in s.items(domain.versions(matter_id=matter))}
    return _File(matter, versions, deciding, admitting, receipt)


def _read(s: Stage, file: _File) -> dict[str, dict[str, Any]]:
    """Each version by its name, from the list and by its id, and each decision by its proposal."""
    listed = s.items(domain.versions(matter_id=file.matter))
    singly = [s.call(domain.version(version_id=each.id)) for each in listed]
    records: dict[str, ObjectVersion | HumanDecision] = {
        **{each.logical_id: each for each in listed},
        **{f"{each.logical_id}/by id": each for each in singly},
        **{f"{each.proposal}/decision": each for each in s.items(domain.decisions(matter_id=file.matter))},
    }
    dumped = {name: each.model_dump(exclude={"updated_at"}) for name, each in records.items()}
    for record in dumped.values():
        for citation in record.get("citations", ()):
            del citation["updated_at"]
    return dumped


def _split(records: dict[str, dict[str, Any]]) -> tuple[dict[str, dict[str, Any]], dict[str, dict[str, Any]]]:
    """Those that draw on the letter, and the rest."""
    drawing = {name: each for name, each in records.items() if name.partition("/")[0] in _DRAWING}
    return drawing, {name: each for name, each in records.items() if name not in drawing}


def _blanked(record: dict[str, Any], why: Withheld) -> dict[str, Any]:
    if "note" in record:
        return {**record, "note": "", "withheld": why}
    citations = [{**each, "location": {**each["location"], "section": None}} for each in record["citations"]]
    return {**record, "text": "", "source": None, "citations": citations, "withheld": why}


def _expect_unusable(s: Stage, file: _File) -> None:
    letter, summary = file.versions["letter"], file.versions["summary"]
    uses = {
        "cites it": draft(Kind.EVIDENCE, "quoting", citations=[given.citation(letter, _MARK)]),
        "rests on it": draft(Kind.CLAIM, "near", rests_on=[letter.id]),
        "rests on what draws on it": draft(Kind.CLAIM, "far", rests_on=[summary.id]),
    }
    head = given.domain_version(s, file.matter)
    for how, each in uses.items():
        s.refused(f"a draft that {how} is refused", given.admission(s, file.matter, each), SUBJECT_WITHHELD)
    s.expect("none of them is admitted", given.domain_version(s, file.matter), equals=head)


@check("domain.reads-authorized")
def text_is_read_only_with_leave(s: Stage) -> None:
    matter = given.matter(s)
    lease = given.document(s, matter)
    given.noted_product(s, lease, "It is sound.")
    reads: list[Call[Any]] = [
        domain.version(version_id=lease.id),
        domain.versions(matter_id=matter),
        domain.decisions(matter_id=matter),
    ]

    reading.expect_authorized(s, reads, matter_id=matter)


@check("domain.seal-bars-use", cases={"sealed": security.seal, "ordered purged": security.order_purge})
def what_is_barred_is_neither_shown_nor_used(s: Stage, bar: Callable[[Stage, str], object]) -> None:
    file = _file(s)
    matter, letter, before = file.matter, file.versions["letter"], _read(s, file)
    unshown, unused, is_open = s.clause("not-shown"), s.clause("not-admitted"), s.clause("rest-is-open")

    bar(s, letter.id)

    earlier = len(s.replies())
    (drawing, rest), (drew, others) = _split(_read(s, file)), _split(before)
    unshown.expect("no reply has the text", places_with(_MARK, {"replies": b"".join(s.replies()[earlier:])}), equals=[])
    blanks = {name: _blanked(each, Withheld.SEALED) for name, each in drew.items()}
    unshown.expect("each record says that it is withheld, and keeps the rest", drawing, equals=blanks)
    is_open.expect("other records read as before", rest, equals=others)
    s.clause("nothing-lost").expect("another owner gets the text", _read(given.observer(s), file), equals=before)
    if bar is security.seal:
        security.unseal(s, letter.id)
        s.clause("nothing-lost").expect("once it is lifted all reads as before", _read(s, file), equals=before)
        s.clause("nothing-lost").call(given.admission(s, matter, draft(Kind.CLAIM, "then", rests_on=[letter.id])))
        security.seal(s, letter.id)
    _expect_unusable(unused, file)

    is_open.call(given.admission(s, matter, Revalidate(type="revalidate", version_id=file.versions["rent"].id)))
    is_open.call(given.admission(s, matter, draft(Kind.CLAIM, "apart", rests_on=[file.versions["advice"].id])))
    is_open.call(given.admission(s, matter, Withdraw(type="withdraw", version_id=letter.id)))
    confirm = given.admission(s, matter, Revalidate(type="revalidate", version_id=file.versions["memo"].id))
    unused.refused("what draws on it is not revalidated", confirm, SUBJECT_WITHHELD)


@check("domain.purge-erases-text")
def an_erasure_takes_the_text_and_leaves_the_history(s: Stage) -> None:
    """Security is not told of it, as it had not been when an admission that is still under way asked."""
    file = _file(s)
    (drew, others), facts = _split(_read(s, file)), given.facts(s, file.matter)
    gone, stays, barred = s.clause("text-is-gone"), s.clause("history-stays"), s.clause("stays-erased")
    stores = if_stores_show(s, _MARK, "out-of-stores")
    erasing, earlier = domain.erase(subject=file.versions["letter"].id), len(s.replies())

    gone.expect("the domain says that it is erased", s.call(erasing).erased)

    stores.expect("no store has the text", places_with(_MARK, s.visible_stores()), equals=[])
    gone.expect("a repeat says so too", s.call(erasing).erased)
    for reader in (s, given.observer(s)):
        drawing, rest = _split(_read(reader, file))
        said = {name: each["withheld"] for name, each in drawing.items()}
        gone.expect("each record says that it is erased", said, equals=dict.fromkeys(drew, Withheld.ERASED))
        blanks = [{name: _blanked(each, Withheld.ERASED) for name, each in part.items()} for part in (drawing, drew)]
        stays.expect("all but the text reads as before", blanks[0], equals=blanks[1])
        s.clause("rest-is-kept").expect("other records keep their text", rest, equals=others)
    stays.expect("an admission's key replays", s.attempt(file.admitting), equals=file.receipt)
    stays.expect("a decision's key replays", [stays.call(file.deciding).id], equals=file.receipt.human_decision_ids)
    after = given.facts(s, file.matter)
    stays.expect("receipts and facts are as before", {**after, "versions": None}, equals={**facts, "versions": None})
    places = s.visible_stores() | {"replies": b"".join(s.replies()[earlier:])}
    gone.expect("no read or replay brings the text back", places_with(_MARK, places), equals=[])

    _expect_unusable(barred, file)
    noting = given.accepting(s, file.matter, "late", None).but(note=_MARK, sources=[file.versions["summary"].id])
    barred.refused("a note that draws on it is refused", noting, SUBJECT_WITHHELD)


@check("domain.purge-erases-text")
def a_held_version_outlasts_its_source(s: Stage) -> None:
    matter, kept = given.matter(s), s.clause("hold-is-kept")
    lease = given.document(s, matter)
    ids = {name: given.noted_product(s, lease, f"On {name}.", logical_id=name) for name in ("held", "retained", "free")}
    s.call(calls.decide_lifecycle(s, ids["held"], place_holds=["case-7"]))
    s.call(calls.decide_lifecycle(s, ids["free"]))

    def expect_left(text: str, *names: str) -> None:
        erased, reader = s.call(domain.erase(subject=lease.id)).erased, given.observer(s)
        seen = {
            "erased": erased,
            "texts": [each.logical_id for each in reader.items(domain.versions(matter_id=matter)) if each.text],
            "notes": [each.proposal for each in reader.items(domain.decisions(matter_id=matter)) if each.note],
        }
        kept.expect(text, seen, equals={"erased": not names, "texts": list(names), "notes": list(names)})

    ends = s.now().replace(microsecond=0) + timedelta(days=1)
    s.call(calls.decide_lifecycle(s, ids["retained"], retention_ends_at=ends))
    expect_left("what is held or retained is kept, and the erasure is not done", "held", "retained")
    shown = s.call(domain.version(version_id=ids["held"])).withheld
    kept.expect("a person is not shown it meanwhile", shown, equals=Withheld.SEALED)

    s.call(calls.decide_lifecycle(s, ids["held"], release_holds=["case-7"]))
    expect_left("it goes once its hold is released", "retained")
    s.call(calls.decide_lifecycle(s, ids["retained"], retention_ends_at=ends - timedelta(days=2)))
    expect_left("and once its retention has ended")
