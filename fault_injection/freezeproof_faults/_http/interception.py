"""Takes a program's outgoing calls across their two boundaries."""

import socket
from collections.abc import Callable

from freezeproof_faults._boundaries.boundary import Boundary
from freezeproof_faults._boundaries.traps import Fate, Traps
from freezeproof_faults._http.connection import encode_reply, requests_on
from freezeproof_faults._http.sender import NoReply
from freezeproof_faults._network.listener import Listener
from freezeproof_faults.history import History
from freezeproof_faults.messages import Exchange, HttpReply, HttpRequest, excerpt

Outcome = tuple[Boundary | None, Fate | HttpReply]
"""The last boundary that a request reached, and what became of it there."""


def serve(
    history: History, route: Callable[[HttpRequest], Outcome], listener: Listener, connection: socket.socket
) -> None:
    for request in requests_on(connection, connection.sendall):
        boundary, fate = route(request)
        if isinstance(fate, HttpReply):
            if _send(connection, fate, request.method):
                continue
            return
        if fate is Fate.CUT and boundary:
            withheld = (boundary.exchange and boundary.exchange.reply) or HttpReply(503)
            if listener.cut(connection, encode_reply(withheld)):
                history.cut(boundary.owner, boundary, listener.driver)
        return


def _send(connection: socket.socket, reply: HttpReply, method: str) -> bool:
    """False if the reply broke off."""
    data = encode_reply(reply, method)
    if reply.pause:
        sent, goes_on = reply.pause
        first = len(data) - len(reply.body) + sent
        connection.sendall(data[:first])
        if not goes_on():
            return False
        data = data[first:]
    connection.sendall(data)
    return True


def intercept(traps: Traps, exchange: Exchange, apply: Callable[[], HttpReply]) -> Outcome:
    request, history = exchange.request, traps.history
    raw = {"request": f"{request.method} {request.target}", "body": excerpt(request.body)}
    history.record("call", exchange.caller, f"{exchange.party}.{exchange.operation}", exchange.party, **raw)
    boundary = Boundary("before", exchange.party, exchange.process, exchange)
    fate = traps.pass_through(boundary)
    if fate is Fate.GO:
        exchange.applied = True
        try:
            exchange.reply = apply()
        except NoReply:
            return None, Fate.DROP
        boundary = Boundary("after", exchange.party, exchange.process, exchange)
        _note_reply(history, exchange, exchange.reply, "")
        fate = traps.pass_through(boundary)
        if fate is Fate.GO:
            return boundary, exchange.reply
    if isinstance(fate, HttpReply):
        exchange.reply = fate
        _note_reply(history, exchange, fate, " (scripted)")
    return boundary, fate


def _note_reply(history: History, exchange: Exchange, reply: HttpReply, remark: str) -> None:
    summary = f"{reply.status} from {exchange.party}.{exchange.operation}{remark}"
    history.record("reply", exchange.party, summary, exchange.caller, body=excerpt(reply.body))
