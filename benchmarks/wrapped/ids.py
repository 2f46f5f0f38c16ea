"""Which fields hold a record's id, and which of those the backend must look up."""

import re

from benchmarks.wrapped.document import Field, Operation, operations

_CHOSEN_BY_THE_CALLER = {"logical_id", "case_id", "event_id", "trace_id", "span_id", "parent_id"}
_NAMES_A_RECORD = re.compile(r"An (earlier invocation|executed action)")
_LABEL = re.compile(r"\blabel\b|only recorded")
_CHECKED = re.compile(r"[Cc]urrent|looked up|latest decision|in this matter|of this version|compare them|checked with")
# Required, but the owner has nobody to ask about them: it stores them, and compares them later.
_TAKEN_ON_TRUST = {
    ("security.request_approval", "action_id"),
    ("security.request_approval", "tool_version_id"),
    ("security.verify_approval", "action_id"),
    ("security.verify_approval", "tool_version_id"),
}


def is_id(field: Field) -> bool:
    named = field.name.endswith(("_id", "_ids")) and field.name not in _CHOSEN_BY_THE_CALLER
    return named or bool(_NAMES_A_RECORD.match(field.description))


def is_label(field: Field) -> bool:
    return bool(_LABEL.search(field.description))


def is_looked_up(operation: Operation, field: Field) -> bool:
    """Whether an id that names nothing gets the call refused. In doubt, no."""
    if not is_id(field) or is_label(field) or (operation.id, field.name) in _TAKEN_ON_TRUST:
        return False
    if field.essential or not operation.writes or "steps" in field.path or "plan" in field.path:
        return field.essential  # A filter only selects, and what a plan assumes is judged when its step runs.
    if field.name == "matter_id":  # Documents must be the matter's, so it has to be found.
        return any(each.name == "document_version_ids" for each in operation.fields)
    reads = (each for each in operations() if each.module == operation.module and not each.writes)
    own_record = any(each.essential and each.name == field.name for read in reads for each in read.fields)
    described = _CHECKED.search(field.description) or _NAMES_A_RECORD.match(field.description)
    return own_record or bool(described) or field.name.startswith("document_version_id")
