package protocol

import (
	"encoding/json"
	"reflect"
)

// Save stores a document in the caller's tenant. It commits, unless ctx is a transaction's. Each type has its own keys.
func Save[T any](ctx *Context, key string, document T) error {
	body, err := json.Marshal(document)
	if err != nil {
		return err
	}
	return ctx.Transaction(func(ctx *Context) error {
		_, err := ctx.tx.Exec(
			"INSERT INTO documents VALUES (?, ?, ?, ?) ON CONFLICT (tenant, kind, key) DO UPDATE SET body = excluded.body",
			ctx.Tenant, kindOf[T](), key, string(body))
		return err
	})
}

// Load reads a document, or refuses with not_found.
func Load[T any](ctx *Context, key string) (document T, err error) {
	found, err := documents[T](ctx, "AND key = ?", key)
	if err != nil {
		return document, err
	}
	if len(found) == 0 {
		return document, Refuse("not_found", "no such "+kindOf[T]())
	}
	return found[0], nil
}

// All reads the tenant's documents of one type, oldest first.
func All[T any](ctx *Context) ([]T, error) {
	return documents[T](ctx, "ORDER BY rowid")
}

func documents[T any](ctx *Context, more string, values ...any) ([]T, error) {
	var from querier = ctx.app.store.db
	if ctx.tx != nil {
		from = ctx.tx
	}
	values = append([]any{ctx.Tenant, kindOf[T]()}, values...)
	bodies, err := column(from, "SELECT body FROM documents WHERE tenant = ? AND kind = ? "+more, values...)
	found := make([]T, len(bodies))
	for i := 0; i < len(bodies) && err == nil; i++ {
		err = json.Unmarshal([]byte(bodies[i]), &found[i])
	}
	return found, err
}

func kindOf[T any]() string {
	kind := reflect.TypeFor[T]()
	if kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	return kind.String()
}
