"""What an owner is built from. Packs may use it too."""

from freezeproof_reference.kit._access import barred_subjects, checks_reads, require_not_barred, require_reader
from freezeproof_reference.kit._host import Host
from freezeproof_reference.kit._lineage import with_all_they_draw_on
from freezeproof_reference.kit._transitions import require_transition
from freezeproof_reference.kit._unit import Claim, Unit
from freezeproof_reference.kit.context import Context, Observation
from freezeproof_reference.kit.keys import Key, require_same_input, same_fields, same_hash
from freezeproof_reference.kit.owner import Handlers, Job, Owner, Process
from freezeproof_reference.kit.ports import Unreachable
from freezeproof_reference.kit.rows import Listed, Row, Scheduled, json_of, owner_metadata
from freezeproof_reference.kit.settings import BadSettings

__all__ = [
    "BadSettings",
    "Claim",
    "Context",
    "Handlers",
    "Host",
    "Job",
    "Key",
    "Listed",
    "Observation",
    "Owner",
    "Process",
    "Row",
    "Scheduled",
    "Unit",
    "Unreachable",
    "barred_subjects",
    "checks_reads",
    "json_of",
    "owner_metadata",
    "require_not_barred",
    "require_reader",
    "require_same_input",
    "require_transition",
    "same_fields",
    "same_hash",
    "with_all_they_draw_on",
]
