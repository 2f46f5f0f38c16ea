package protocol

import (
	"database/sql"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite"
)

const (
	storeRevision = "1"
	storeSchema   = "CREATE TABLE IF NOT EXISTS documents (tenant, kind, key, body, PRIMARY KEY (tenant, kind, key))"
	// The harness may hold one commit for minutes while another waits.
	storeOptions = "_txlock=immediate&_pragma=busy_timeout(600000)&_pragma=journal_mode(WAL)"
)

// store keeps JSON documents in SQLite, and lets the harness see each commit. Replace it with your real one.
type store struct {
	module string
	db     *sql.DB
}

func openStore(module string) (*store, error) {
	path, err := filepath.Abs(filepath.Join(os.Getenv("FREEZEPROOF_DATA_DIR"), "store.sqlite"))
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: storeOptions}).String())
	if err == nil {
		_, err = db.Exec(storeSchema)
	}
	return &store{module, db}, err
}

// Transaction commits what work saves through the context that it is given, unless work returns an error.
// There is one writer at a time, so call no peer or service inside it. A transaction inside another is part of it.
func (ctx *Context) Transaction(work func(*Context) error) (err error) {
	if ctx.tx != nil {
		return work(ctx)
	}
	inner, store := *ctx, ctx.app.store
	if inner.tx, err = store.db.Begin(); err != nil {
		return unavailable("the store cannot be reached", err)
	}
	defer inner.tx.Rollback()
	var before, after int64
	if err = inner.tx.QueryRow("SELECT total_changes()").Scan(&before); err != nil {
		return err
	}
	if err = work(&inner); err != nil {
		return err
	}
	if err = inner.tx.QueryRow("SELECT total_changes()").Scan(&after); err != nil || after == before {
		return err
	}
	if err = store.announce("before"); err != nil {
		return err
	}
	if err = inner.tx.Commit(); err != nil {
		return unavailable("the store did not confirm the commit", err)
	}
	return store.announce("after")
}

// announce is a call that the harness holds, or kills the process during, to place a crash on one side of a commit.
func (s *store) announce(phase string) error {
	hook := os.Getenv("FREEZEPROOF_COMMIT_HOOK_URL")
	if hook == "" {
		return nil
	}
	status, _, err := exchange(http.MethodPost, hook, object{"owner": s.module, "phase": phase}, http.Header{}, 0)
	if err == nil && status >= 300 {
		err = fmt.Errorf("status %d", status)
	}
	if err != nil {
		return unavailable("the commit hook did not answer", err)
	}
	return nil
}

type querier interface {
	Query(query string, values ...any) (*sql.Rows, error)
}

func column(from querier, query string, values ...any) (found []string, err error) {
	rows, err := from.Query(query, values...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var text string
		if err := rows.Scan(&text); err != nil {
			return nil, err
		}
		found = append(found, text)
	}
	return found, rows.Err()
}
