package console

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/scopes"
	"github.com/memscope/memscope/dataplane/internal/service"
)

func (c *console) scopeRoutes() {
	c.handle(showScope, route{method: http.MethodGet, path: "scope", parameters: "by wait"})
	c.handle(previewPrune, route{method: http.MethodGet, path: "preview", parameters: "policy", unbounded: true})
	c.handle(listEvents, route{method: http.MethodGet, path: "audit", parameters: "type user_id session_id all_users since until cursor"})
	c.handle(export, route{method: http.MethodPost, path: "export", parameters: "user_id session_id all_users", unbounded: true, download: true})
	c.handle(askToErase, route{method: http.MethodGet, path: "erase", parameters: "user_id"})
	c.handle(erase, route{method: http.MethodPost, path: "erase", parameters: "user_id confirmation", unbounded: true})
}

// countingPatience is how long the page waits for its counts. Weaviate reads every record that it counts.
const countingPatience = 400 * time.Millisecond

type scopePage struct {
	// Counts is nil if they were not waited for.
	Counts   *counts
	Policies []scopes.Policy
	// Unread says why the policies are missing. The rest of the page does not need the API server.
	Unread string
}

type counts struct {
	service.Stats
	Chart chart
}

// Records is what a quota counts.
func (c counts) Records() int64 {
	return service.Size{Sessions: c.Sessions, Messages: c.Messages, Memories: c.Memories, Workflows: c.Workflows}.Records()
}

// showScope leaves out counts that are slow to come, and the page then asks again with wait=true.
func showScope(ctx context.Context, v *visit) error {
	wait, err := v.flag("wait")
	if err != nil {
		return err
	}
	var data scopePage
	if v.rights.Whole {
		if data.Policies, err = v.directory.InForce(ctx, v.scope); err != nil {
			_, data.Unread = v.explain(err)
		}
	}
	if wait == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, countingPatience)
		defer cancel()
	}
	if wait == nil || *wait {
		data.Counts, err = countScope(ctx, v.scope, service.Interval(cmp.Or(v.text("by"), string(service.Day))))
		if impatient := wait == nil && ctx.Err() != nil; err != nil && !impatient {
			return err
		}
	}
	return v.show(page{Template: "scope", Title: "Scope", Section: "scope", Data: data}, nil)
}

func countScope(ctx context.Context, scope *service.Scope, interval service.Interval) (*counts, error) {
	var c counts
	var periods []service.Period
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		c.Stats, err = scope.Stats(ctx)
		return err
	})
	group.Go(func() (err error) {
		periods, err = scope.Activity(ctx, interval)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	c.Chart = chartOf(periods, interval)
	return &c, nil
}

type preview struct {
	Policy scopes.Policy
	memory.Pruned
}

func previewPrune(ctx context.Context, v *visit) error {
	policies, err := v.directory.InForce(ctx, v.scope)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(policies, func(policy scopes.Policy) bool { return policy.Name == v.text("policy") })
	if at < 0 {
		return fault.New(fault.NotFound, "no policy %.260q covers this scope", v.text("policy"))
	}
	data := preview{Policy: policies[at]}
	if data.Pruned, err = data.Policy.Preview(ctx, v.scope); err != nil {
		return err
	}
	return v.show(page{Template: "preview", Title: "Next prune", Section: "scope", Data: data}, nil)
}
