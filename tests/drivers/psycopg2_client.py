import io
import sys

import psycopg2

connection = psycopg2.connect(sys.argv[1])
cursor = connection.cursor()
cursor.execute("SELECT put(%s)", [1])
connection.commit()
cursor.execute("DELETE FROM one WHERE false")
connection.commit()
cursor.execute("DELETE FROM one")
connection.rollback()

connection.tpc_begin(connection.xid(1, connection.info.dbname, "branch"))
cursor.execute("INSERT INTO notes VALUES (2)")
connection.tpc_prepare()
connection.tpc_commit()

with connection.cursor("named") as named:
    named.execute("SELECT put(n) FROM generate_series(3, 4) n")
    print(named.fetchone(), named.fetchone())
connection.commit()

connection.autocommit = True
cursor.execute("LISTEN c")
cursor.copy_from(io.StringIO("5\n"), "notes")
cursor.execute("CALL keep(6)")
print(cursor.fetchall())
cursor.execute("BEGIN; UPDATE one SET n = 2; COMMIT; SELECT put(7), pg_notify('c', 'heard')")
print(cursor.fetchall(), [each.payload for each in connection.notifies])
try:
    cursor.execute("INSERT INTO doomed VALUES (1)")
except psycopg2.Error as error:
    print(error.diag.message_primary, connection.notices)
cursor.execute("VACUUM notes")
