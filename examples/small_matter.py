"""One small legal matter, from an uploaded lease to a memo that is delivered, and then invalidated.

Start `freezeproof serve --contract 2.0`, paste the two `export` lines that it prints into another terminal, and
run this there.
"""

import os
import sys
import time
import uuid
from collections.abc import Callable
from typing import Any, TypeVar

import httpx

T = TypeVar("T")
LEASE = """Lease of Unit 4

The rent is 2,400 a month, due on the first day.

Either party may end the lease with sixty days of written notice.
"""
QUESTION = "How many days of written notice end the lease?"
DRAFTING = {
    "meaning": 1,
    "purpose": "Draft a memo from evidence.",
    "task_classes": ["memo"],
    "input_schema": {"type": "object", "properties": {"question": {"type": "string"}}},
    "output_schema": {"type": "object", "required": ["text"], "properties": {"text": {"type": "string"}}},
    "suite": [
        {"name": "answers", "input": {}, "excerpts": ["Rent is due."], "model_answer": "It is.", "expect": "answered"},
        {"name": "has nothing to go on", "input": {}, "expect": "insufficient_evidence"},
    ],
}
PLAN = [
    {"name": "find", "task": {"type": "retrieve"}, "inputs": {"query": {"field": "question"}}},
    {
        "name": "draft",
        "task": {"type": "capability", "capability": "drafting", "task_class": "memo"},
        "inputs": {"evidence": {"step": "find"}, "question": {"field": "question"}},
    },
    {
        "name": "review",
        "task": {"type": "interrupt", "prompt": "Is this right?", "needs_decision": True},
        "inputs": {"content": {"step": "draft"}},
    },
    {
        "name": "admit",
        "task": {"type": "admit", "logical_id": "memo"},
        "inputs": {"content": {"step": "draft"}, "decision": {"step": "review"}},
    },
]


class Api:
    def __init__(self, url: str, token: str) -> None:
        self.http = httpx.Client(
            base_url=f"{url}/v1", headers={"authorization": f"Bearer {token}"}, timeout=60, trust_env=False
        )

    def get(self, path: str, **query: Any) -> Any:
        return self.reply(self.http.get(path, params=query))

    def post(self, path: str, **body: Any) -> Any:
        return self.reply(self.http.post(path, json=body))

    def command(self, path: str, **body: Any) -> Any:
        """A real caller would keep the key, and send it again if no reply came."""
        return self.post(path, idempotency_key=uuid.uuid4().hex, **body)

    def reply(self, response: httpx.Response) -> Any:
        if response.is_error:
            sys.exit(f"{response.url.path} was refused: {response.text}")
        return response.json()


def wait_for(what: str, look: Callable[[], T]) -> T:
    """The backend's own workers do the work."""
    for _ in range(1200):
        if found := look():
            return found
        time.sleep(0.1)
    sys.exit(f"Gave up waiting for {what}.")


def set_up(api: Api) -> str:
    """What an administrator does once: a policy, a model, a capability and an agent."""
    policy = api.command("/security/propose-policy", rules=[{"effect": "allow"}])
    api.post("/security/activate-policy", policy_version_id=policy["id"])
    price = {"input": "1.10", "output": "3.30"}
    model = api.command(
        "/model-gateway/register-model",
        provider="alpha",
        model="writer",
        roles=["drafter"],
        price=price,
        credential="alpha-key",
    )
    api.post("/model-gateway/qualify", qualification_id=model["id"])
    version = api.command("/capability/draft-version", capability="drafting", definition=DRAFTING)
    for move in ("register", "activate"):
        api.post("/capability/move-version", version_id=version["id"], move=move)
    binding = api.command("/capability/bind", version_id=version["id"], provider="scribe", provider_version="1")
    api.command("/capability/run-conformance", binding_id=binding["id"])
    api.command("/capability/decide-eligibility", binding_id=binding["id"], task_class="memo")
    definition = {
        "model_role": "drafter",
        "task_classes": [{"name": "memo", "result_type": "work_product", "plan": PLAN}],
    }
    agent = api.post("/application/define-agent", agent="counsel", version=uuid.uuid4().hex, definition=definition)
    api.post("/application/activate-agent", agent_version_id=agent["id"])
    return str(agent["agent"])


def admit(api: Api, matter_id: str, **draft: Any) -> str:
    allow = api.command("/security/authorize", action="admit", resource=matter_id)
    receipt = api.command(
        "/domain/admit",
        matter_id=matter_id,
        expected_domain_version=api.get("/domain/matter", matter_id=matter_id)["domain_version"],
        proposal=draft["logical_id"],
        mutation={"type": "write", "drafts": [draft]},
        authorization_id=allow["id"],
        security_epoch=allow["epoch"],
    )
    return str(receipt["version_ids"][0])


def index(api: Api, matter_id: str, document_id: str) -> None:
    declared = api.command("/knowledge/declare", matter_id=matter_id, document_version_ids=[document_id])
    wait_for("the index", lambda: api.get("/knowledge/generation", generation_id=declared["id"])["state"] == "staged")
    api.command("/knowledge/activate", generation_id=declared["id"], expected_activation_version=0)


def main(api: Api) -> None:
    agent = set_up(api)
    matter = api.command("/domain/open-matter", title="Unit 4 lease")["id"]
    lease = admit(api, matter, kind="document", logical_id="lease", text=LEASE, source={"artifact": "lease.txt"})
    index(api, matter, lease)
    print("1. The lease is uploaded and indexed.")

    request = {"host": "portal", "agent": agent, "task_class": "memo", "wanted": "work_product", "matter_id": matter}
    invocation = api.command(
        "/application/submit", **request, document_version_ids=[lease], input={"question": QUESTION}
    )
    run = wait_for("a run", lambda: api.get("/application/invocation", invocation_id=invocation["id"])["run_id"])
    (asked,) = wait_for("the draft", lambda: api.get("/runtime/interrupts", run_id=run)["items"])
    print(f"2. A run has drafted a memo on: {QUESTION}")

    judged = {"proposal": asked["proposal"], "content_hash": asked.get("content_hash")}
    decision = api.command("/domain/decide", matter_id=matter, judgement="accept", **judged)
    api.command("/runtime/resume", interrupt_id=asked["id"], human_decision_id=decision["id"])

    def sent(subject: str) -> list[Any]:
        found = api.get("/application/deliveries", invocation_id=invocation["id"], subject=subject)["items"]
        return [each for each in found if each["state"] == "sent"]

    wait_for("the delivery", lambda: sent("work_product"))
    (memo,) = api.get("/domain/versions", matter_id=matter, kind="work_product")["items"]
    print("3. A person accepted it. It is admitted, published and delivered, and cites:")
    for citation in memo["citations"]:
        print(f"   {LEASE[citation['location']['start'] : citation['location']['end']]!r}")

    against = [{"version_id": memo["id"], "type": "contradicts"}]
    admit(api, matter, kind="evidence", logical_id="side-letter", text="Notice is thirty days.", bears_on=against)
    print(
        "4. A side letter contradicts it. It is now",
        api.get("/application/validity", version_id=memo["id"])["validity"],
    )
    wait_for("the notice", lambda: sent("invalidation"))
    print("5. The host has been told.")


if __name__ == "__main__":
    if not {"FREEZEPROOF_URL", "FREEZEPROOF_TOKEN"} <= os.environ.keys():
        sys.exit(__doc__)
    try:
        main(Api(os.environ["FREEZEPROOF_URL"], os.environ["FREEZEPROOF_TOKEN"]))
    except httpx.TransportError as error:
        sys.exit(f"Is `freezeproof serve` running? {error}")
