"""Make the tables, and queue one order."""

import psycopg
from shop import DATABASE_URL, app

with psycopg.connect(DATABASE_URL) as connection:
    connection.execute("CREATE TABLE payments (order_id int PRIMARY KEY, charge_id text NOT NULL)")

with app.open():
    app.schema_manager.apply_schema()
    app.configure_task("checkout").defer(order=1)
