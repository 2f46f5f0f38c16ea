// Package protocol is Freezeproof's backend protocol: routes, tokens, refusals, test controls and visible commits.
package protocol

import (
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"sync/atomic"
)

// Operation ties a route to the types of its request and reply. The packages under gen/ have one for each route.
type Operation[Request, Reply any] struct{ Path string }

// App is one life of the backend.
type App struct {
	// Worker does one tenant's due background work, and says what is left.
	Worker func(*Context, Work) (Worked, error)

	build, bootID string
	contracts     *contracts
	config        Config
	store         *store
	handlers      map[string]handler
	clockOffset   atomic.Value // In seconds.
}

type handler func(ctx *Context, request any) (any, error)

// NewApp takes the files of `freezeproof contracts export --module`, in a folder named contracts.
func NewApp(files fs.FS, build string) *App {
	return &App{
		Worker:    func(*Context, Work) (Worked, error) { return Worked{}, nil },
		build:     build,
		bootID:    NewID(),
		contracts: readContracts(files),
		handlers:  map[string]handler{},
	}
}

// Serve answers an operation. The request fits its schema, and has its defaults filled in.
func Serve[Request, Reply any](app *App, op Operation[Request, Reply], answer func(*Context, Request) (Reply, error)) {
	app.handlers[op.Path] = func(ctx *Context, input any) (any, error) {
		var request Request
		if err := convert(input, &request); err != nil {
			return nil, Refuse("invalid_request", err.Error())
		}
		return answer(ctx, request)
	}
}

// Run reads the environment, opens the store and serves until the process ends.
func (app *App) Run() (err error) {
	if app.config, err = readConfig(app.contracts.config()); err != nil {
		return fmt.Errorf("FREEZEPROOF_CONFIG: %w", err)
	}
	app.clockOffset.Store(app.config.ClockOffsetSeconds)
	if app.store, err = openStore(app.contracts.Module); err != nil {
		return fmt.Errorf("the store: %w", err)
	}
	if app.config.Testing {
		app.serveControls()
	}
	if app.config.WorkersRun {
		go app.workUnprompted()
	}
	return http.ListenAndServe(net.JoinHostPort("127.0.0.1", os.Getenv("FREEZEPROOF_PORT")), app)
}
