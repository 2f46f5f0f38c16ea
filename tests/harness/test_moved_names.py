"""Release 0.1.0 let packs import these."""

from importlib import import_module

import pytest

RELEASED = {
    "boundaries": "Phase Boundary At commit call EVERYWHERE",
    "door": "Door",
    "errors": "Blocked Unresponsive MissingService",
    "history": "EventKind Driver Fault Event History",
    "http_connection": "MAX_MESSAGE_BYTES MAX_HEADER_BYTES Parts Reader encode encode_reply requests_on",
    "link": "COMMIT_HOOK_PATH Link",
    "messages": "HttpRequest HttpReply Exchange excerpt",
    "node": "Cast Node",
    "pausing": "Pause",
    "ports": "LOOPBACK Port",
    "postgres.cluster": "SETTING find_postgres Postgres Cluster running_cluster",
    "postgres.framing": "MAX_MESSAGE_BYTES BadFrame Message Framer",
    "postgres.relay": "OwnerOf Relay",
    "postgres.statements": "Sql read_sql changed_rows",
    "processes.child": "MAX_OUTPUT_BYTES Output Child",
    "processes.launcher": "Program Launcher",
    "processes.warden": "Warden signal_group",
    "processes.zygote_main": "serve load fork_servers become_server",
    "rig": "BACKEND BORROWED REPLICA Rig",
    "sender": "NoReply Sender",
    "service": "Service",
    "site": "Site",
    "stores": "Stores",
    "toxiproxy": "SETTING INSTALL find_toxiproxy Toxiproxy Proxy running_toxiproxy",
    "traps": "Fate Trap Cut Script Hold Traps",
    "waiting": "wait_until",
    "world.audit": "AuditEntry AuditStore",
    "world.collector": "CollectedSpan Collector",
    "world.hosts": "Applied Hosts",
    "world.index": "IndexWrite Index",
    "world.models": "TokenClass Counts Completion Models",
    "world.policy": "PolicySource",
    "world.providers": "AnyStep Recipe Behaviour Taken Providers",
    "world.stores": "STORES Stores",
    "world.tools": "Received Applied Behaviour Tools",
    "world.vault": "SECRET_PREFIX Vault",
}


@pytest.mark.parametrize("module", RELEASED)
def test_a_released_name_is_importable_where_it_was(module):
    found = import_module(f"freezeproof_faults.{module}")

    assert [name for name in RELEASED[module].split() if not hasattr(found, name)] == []


def test_a_rig_takes_its_released_arguments(warden):
    from freezeproof_faults.rig import Rig
    from freezeproof_faults.site import Site

    from freezeproof_contracts.config import Config
    from freezeproof_faults.history import History

    site = Site(warden=warden)
    config = Config(instance_id="backend", identity_key=site.identity_key)
    rig = Rig(site=site, services=[], config=config, history=History())
    rig.open(casts={})
    rig.close()

    assert rig.site is site
