import pg from "pg";
import Cursor from "pg-cursor";

const client = new pg.Client(process.argv[2]);
await client.connect();
client.on("notice", (notice) => console.log(notice.message));
client.on("notification", (notification) => console.log(notification.payload));
await client.query("LISTEN c");

console.log((await client.query("SELECT put(1), pg_notify('c', 'heard')")).rows);
console.log((await client.query({ name: "put", text: "SELECT put($1)", values: [2] })).rows);
console.log((await client.query("DELETE FROM one WHERE n = $1", [0])).rowCount);

const cursor = client.query(new Cursor("INSERT INTO notes VALUES (3), (4) RETURNING n"));
console.log(await cursor.read(1));
await cursor.close();

await client.query("BEGIN");
await client.query("INSERT INTO inbox VALUES ($1)", [5]);
await client.query("COMMIT");

const results = await client.query("BEGIN; UPDATE one SET n = 2; COMMIT; CALL keep(6); SELECT put(7)");
console.log(results.map((result) => [result.command, result.rows]));
await client.query("INSERT INTO doomed VALUES (1)").catch((error) => console.log(error.message));
await client.end();
