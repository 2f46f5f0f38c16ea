"""Runs a simple query so that the relay gets a word in before each commit, and the client cannot tell.

Left alone, the server would commit as soon as the query had run. So:
- One query outside a transaction runs in a block of the relay's.
- Any other single statement goes by the extended protocol, where the commit waits for a Sync. That is no block, so
  VACUUM and procedures that commit still work, and LOCK is still refused.
- A script is sent in pieces that end before each commit. Where a piece would end in an implicit transaction, a BEGIN
  is put at its end, which takes the statements before it into a block.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from freezeproof_faults.postgres._script import Kind, Script, Statement
from freezeproof_faults.postgres._transactions import Transactions
from freezeproof_faults.postgres._wire import Request, Wire
from freezeproof_faults.postgres.framing import Message

CONTROL = frozenset(Kind) - {Kind.INERT, Kind.QUERY, Kind.COMMAND}


class _Piece(NamedTuple):
    statements: Sequence[Statement]
    commits: bool = False
    """It is one statement, that commits or prepares."""
    implicit: bool = False
    """It ends inside an implicit transaction."""


class SimpleQueries:
    def __init__(self, wire: Wire, transactions: Transactions) -> None:
        self._wire, self._transactions = wire, transactions

    def run(self, message: Message, script: Script) -> None:
        if script.codec is None and ";" in script.text:
            self._unwatched(message)
        elif len(script.statements) > 1:
            self._script(message, script)
        else:
            self._statement(message, script.statements[0] if script.statements else Statement(Kind.INERT))

    def in_own_block(self, message: Message) -> None:
        """For a query or a function call that would commit by itself."""
        self._transactions.probe.open_block()
        self._commit_after(self._exchange(Request(message, b"CZ")))

    def _statement(self, message: Message, statement: Statement) -> None:
        transactions = self._transactions
        if statement.kind in CONTROL:
            transactions.control(statement, Request(message, b"Z"))
            return
        transactions.note(statement)
        if self._wire.status != b"I" or not transactions.may_have_written:
            self._exchange(Request(message, b"Z"))
        elif statement.kind is Kind.QUERY:
            self.in_own_block(message)
        elif (
            statement.has_parameters
        ):  # PREPARE or CREATE FUNCTION. Or else an error, which Parse would word otherwise.
            self._exchange(Request(message, b"Z"))
        else:
            self._extended(message, statement)

    def _extended(self, message: Message, statement: Statement) -> None:
        wire = self._wire
        if statement.may_commit_inside:
            self._transactions.watcher.lose_sight()
        wire.send(Request(Message(b"P", b"\0" + message.body + bytes(2)), b"1"))
        wire.send(Request(Message(b"B", bytes(8)), b"2"))
        wire.send(Request(Message(b"C", b"S\0"), b"3"))  # A simple query leaves no unnamed statement.
        described = wire.send(Request(Message(b"D", b"P\0"), b"Tn"))
        executed = self._exchange(Request(Message(b"E", bytes(5)), b"CDI"))
        if not executed.failed:
            wire.show(*described.answers(b"T"), *executed.answers(b"D"))
        self._commit_after(executed)

    def _script(self, message: Message, script: Script) -> None:
        wire, transactions = self._wire, self._transactions
        pieces = list(_pieces(script.statements, in_block=wire.status != b"I"))
        if len(pieces) == 1 and not pieces[0].implicit:
            self._note(pieces[0].statements)
            self._exchange(Request(message, b"Z"))
        elif self._can_split(script, pieces) and transactions.probe.has_several_statements(message.body[:-1]):
            for piece in pieces:
                if not self._piece(script, piece, last=piece is pieces[-1]):
                    break
        else:
            self._unwatched(message)

    def _can_split(self, script: Script, pieces: list[_Piece]) -> bool:
        if self._wire.status == b"I" and self._wire.in_pipeline:
            return False  # Checking the syntax would end the pipeline's transaction.
        if any(each.implicit and after.statements[0].kind is Kind.PREPARE for each, after in pairwise(pieces)):
            return False
        lower = script.text.lower()  # The server reads all of a script by the settings that held at its start.
        misread = ("\\" in lower and "standard_conforming_strings" in lower) or (
            not lower.isascii() and ("client_encoding" in lower or "set names" in lower)
        )
        return len(pieces) == 1 or not misread

    def _piece(self, script: Script, piece: _Piece, *, last: bool) -> bool:
        """False if it failed, after which the server would run no more of the script."""
        transactions, statements = self._transactions, piece.statements
        text = script.text[statements[0].start : statements[-1].end] + (";BEGIN" if piece.implicit else "")
        request = Request(Message(b"Q", text.encode(script.codec or "") + b"\0"), b"Z", offset=statements[0].start)
        if piece.commits:
            transactions.control(statements[0], request)
            return not request.failed
        self._note(statements)
        if piece.implicit:  # The last statement's tag is sent only once its transaction has committed.
            request.keep, request.tags_shown = b"CZ", len(statements) - last
        if self._exchange(request).failed:
            return False
        transactions.probe.own_block = piece.implicit
        if piece.implicit and last and transactions.end_implicit():
            self._wire.show(request.answers(b"C")[0])
        return True

    def _note(self, statements: Sequence[Statement]) -> None:
        wrote = self._transactions.may_have_written
        for statement in statements:
            if statement.kind is Kind.ROLLBACK:
                self._transactions.forget()
            else:
                self._transactions.note(statement)
            wrote |= self._transactions.may_have_written
        self._transactions.may_have_written = wrote  # An error may stop the script short of its ROLLBACK.

    def _commit_after(self, request: Request) -> None:
        if not request.failed and self._transactions.end_implicit():
            self._wire.show(*request.answers(b"CI"))

    def _unwatched(self, message: Message) -> None:
        self._transactions.note(Statement())
        if self._exchange(Request(message, b"Z")).tag:
            self._transactions.watcher.lose_sight()

    def _exchange(self, request: Request) -> Request:
        self._wire.send(request)
        self._wire.settle()
        return request


def _pieces(statements: Sequence[Statement], *, in_block: bool) -> Iterator[_Piece]:
    """As they will run if nothing fails."""
    run: list[Statement] = []
    for each in statements:
        if each.kind is Kind.PREPARE or (each.kind is Kind.COMMIT and (in_block or not each.chains)):
            if run:
                yield _Piece(run, implicit=_ends_implicit(run, in_block))
            yield _Piece([each], commits=True)
            run, in_block = [], each.chains
            continue
        run.append(each)
        if each.kind in (Kind.BEGIN, Kind.ROLLBACK):
            in_block = each.kind is Kind.BEGIN or each.chains
    if run:
        yield _Piece(run, implicit=_ends_implicit(run, in_block))


def _ends_implicit(run: list[Statement], in_block: bool) -> bool:
    return not in_block and run[-1].kind is not Kind.ROLLBACK
