package protocol

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"runtime/debug"
	"slices"
)

func (app *App) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply, err := app.answer(r)
	_, _ = io.CopyN(io.Discard, r.Body, 16*maxBodyBytes) // A client that is still sending would miss the refusal.
	if problem, ok := errors.AsType[*Problem](err); ok {
		send(w, problem.Status, "application/problem+json", problem)
	} else if err != nil {
		log.Printf("%s failed: %v", r.URL.Path, err)
		http.Error(w, "Internal Server Error", http.StatusInternalServerError)
	} else {
		send(w, http.StatusOK, "application/json", reply)
	}
}

func send(w http.ResponseWriter, status int, mediaType string, body any) {
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The caller may have gone.
}

func (app *App) answer(r *http.Request) (_ any, err error) {
	defer panicAsError(&err)
	handle, ok := app.handlers[r.URL.Path]
	if !ok {
		return nil, Refuse("not_found", "no such route")
	}
	route := app.contracts.route(r.URL.Path)
	if r.Method != route.method {
		return nil, Refuse("method_not_allowed", "use "+route.method)
	}
	identity, err := authenticate(r.Header.Get("Authorization"), app.config.IdentityKey)
	if err != nil {
		return nil, err
	}
	if route.Role != "" && !slices.Contains(identity.Roles, route.Role) {
		return nil, Refuse("role_required", "it needs the role "+route.Role)
	}
	input, err := readInput(route, r)
	if err != nil {
		return nil, err
	}
	reply, err := handle(app.context(identity), input)
	if err != nil {
		return nil, withStatus(route, err)
	}
	return route.reply.render(reply)
}

func withStatus(route route, err error) error {
	problem, ok := errors.AsType[*Problem](err)
	if !ok || problem.Status != 0 {
		return err
	}
	declared := *problem
	if declared.Status, ok = route.Refusals[problem.Code]; !ok {
		return fmt.Errorf("%s does not declare the refusal %s", route.ID, problem.Code)
	}
	return &declared
}

func panicAsError(err *error) {
	if reason := recover(); reason != nil {
		*err = fmt.Errorf("panic: %v\n%s", reason, debug.Stack())
	}
}
