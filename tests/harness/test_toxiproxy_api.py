"""What `Toxiproxy.api` gives a program, against the real server."""

from contextlib import closing

import pytest

from freezeproof_faults._network.ports import Port
from freezeproof_faults._network.toxiproxy import running_toxiproxy
from freezeproof_faults.errors import Blocked

pytestmark = pytest.mark.needs("toxiproxy")


def test_proxies_and_toxics_are_made_read_and_removed(warden):
    with running_toxiproxy(warden) as server, server.api() as api, closing(Port()) as far, closing(Port()) as near:
        first = {"name": "first", "upstream": far.address, "listen": near.address}
        (proxy,) = api.populate([first])
        assert api.populate([first]) == []
        assert not api.create(far.address, "second", enabled=False).enabled
        assert api.proxies().keys() == {"first", "second"}

        proxy.add_toxic(type="latency", attributes={"latency": 5})
        toxic = proxy.get_toxic("latency_downstream")
        assert (toxic.toxicity, toxic.attributes["latency"]) == (1, 5)
        assert api.reset() and proxy.toxics() == {}

        with proxy.down():
            assert not api.get_proxy("first").enabled
        assert api.get_proxy("first").enabled

        api.destroy_all()
        assert api.running() and api.proxies() == {}


def test_a_refusal_or_a_dead_server_gives_no_verdict(warden):
    with running_toxiproxy(warden) as server, server.api() as api, closing(Port()) as far:
        proxy = api.create(far.address, "only")
        with pytest.raises(Blocked, match=r"refused POST /proxies/only/toxics.*invalid toxic type"):
            proxy.add_toxic(type="unheard-of")

    with pytest.raises(Blocked, match="stopped answering"):
        proxy.enable()
    assert not api.running()
