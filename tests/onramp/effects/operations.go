// The tutorial's effects backend, on the Go starter. It keeps one promise: effects.crash-before-receipt.
package main

import (
	"errors"
	"slices"

	"backend/gen/api"
	"backend/gen/peers"
	"backend/gen/services"
	"backend/internal/protocol"
)

type (
	fields = map[string]any
	tool   = api.EffectsReplyToolVersion
	action = api.EffectsReplyPreparedAction
	report = api.EffectsReplyActionReport
)

func register(app *protocol.App) {
	protocol.Serve(app, api.EffectsRegisterTool, registerTool)
	protocol.Serve(app, api.EffectsPrepare, prepare)
	protocol.Serve(app, api.EffectsAction, readAction)
	protocol.Serve(app, api.EffectsActions, listActions)
	protocol.Serve(app, api.EffectsDispatch, dispatch)
	app.Worker = reconcile
}

func registerTool(ctx *protocol.Context, request api.EffectsRequestRegisterTool) (tool, error) {
	made := protocol.New[tool](ctx, request)
	return made, protocol.Save(ctx, request.Tool, made)
}

func prepare(ctx *protocol.Context, request api.EffectsRequestActionProposal) (action, error) {
	found, err := protocol.Load[tool](ctx, request.Tool)
	if err != nil {
		return action{}, err
	}
	i := slices.IndexFunc(found.Operations, func(each api.EffectsReplyToolOperation) bool {
		return each.Name == request.Operation
	})
	made := protocol.New[action](ctx, request, found.Operations[i])
	made.ToolVersion, made.ToolVersionID, made.Principal = found.Version, found.ID, ctx.Principal
	made.State, made.Effect, made.ActionHash = "ready", "unconfirmed", ctx.Hash("action", made)
	return made, protocol.Save(ctx, made.ID, report{Action: made})
}

func readAction(ctx *protocol.Context, query api.EffectsActionParams) (report, error) {
	return protocol.Load[report](ctx, query.ActionID)
}

func listActions(ctx *protocol.Context, query api.EffectsActionsParams) (page api.EffectsReplyPagePreparedAction, _ error) {
	reports, err := protocol.All[report](ctx)
	for _, each := range reports[:min(len(reports), *query.Limit)] {
		page.Items = append(page.Items, each.Action)
	}
	return page, err
}

func dispatch(ctx *protocol.Context, request api.EffectsRequestDispatch) (report, error) {
	r, err := protocol.Load[report](ctx, request.ActionID)
	if err != nil || r.Action.State != "ready" {
		return r, err
	}
	allow, err := protocol.Call(ctx, peers.SecurityAuthorize, protocol.Merge[peers.SecurityRequestAuthorize](
		fields{"idempotency_key": protocol.NewID(), "action": "call_tool", "resource": r.Action.Tool}))
	if err != nil || allow.Outcome != "allow" {
		return r, err
	}
	r.Attempts = append(r.Attempts, protocol.New[api.EffectsReplyToolAttempt](ctx,
		fields{"action_id": r.Action.ID, "number": 1, "phase": "sent", "authorization_id": allow.ID}))
	r.Action.State, r.Action.Effect = "attempting", "unknown"
	if err = protocol.Save(ctx, r.Action.ID, r); err != nil {
		return r, err
	}
	call := protocol.Merge[services.ToolsRequestToolCall](r.Action, fields{"action_id": r.Action.ID, "attempt": 1})
	answer, err := protocol.Call(ctx, services.ToolsCall, call)
	if errors.Is(err, protocol.ErrUnavailable) {
		return r, nil
	} else if err != nil {
		return r, err
	}
	return finish(ctx, r, answer, "reply")
}

func finish(ctx *protocol.Context, r report, answer services.ToolsReplyToolAnswer, by string) (report, error) {
	if answer.Status != "executed" {
		return r, nil
	}
	r.Receipt = new(protocol.New[api.EffectsReplyEffectReceipt](ctx, fields{
		"action_id": r.Action.ID, "action_hash": r.Action.ActionHash, "attempt_ids": []string{r.Attempts[0].ID},
		"outcome": "executed", "confirmed_by": by,
		"remote_reference": answer.Reference, "remote_version": answer.Version, "result": answer.Result,
	}))
	r.Action.State, r.Action.Effect = "finished", "executed"
	return r, protocol.Save(ctx, r.Action.ID, r)
}

func reconcile(ctx *protocol.Context, _ protocol.Work) (worked protocol.Worked, _ error) {
	reports, err := protocol.All[report](ctx)
	for _, r := range reports {
		if r.Action.State != "attempting" {
			continue
		}
		worked.Steps++
		answer, err := protocol.Call(ctx, services.ToolsLookup,
			services.ToolsLookupParams{Tenant: ctx.Tenant, Tool: r.Action.Tool, ActionID: r.Action.ID})
		if err != nil {
			return worked, err
		}
		r.Reconciliations = append(r.Reconciliations, protocol.New[api.EffectsReplyReconciliationReceipt](ctx, fields{
			"action_id": r.Action.ID, "attempt_id": r.Attempts[0].ID,
			"evidence": answer.Status, "method": "lookup", "outcome": "executed",
		}))
		if _, err = finish(ctx, r, answer, "reconciliation"); err != nil {
			return worked, err
		}
	}
	return worked, err
}
