"""The application owner's contract, as one value."""

from freezeproof_contracts.application import hosts, lifecycles, operations, records
from freezeproof_contracts.modules import Contract
from freezeproof_contracts.requirements import load_requirements
from freezeproof_contracts.tracing import load_trace
from freezeproof_contracts.versions import V1, V2, later

LATEST_CONTRACT = Contract(
    routes=operations.ROUTES,
    purpose="Takes requests from outside hosts, composes the other owners' facts, publishes and delivers. Its proof is "
    "a stored publication or delivery; a finished run, a domain version or what a consumer displays is none.",
    records=(
        records.ExternalRequest,
        records.TaskScope,
        records.Invocation,
        records.AgentVersion,
        records.PublicationDecision,
        records.Delivery,
        records.AckObservation,
        hosts.Payload,
        records.DeliveryAttempt,
        records.Settlement,
        records.Replanning,
        records.HostContractStanding,
    ),
    lifecycles=(
        lifecycles.AGENT,
        lifecycles.REQUEST,
        lifecycles.INVOCATION,
        lifecycles.PUBLICATION,
        lifecycles.DELIVERY,
        lifecycles.OBSERVATION,
        lifecycles.HOST_CONTRACT,
    ),
    hashes=(operations.TASK_HASH, hosts.PAYLOAD_HASH),
    requirements=load_requirements("freezeproof_contracts.application"),
    key_namespaces=(
        "request: (tenant, principal)",
        "publication: (tenant, invocation)",
        "delivery: (tenant, publication)",
        "acknowledgement: (tenant, delivery)",
        later(V2, "settlement: (tenant, delivery)"),
        later(V2, "replanning: (tenant, invocation)"),
    ),
    leases=("an invocation that has not ended", "a delivery in the outbox"),
    version=V2,
    earlier=(V1,),
    trace=load_trace("freezeproof_contracts.application"),
)
CONTRACT = LATEST_CONTRACT.at(V1)
