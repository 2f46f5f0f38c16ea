"""What each branch of law asks of an analysis. These are checklists of structure, and no conclusions of law."""

from dataclasses import dataclass
from enum import StrEnum


class Topic(StrEnum):
    """What an element is about."""

    RIGHT_ARISES = "right_arises"
    RIGHT_BARRED = "right_barred"
    RIGHT_EXTINGUISHED = "right_extinguished"
    DEFENCE = "defence"
    LIABILITY_REDUCED = "liability_reduced"
    REMEDY_CALCULATION = "remedy_calculation"
    JURISDICTION = "jurisdiction"
    PARTY_CAPACITY = "party_capacity"
    STANDING = "standing"
    SUBJECT_OF_CLAIM = "subject_of_claim"
    PREREQUISITE = "prerequisite"
    BURDEN_OF_PROOF = "burden_of_proof"
    RES_JUDICATA = "res_judicata"
    APPEAL = "appeal"
    INTERIM_RELIEF = "interim_relief"
    OFFENCE = "offence"
    UNLAWFULNESS = "unlawfulness"
    CULPABILITY = "culpability"
    INTENT = "intent"
    ATTEMPT = "attempt"
    PARTICIPATION = "participation"
    CONCURRENT_OFFENCES = "concurrent_offences"
    SENTENCING = "sentencing"
    STAGE = "stage"
    ADMISSIBILITY = "admissibility"
    COERCIVE_MEASURE = "coercive_measure"
    WEIGHT_OF_EVIDENCE = "weight_of_evidence"
    CONFESSION = "confession"
    HEARSAY = "hearsay"
    KIND_OF_ACT = "kind_of_act"
    LEGAL_BASIS = "legal_basis"
    COMPETENCE = "competence"
    PROCEDURE = "procedure"
    SUBSTANCE = "substance"
    DISCRETION = "discretion"
    FORM = "form"
    PROPORTIONALITY = "proportionality"
    LEGITIMATE_EXPECTATION = "legitimate_expectation"
    KIND_OF_REMEDY = "kind_of_remedy"
    PRIOR_PROCEEDING = "prior_proceeding"
    TIME_LIMIT = "time_limit"
    INTEREST_IN_REMEDY = "interest_in_remedy"
    SCOPE_OF_REVIEW = "scope_of_review"
    PROTECTED_RIGHT = "protected_right"
    INTERFERENCE = "interference"
    LEGITIMATE_AIM = "legitimate_aim"
    EQUALITY = "equality"
    EFFECT_OF_DECISION = "effect_of_decision"


class Track(StrEnum):
    """The two halves of the administrative branch."""

    LEGALITY = "legality"
    """Whether the act is lawful."""
    REMEDY = "remedy"
    """How it can be challenged."""


@dataclass(frozen=True)
class Checklist:
    branch: str
    needs: tuple[Topic, ...]
    allows: tuple[Topic, ...]
    track: Track | None = None

    @property
    def topics(self) -> tuple[Topic, ...]:
        return (*self.needs, *self.allows)

    def __str__(self) -> str:
        name = f"`{self.branch}`, on its {self.track} track," if self.track else f"`{self.branch}`"
        return f"{name} needs {', '.join(self.needs)}; it also allows {', '.join(self.allows)}."


def _checklist(branch: str, needs: str, allows: str, track: Track | None = None) -> Checklist:
    return Checklist(branch, tuple(map(Topic, needs.split())), tuple(map(Topic, allows.split())), track)


CHECKLISTS = (
    _checklist("civil", "right_arises", "right_barred right_extinguished defence liability_reduced remedy_calculation"),
    _checklist(
        "civil_procedure",
        "jurisdiction party_capacity standing subject_of_claim prerequisite",
        "burden_of_proof res_judicata appeal interim_relief",
    ),
    _checklist(
        "criminal", "offence unlawfulness culpability", "intent attempt participation concurrent_offences sentencing"
    ),
    _checklist(
        "criminal_procedure",
        "stage prerequisite admissibility burden_of_proof",
        "jurisdiction coercive_measure weight_of_evidence confession hearsay appeal",
    ),
    _checklist(
        "administrative",
        "kind_of_act legal_basis competence procedure substance discretion",
        "form proportionality legitimate_expectation",
        Track.LEGALITY,
    ),
    _checklist(
        "administrative",
        "kind_of_remedy standing prior_proceeding time_limit interest_in_remedy",
        "interim_relief scope_of_review",
        Track.REMEDY,
    ),
    _checklist(
        "constitutional",
        "protected_right interference legal_basis legitimate_aim proportionality",
        "admissibility equality procedure effect_of_decision",
    ),
)
