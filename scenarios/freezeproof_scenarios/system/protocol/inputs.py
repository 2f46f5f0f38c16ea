"""The inputs that Schemathesis generates, how they travel, and which of them are malformed."""

import json
import random
from typing import Any
from urllib.parse import urlencode

from pydantic_core import from_json

from freezeproof_contracts.modules import Contract
from freezeproof_contracts.openapi import openapi
from freezeproof_contracts.operations import AnyOperation
from freezeproof_contracts.problems import Refusal
from freezeproof_contracts.schemas import schema_of
from freezeproof_contracts.wire import read_request
from freezeproof_faults.messages import HttpRequest

Input = Any
"""A query, a JSON body, or the bytes of a body that is not JSON."""
_LONGEST_GENERATED = 8192


class Inputs:
    """Schemathesis only generates. It is given no address, and sends nothing."""

    def __init__(self, contract: Contract, chance: random.Random) -> None:
        # These are slow to import, and every command loads every check.
        import jsonschema_rs
        import schemathesis

        self._chance, self.version = chance, contract.version
        self._document = schemathesis.openapi.from_dict(
            _without_vast_bounds(openapi([contract.routes], version=self.version))
        )
        self._document.config.generation.update(with_security_parameters=False)
        self._validators = {
            each: jsonschema_rs.validator_for(schema_of(each.request, self.version), validate_formats=True)
            for each in contract.operations
        }

    def generate(self, operation: AnyOperation, count: int, *, valid: bool) -> list[Input]:
        """At most so many, the simplest first."""
        from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings
        from schemathesis import GenerationMode

        if not valid and not operation.writes and not operation.request.model_fields:
            return []  # The document describes no input that could be broken.
        mode = GenerationMode.POSITIVE if valid else GenerationMode.NEGATIVE
        found: list[Input] = []

        @seed(self._chance.getrandbits(64))
        @settings(
            max_examples=count,
            phases=[Phase.generate],
            deadline=None,
            database=None,
            derandomize=False,
            suppress_health_check=list(HealthCheck),
            verbosity=Verbosity.quiet,
        )
        @given(self._document[operation.path][operation.method].as_strategy(generation_mode=mode))
        def collect(case: Any) -> None:
            found.append((case.body if case.media_type else b"") if operation.writes else dict(case.query))

        collect()
        return found

    def is_malformed(self, operation: AnyOperation, request: HttpRequest) -> bool:
        """Judged as it is sent, since real ids may have mended an invalid case, and in a query every value is text."""
        try:
            if operation.writes:
                return not self._validators[operation].is_valid(from_json(request.body, allow_inf_nan=False))
            read_request(operation, request.query, b"")
        except (ValueError, Refusal):
            return True
        return False


def _without_vast_bounds(document: Any) -> Any:
    """No generated string comes near such a bound, and merging one into a pattern takes seconds and 200 MB."""
    if isinstance(document, list):
        return [_without_vast_bounds(each) for each in document]
    if not isinstance(document, dict):
        return document
    return {
        key: _without_vast_bounds(value)
        for key, value in document.items()
        if not (key == "maxLength" and isinstance(value, int) and value > _LONGEST_GENERATED)
    }


def http_request(operation: AnyOperation, input: Input, headers: dict[str, str]) -> HttpRequest:
    if operation.writes:
        body = input if isinstance(input, bytes) else json.dumps(input).encode()
        return HttpRequest("POST", operation.path, "", {"content-type": "application/json", **headers}, body)
    pairs = [
        (name, each if isinstance(each, str) else json.dumps(each))
        for name, value in input.items()
        for each in (value if isinstance(value, list) else [value])
    ]
    return HttpRequest("GET", operation.path, urlencode(pairs), headers, b"")
