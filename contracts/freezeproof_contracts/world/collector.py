"""Collectors of telemetry. They speak OTLP/HTTP in binary protobuf or in JSON, so that stock exporters work.

Any name is a collector, at `/collector/<name>/v1/traces`. A backend is given whole URLs in its configuration.

An envelope is one span, named `<module>.<operation>`, with the event's own trace, span and parent ids and its times.
Its status is ERROR if the event's is. Its attributes are named below.
"""

from freezeproof_contracts.operations import Routes

ROUTES = Routes("collector", prefix="/collector")

ENVELOPE_ID = "freezeproof.envelope.id"
STATUS = "freezeproof.status"
PRIORITY = "freezeproof.priority"
REDACTION_VERSION = "freezeproof.redaction.version"
ERROR_CLASS = "error.type"
REF_PREFIX = "freezeproof.ref."
VERSION_PREFIX = "freezeproof.version."
ATTRIBUTE_PREFIX = "freezeproof.attribute."


def traces_path(collector: str) -> str:
    return f"{ROUTES.prefix}/{collector}/v1/traces"
