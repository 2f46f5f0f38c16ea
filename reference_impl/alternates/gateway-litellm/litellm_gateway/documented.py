"""Requests, on the Router as its docs would have you use it."""

import threading
import uuid
from collections import defaultdict
from datetime import timedelta
from typing import Any

import jsonschema
import referencing
from adapter_shell import Process, app_factory
from adapter_shell.shelf import page
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from freezeproof_contracts.identity import Identity
from freezeproof_contracts.model_gateway import operations as gateway
from freezeproof_contracts.model_gateway.records import Causes, ModelRequest, RequestState
from freezeproof_contracts.problems import BACKLOG_FULL, KEY_CONFLICT
from freezeproof_contracts.values import Page
from litellm_gateway.books import Job
from litellm_gateway.passes import Pass
from litellm_gateway.registry import Registry
from litellm_gateway.routing import Routers
from litellm_gateway.warm_up import warm_up


class Documented(Registry):
    build = "litellm-as-documented"
    has_clock = False  # The Router sleeps between retries, in real time.

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self.routers = Routers(process)
        self._in_use: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def complete(self, who: Identity, command: gateway.Complete) -> ModelRequest:
        id = self._accept(who, command)
        self.advance(who.tenant, id)
        return self.books.get(Job, who.tenant, id).record()

    def request(self, who: Identity, ref: gateway.RequestRef) -> ModelRequest:
        return self.books.get(Job, who.tenant, ref.request_id).record()

    def requests(self, who: Identity, query: gateway.RequestsQuery) -> Page[Any]:
        records = [each.record() for each in self.books.all(Job, who.tenant)]
        return page(records, query, "idempotency_key", "budget_id", "state", *Causes.model_fields)

    def advance(self, tenant: str, id: str) -> None:
        with self._in_use[id]:
            if (job := self.books.get(Job, tenant, id)).state is RequestState.PENDING:
                Pass(self.process, self.books, job).run(self.routers)

    def _accept(self, who: Identity, command: gateway.Complete) -> str:
        try:
            jsonschema.Draft202012Validator.check_schema(command.output_schema or {})
            schema = DRAFT202012.create_resource(command.output_schema or {})
            _follow_references(schema, referencing.Registry().resolver_with_root(schema))
        except (jsonschema.SchemaError, Unresolvable):
            raise gateway.BAD_OUTPUT_SCHEMA() from None
        with self.books.transaction():
            jobs, now, limits = self.books.all(Job, who.tenant), self.process.now(), self.process.config.limits
            for job in jobs:
                if job.command.idempotency_key == command.idempotency_key:
                    if gateway.REQUEST_HASH.of(job.command) != gateway.REQUEST_HASH.of(command):
                        raise KEY_CONFLICT()
                    return job.id
            self.books.budget(who.tenant, command.budget_id)
            if sum(each.state is RequestState.PENDING for each in jobs) >= limits.backlog:
                raise BACKLOG_FULL(retry_after_seconds=limits.retry_seconds)
            deadline = now + timedelta(seconds=command.deadline_seconds) if command.deadline_seconds else None
            times: dict[str, Any] = {"created_at": now, "retry_at": now, "deadline": deadline}
            job = Job(tenant=who.tenant, id=uuid.uuid4().hex, command=command, principal=who.principal, **times)
            self.books.put(job)
            return job.id


def _follow_references(schema: referencing.Resource[Any], resolver: Any) -> None:
    """The registry is empty and fetches nothing, so a reference that leads out of the schema is unresolvable."""
    for keyword in ("$ref", "$dynamicRef"):
        if isinstance(schema.contents, dict) and keyword in schema.contents:
            resolver.lookup(schema.contents[keyword])
    for part in schema.subresources():
        _follow_references(part, resolver.in_subresource(part))


warm_up()
create_app = app_factory(Documented)
