"""Make the tables."""

import os

import psycopg
from langgraph.checkpoint.postgres import PostgresSaver

with psycopg.connect(os.environ["DATABASE_URL"]) as connection:
    connection.execute("CREATE TABLE payments (order_id int PRIMARY KEY, charge_id text NOT NULL)")

with PostgresSaver.from_conn_string(os.environ["DATABASE_URL"]) as checkpointer:
    checkpointer.setup()
