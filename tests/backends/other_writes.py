"""The reference on PostgreSQL, with each write of its own sent in the manner that WRITES names.

`function`: through a stored function, in the same transaction. It is as correct as the reference.
`fetchval`: in autocommit, by asyncpg's call for one value, which ends in PortalSuspended. No write is atomic then.
"""

import asyncio
import json
import os

import asyncpg
import psycopg
import sqlalchemy as sa

from freezeproof_reference import app

PUT = """CREATE OR REPLACE FUNCTION put(write text) RETURNS SETOF json LANGUAGE plpgsql AS $$
BEGIN RETURN QUERY EXECUTE format('WITH w AS (%s) SELECT to_json(w) FROM w', write); END $$"""


def through_a_function(connection, write):
    return [row for (row,) in connection.execute("SELECT put(%s)", [write])]


def by_fetchval(connection, write):
    async def send():
        other = await asyncpg.connect(os.environ["FREEZEPROOF_DATABASE_URL"])
        try:
            return await other.fetchval(f"WITH w AS ({write}) SELECT json_agg(w) FROM w")
        finally:
            await other.close()

    return json.loads(asyncio.run(send()) or "[]")


def create_app():
    send = {"function": through_a_function, "fetchval": by_fetchval}[os.environ["WRITES"]]
    with psycopg.connect(os.environ["FREEZEPROOF_DATABASE_URL"]) as connection:
        connection.execute(PUT)

    def instead(cursor, statement, each_parameters):
        if not statement.startswith(("INSERT", "UPDATE", "DELETE")) or "version_num" in statement:
            return False
        returning = statement if " RETURNING " in statement else f"{statement} RETURNING 1"
        writes = [psycopg.ClientCursor(cursor.connection).mogrify(returning, each) for each in each_parameters]
        rows = [list(row.values()) for write in writes for row in send(cursor.connection, write)]
        values = ", ".join(f"({', '.join(['%s'] * len(row))})" for row in rows)
        cursor.execute(f"VALUES {values}" if rows else "SELECT WHERE false", [each for row in rows for each in row])
        return True

    sa.event.listen(sa.Engine, "do_execute", lambda cursor, sql, parameters, _: instead(cursor, sql, [parameters]))
    sa.event.listen(sa.Engine, "do_executemany", lambda cursor, sql, parameters, _: instead(cursor, sql, parameters))
    return app.create_app()
