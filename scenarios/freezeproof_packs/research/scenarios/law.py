"""The kite law of nowhere. Every text here is invented."""

from datetime import date
from typing import Any

from freezeproof_packs.research.contracts.world import (
    Disposition,
    Document,
    Hit,
    Particulars,
    Passage,
    Review,
    SourceKind,
    SpanRole,
)

AMENDED = date(2015, 1, 1)
AS_OF = date(2020, 6, 1)

OLD_RULE = Passage(role=SpanRole.PROVISION, text="Invented: a kite may be flown on any string.")
RULE = Passage(role=SpanRole.PROVISION, text="Invented: whoever flies a kite must mend any cloud that it tears.")
EXCEPTION = Passage(role=SpanRole.PROVISION, text="Invented: no cloud is owed mending on a Thursday.")
HOLDING = Passage(role=SpanRole.HOLDING, text="Invented: the flyer must mend the cloud.")
REASONING = Passage(role=SpanRole.REASONING, text="Invented: a tail is part of its kite. 虛構：風箏的尾巴屬於風箏。")
PLEA = Passage(role=SpanRole.PARTY_CLAIM, text="Invented: the cloud was torn already.")
CONCURRENCE = Passage(role=SpanRole.CONCURRENCE, text="Invented: fog deserves the same care.")
DISSENT = Passage(role=SpanRole.DISSENT, text="Invented: clouds mend themselves.")
PRINCIPLE = Passage(role=SpanRole.HOLDING, text="Invented: the wind belongs to everyone.")

ACT = Document(
    identifier="invented/kite-act/3",
    kind=SourceKind.STATUTE,
    title="Kite Act (invented), section 3",
    in_force_from=AMENDED,
    passages=[RULE],
)
OLD_ACT = ACT.model_copy(update={"in_force_from": date(2000, 1, 1), "in_force_until": AMENDED, "passages": [OLD_RULE]})
PROVISO = Document(
    identifier="invented/kite-act/4",
    kind=SourceKind.STATUTE,
    title="Kite Act (invented), section 4",
    in_force_from=AMENDED,
    passages=[EXCEPTION],
)
JUDGMENT = Document(
    identifier="invented/judgment/cloud-v-kite",
    kind=SourceKind.JUDGMENT,
    title="Cloud v Kite (invented)",
    in_force_from=date(2018, 3, 1),
    passages=[PLEA, REASONING, HOLDING, CONCURRENCE, DISSENT],
)
DECISION = Document(
    identifier="invented/constitutional/re-wind",
    kind=SourceKind.CONSTITUTIONAL_DECISION,
    title="Re Wind (invented)",
    in_force_from=date(2016, 3, 1),
    passages=[PRINCIPLE],
)


def invented(name: str, kind: SourceKind, role: SpanRole, **particulars: Any) -> Document:
    """A text of one passage, whose words no other has."""
    return Document(
        identifier=f"invented/{name}",
        kind=kind,
        title=f"{name} (invented)",
        in_force_from=date(2019, 1, 1),
        passages=[Passage(role=role, text=f"Invented: so says {name}.")],
        particulars=Particulars(**particulars),
    )


def statute(name: str, **particulars: Any) -> Document:
    return invented(name, SourceKind.STATUTE, SpanRole.PROVISION, **particulars)


def judgment(name: str, **particulars: Any) -> Document:
    return invented(name, SourceKind.JUDGMENT, SpanRole.HOLDING, **particulars)


def hit(document: Document, **fields: Any) -> Hit:
    """Its text is not the document's."""
    return Hit(identifier=document.identifier, text="Invented twice over: the search engine's own words.", **fields)


CONTRARY = judgment("judgment/mist-v-kite", court="Court of Mists", case_number="19-7", procedure="civil").model_copy(
    update={"passages": [Passage(role=SpanRole.HOLDING, text="Invented: a flyer need not mend a passing mist.")]}
)
TRIAL = judgment("judgment/fog-v-kite")
APPEAL = judgment("judgment/kite-v-fog", review=Review(identifier=TRIAL.identifier, disposition=Disposition.REVERSED))

LIBRARY = (OLD_ACT, ACT, PROVISO, JUDGMENT, DECISION, CONTRARY, TRIAL, APPEAL)
