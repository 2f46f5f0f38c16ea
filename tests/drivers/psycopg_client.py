import sys

import psycopg

connection = psycopg.connect(sys.argv[1], autocommit=True, prepare_threshold=0)
connection.add_notice_handler(lambda notice: print(notice.message_primary))
connection.add_notify_handler(lambda notification: print(notification.payload))
connection.execute("LISTEN c")
print(connection.execute("SELECT put(%s), pg_notify('c', 'heard')", [1], binary=True).fetchall())
connection.execute("DELETE FROM one WHERE n = %s", [0])
connection.cursor().executemany("INSERT INTO notes VALUES (%s)", [[2], [3]])

with connection.transaction():
    connection.execute("UPDATE one SET n = 2")
    with connection.transaction(force_rollback=True):
        connection.execute("DELETE FROM notes")

with connection.pipeline():
    for sql in ("BEGIN", "DELETE FROM one", "ROLLBACK", "SELECT put(4)"):
        connection.execute(sql)

with connection.cursor().copy("COPY notes FROM STDIN") as copy:
    copy.write_row([5])
print(list(connection.cursor().stream("SELECT put(n) FROM generate_series(6, 7) n")))
try:
    connection.execute("INSERT INTO doomed VALUES (%s)", [1])
except psycopg.Error as error:
    print(error.diag.message_primary)
connection.execute("VACUUM notes")
