package main

import (
	"context"
	"fmt"
	"os"

	"github.com/jackc/pgx/v5"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	ctx := context.Background()
	conn := must(pgx.Connect(ctx, os.Args[1]))
	defer conn.Close(ctx)
	must(conn.Exec(ctx, "LISTEN c"))

	modes := []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeDescribeExec, pgx.QueryExecModeSimpleProtocol}
	for index, mode := range modes {
		rows := must(conn.Query(ctx, "SELECT put($1)", mode, index+1))
		fmt.Println(must(pgx.CollectRows(rows, pgx.RowTo[int])))
		fmt.Println(must(conn.Exec(ctx, "DELETE FROM one WHERE n = $1", mode, 0)))
	}

	batch := &pgx.Batch{}
	batch.Queue("BEGIN")
	batch.Queue("UPDATE one SET n = $1", 2)
	batch.Queue("COMMIT")
	batch.Queue("INSERT INTO notes VALUES ($1)", 4)
	batch.Queue("SELECT put($1), pg_notify('c', 'heard')", 5)
	fmt.Println(conn.SendBatch(ctx, batch).Close())
	fmt.Println(must(conn.WaitForNotification(ctx)).Payload)

	fmt.Println(conn.CopyFrom(ctx, pgx.Identifier{"public", "notes"}, []string{"n"}, pgx.CopyFromRows([][]any{{6}})))
	fmt.Println(pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, "CALL keep(7)")
		return err
	}))
	_, err := conn.Exec(ctx, "INSERT INTO doomed VALUES ($1)", 1)
	fmt.Println(err)
}
