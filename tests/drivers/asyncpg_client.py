import asyncio
import sys

import asyncpg


async def main():
    async with asyncpg.create_pool(sys.argv[1], min_size=1, max_size=1) as pool:
        print(await pool.fetchval("INSERT INTO notes VALUES ($1) RETURNING n", 1))  # It asks for one row only.
        print(await pool.fetchrow("SELECT put($1)", 2))
        print(await pool.execute("DELETE FROM one WHERE n = $1", 0))
        await pool.executemany("INSERT INTO notes VALUES ($1)", [[3], [4]])
        print(await pool.copy_records_to_table("notes", records=[[5]]))
        print(await pool.execute("BEGIN; UPDATE one SET n = 2; COMMIT; CALL keep(6)"))

        async with pool.acquire() as connection:
            heard = asyncio.Queue()

            def listener(*arguments):
                heard.put_nowait(arguments[-1])

            await connection.add_listener("c", listener)
            async with connection.transaction(isolation="serializable"):
                print([row[0] async for row in connection.cursor("SELECT put(7), pg_notify('c', 'heard')", prefetch=1)])
            print(await heard.get())
            await connection.remove_listener("c", listener)
        try:
            await pool.fetchval("INSERT INTO doomed VALUES (1) RETURNING n")
        except asyncpg.RaiseError as error:
            print(error)


asyncio.run(main())
