"""Turns a raw event into one that may leave. Only what is known to be harmless passes, so nothing is searched for."""

import hmac
import json
from dataclasses import dataclass

from freezeproof_contracts.catalogue import LATEST_CONTRACTS
from freezeproof_contracts.evaluation.telemetry import FieldClass, Redaction, RefKind, Span, Treatment

Value = bool | float | str

_CONTRACT_WORDS = frozenset(
    word
    for contract in LATEST_CONTRACTS
    for operation in contract.operations
    for word in (
        contract.name,
        operation.name,
        *(cause.code for cause in operation.refusals_at(contract.version)),
        "internal_error",
    )
)


class CannotRedact(Exception):
    """The event must be withheld. The exception says nothing of its content, since it may be logged."""


@dataclass(frozen=True)
class Redactor:
    key: str
    tenant: str
    rules: Redaction


def pseudonym(redactor: Redactor, value: Value) -> str:
    """Keyed, because a plain hash of a name or a telephone number is undone by guessing."""
    message = json.dumps(["telemetry pseudonym", redactor.tenant, value])
    return hmac.new(redactor.key.encode(), message.encode(), "sha256").hexdigest()[:32]


def in_vocabulary(redactor: Redactor, value: Value) -> bool:
    return value in _CONTRACT_WORDS or value in redactor.rules.vocabulary


def word(redactor: Redactor, value: str) -> str:
    return value if in_vocabulary(redactor, value) else pseudonym(redactor, value)


def redact(redactor: Redactor, raw: Span) -> tuple[Span, bool]:
    """The event without anything raw, and whether it must be withheld all the same."""
    try:
        attributes, withheld = redact_attributes(redactor, raw.attributes), False
    except CannotRedact:
        attributes, withheld = {}, True
    clean = Span(
        trace_id=raw.trace_id,
        span_id=raw.span_id,
        parent_id=raw.parent_id,
        module=word(redactor, raw.module),
        operation=word(redactor, raw.operation),
        started_at_ms=raw.started_at_ms,
        duration_ms=raw.duration_ms,
        status=raw.status,
        error_class=raw.error_class and word(redactor, raw.error_class),
        refs=opaque_refs(redactor, raw.refs),
        versions={kind: word(redactor, version) for kind, version in raw.versions.items()},
        attributes=attributes,
        priority=raw.priority,
    )
    return clean, withheld


def opaque_refs(redactor: Redactor, refs: dict[RefKind, str]) -> dict[RefKind, str]:
    return {kind: pseudonym(redactor, ref) for kind, ref in {**refs, RefKind.TENANT: redactor.tenant}.items()}


def redact_attributes(redactor: Redactor, raw: dict[str, Value]) -> dict[str, Value]:
    classes = redactor.rules.fields
    treated = {name: treat(redactor, classes[name], value) for name, value in raw.items() if name in classes}
    return {name: value for name, value in treated.items() if value is not None}


def treat(redactor: Redactor, field_class: FieldClass, value: Value) -> Value | None:
    """What leaves in place of the value, if anything."""
    if field_class is FieldClass.MEASUREMENT and not isinstance(value, str):
        return value
    if field_class is FieldClass.LABEL and in_vocabulary(redactor, value):
        return value
    treatment = {
        FieldClass.REFERENCE: Treatment.PSEUDONYMIZE,
        FieldClass.TEXT: redactor.rules.text,
        FieldClass.PERSONAL_DATA: redactor.rules.personal_data,
        FieldClass.SECRET: redactor.rules.secrets,
    }.get(field_class, Treatment.WITHHOLD)
    if treatment is Treatment.WITHHOLD:
        raise CannotRedact
    return pseudonym(redactor, value) if treatment is Treatment.PSEUDONYMIZE else None
