package controllers

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/internal/pause"
	"github.com/memscope/memscope/internal/tenant"
)

// outageLooks is how many times in a resync period a Weaviate that is down is asked again.
const outageLooks = 10

// rollCall stands in for the watch that Weaviate lacks. It lists all tenants in one call, and starts a pass over each
// scope that is no longer as its last pass left it. No pass acts on the list, which may be old by then.
type rollCall struct {
	tenants   Tenants
	scopes    client.Reader
	authority *authority
	period    time.Duration
	log       logr.Logger

	mutex sync.Mutex
	// outage is why the last list failed, if it did.
	outage string
	// resting has the scopes that have no early pass of their own planned.
	resting map[client.ObjectKey]sight
}

// sight is all that can change the outcome of a pass without starting one.
type sight struct {
	// version is the scope's, since an edit of its status or its finalizers passes no predicate.
	version string
	// tenant is empty in an outage.
	tenant    tenant.State
	outage    string
	authority int
}

// register has the leader take the roll call, and returns the source of its passes.
func (c *rollCall) register(mgr manager.Manager) (source.Source, error) {
	started := make(chan priorityqueue.PriorityQueue[reconcile.Request], 1)
	passes := source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		started <- queue.(priorityqueue.PriorityQueue[reconcile.Request])
		return nil
	})
	return passes, mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		select {
		case <-ctx.Done():
		case queue := <-started:
			c.run(ctx, queue)
		}
		return nil
	}))
}

func (c *rollCall) run(ctx context.Context, queue priorityqueue.PriorityQueue[reconcile.Request]) {
	for {
		states, err := c.tenants.List(ctx)
		queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(handler.LowPriority)}, c.changed(ctx, states, err)...)
		interval := c.period
		if err != nil {
			interval /= outageLooks
		}
		if pause.For(ctx, interval) != nil {
			return
		}
	}
}

// changed takes the result of a list, and returns the resting scopes that are due a pass.
func (c *rollCall) changed(ctx context.Context, states map[string]tenant.State, failure error) (due []reconcile.Request) {
	var scopes v1alpha1.MemoryScopeList
	if err := c.scopes.List(ctx, &scopes, client.UnsafeDisableDeepCopy); err != nil || ctx.Err() != nil {
		return nil // The cache fails only while the operator stops.
	}
	c.authority.current()
	now := sight{authority: c.authority.version()}
	if failure != nil {
		now.outage = failure.Error()
	}

	c.mutex.Lock()
	defer c.mutex.Unlock()
	if failure != nil && now.outage != c.outage {
		c.log.Error(failure, "the tenants cannot be listed")
	}
	c.outage = now.outage
	for i := range scopes.Items {
		scope := &scopes.Items[i]
		now.version, now.tenant = scope.ResourceVersion, states[scope.Status.Tenant]
		name := client.ObjectKeyFromObject(scope)
		if left, resting := c.resting[name]; resting && left != now {
			due = append(due, reconcile.Request{NamespacedName: name})
		}
	}
	return due
}

// begin takes a scope out of the roll call for a pass, and returns what the pass starts from.
func (c *rollCall) begin(name client.ObjectKey) sight {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.resting, name)
	return sight{outage: c.outage, authority: c.authority.version()}
}

// rest puts it back, with the state in which the pass has left its tenant.
func (c *rollCall) rest(scope *v1alpha1.MemoryScope, left sight, state tenant.State) {
	left.version, left.tenant = scope.ResourceVersion, state
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.resting[client.ObjectKeyFromObject(scope)] = left
}
