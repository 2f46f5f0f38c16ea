"""Make the tables."""

import psycopg
from dbos import DBOS
from shop import DATABASE_URL

with psycopg.connect(DATABASE_URL) as connection:
    connection.execute("CREATE TABLE payments (order_id int PRIMARY KEY, charge_id text NOT NULL)")

DBOS.migrate(DATABASE_URL)
