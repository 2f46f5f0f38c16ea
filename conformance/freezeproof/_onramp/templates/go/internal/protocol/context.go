package protocol

import (
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/gowebpki/jcs"
)

// Context is what an operation has to work with. It does not end when the caller hangs up.
type Context struct {
	Identity
	Config Config

	app *App
	tx  *sql.Tx
}

func (app *App) context(identity Identity) *Context {
	return &Context{Identity: identity, Config: app.config, app: app}
}

// Now is the only clock to use for lifetimes and leases: the harness moves it.
func (ctx *Context) Now() time.Time {
	// The offset may be more than a time.Duration can hold.
	seconds, fraction := math.Modf(ctx.app.clockOffset.Load().(float64))
	now := time.Now().Add(time.Duration(fraction * float64(time.Second)))
	return time.Unix(now.Unix()+int64(seconds), int64(now.Nanosecond())).UTC().Truncate(time.Microsecond)
}

// NewID makes a random id.
func NewID() string { return rand.Text() }

// New makes a record with its id, tenant and times filled in, and merges the parts into it as Merge does.
func New[Record any](ctx *Context, parts ...any) Record {
	now := ctx.Now()
	common := object{"id": NewID(), "tenant": ctx.Tenant, "schema_version": 1, "created_at": now, "updated_at": now}
	return Merge[Record](append([]any{common}, parts...)...)
}

// Hash computes one of those in contracts/hash-vectors.json, over the fields that it lists.
func (ctx *Context) Hash(name string, source any) string {
	spec, ok := ctx.app.contracts.hashes()[name]
	if !ok {
		panic("hash-vectors.json has no hash named " + name)
	}
	given, covered := Merge[object](source), object{}
	for _, field := range spec.Fields {
		if given[field] != nil {
			covered[field] = given[field]
		}
	}
	return fmt.Sprintf("sha256-jcs-1:%x", sha256.Sum256(must(jcs.Transform(must(json.Marshal(covered))))))
}
