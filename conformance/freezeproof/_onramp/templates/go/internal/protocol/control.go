package protocol

import (
	"log"
	"slices"
	"strings"
	"time"
)

// Work asks for the background work that is due in the context's tenant.
type Work struct {
	Tenant string `json:"tenant"`
	// Worker is the name under which leases are taken.
	Worker string `json:"worker"`
	// MaxSteps is the most pieces of work to do.
	MaxSteps int `json:"max_steps"`
}

// Worked says what was done, and what is left.
type Worked struct {
	// Steps counts the pieces of work that were tried, whether or not they succeeded.
	Steps int `json:"steps"`
	// More says whether any is due now.
	More bool `json:"more"`
	// NextDueSeconds is the time until work falls due, leased work included. It is nil if none is waiting.
	NextDueSeconds *float64 `json:"next_due_seconds,omitempty"`
}

type clock struct {
	OffsetSeconds float64 `json:"offset_seconds"`
}

func (app *App) serveControls() {
	Serve(app, Operation[struct{}, object]{"/control/describe"}, app.describe)
	Serve(app, Operation[Work, Worked]{"/control/work"}, func(_ *Context, work Work) (Worked, error) {
		return app.work(work)
	})
	Serve(app, Operation[clock, clock]{"/control/clock"}, func(_ *Context, set clock) (clock, error) {
		app.clockOffset.Store(set.OffsetSeconds)
		return set, nil
	})
}

func (app *App) describe(*Context, struct{}) (object, error) {
	var operations []string
	for path := range app.handlers {
		if !strings.HasPrefix(path, "/control/") {
			operations = append(operations, app.contracts.route(path).ID)
		}
	}
	slices.Sort(operations)
	return object{
		"modules":          []string{app.contracts.Module},
		"operations":       operations,
		"contract_version": app.contracts.Version,
		"module_versions":  object{app.contracts.Module: app.contracts.Version},
		"build":            app.build,
		"store_revision":   storeRevision,
		"boot_id":          app.bootID,
		"limits":           app.config.Limits,
		"clock":            true,
		"single_writer":    true,
	}, nil
}

// work acts as the module itself, whoever asked for it.
func (app *App) work(work Work) (_ Worked, err error) {
	defer panicAsError(&err)
	return app.Worker(app.context(Identity{Tenant: work.Tenant, Principal: "service:" + app.contracts.Module}), work)
}

func (app *App) workUnprompted() {
	for range time.Tick(200 * time.Millisecond) {
		tenants, err := column(app.store.db, "SELECT DISTINCT tenant FROM documents")
		if err != nil {
			log.Printf("the tenants could not be read: %v", err)
		}
		for _, tenant := range tenants {
			if _, err := app.work(Work{Tenant: tenant, Worker: app.bootID, MaxSteps: 100}); err != nil {
				log.Printf("background work failed, and will be tried again: %v", err)
			}
		}
	}
}
