package cluster

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/scopes"
	"github.com/memscope/memscope/internal/pause"
)

const (
	// wakeTerm is how long a tenant stays loaded for a replica that has died. It allows for clocks a minute apart.
	wakeTerm    = 2 * time.Minute
	wakeRenewal = wakeTerm / 4
	// operatorTimeout is how long the operator may take to load or unload a tenant.
	operatorTimeout = 30 * time.Second
)

// wake is one run's request for a hibernating scope. The operator does the loading and the unloading.
type wake struct {
	*Directory
	id     string
	policy client.ObjectKey
	scope  *v1alpha1.MemoryScope
}

// whileAwake keeps a hibernating scope's tenant loaded for some work. Its spec stays as it is, so apps are still refused.
func (d *Directory) whileAwake(ctx context.Context, policy client.ObjectKey, scope *v1alpha1.MemoryScope, work func() error) error {
	if scope.Spec.Suspend {
		return scopes.ErrSuspended
	}
	w := wake{Directory: d, id: rand.Text(), policy: policy, scope: scope}
	defer w.end(ctx)
	if err := w.renew(ctx); err != nil {
		return fault.Wrap(err, fault.Unavailable, "the request to wake it cannot be written to the policy's status")
	}
	// A renewal that is cut off could land after the wake has ended.
	defer pause.Every(ctx, wakeRenewal, func(context.Context) {
		if err := w.renew(ctx); err != nil {
			d.options.Log.Error(err, "renewing a wake", "scope", scopes.Name(scope))
		}
	})()
	if err := w.await(ctx, true); err != nil {
		return fault.Wrap(err, fault.Unavailable,
			"it is hibernating or idle, and the operator has not loaded it: check that the operator runs, and the scope's conditions")
	}
	return work()
}

func (w wake) renew(ctx context.Context) error {
	return w.write(ctx, &v1alpha1.Wake{Scope: w.scope.Name, Until: metav1.NewTime(time.Now().Add(wakeTerm))})
}

func (w wake) write(ctx context.Context, request *v1alpha1.Wake) error {
	return w.patchStatus(ctx, w.policy, "wakes", map[string]*v1alpha1.Wake{w.id: request})
}

// await waits until the operator has the tenant loaded for this wake, or else no longer has.
// The tenant's own state would not do: the operator may be about to unload it at the end of another run.
func (w wake) await(ctx context.Context, woken bool) error {
	return w.awaitScope(ctx, w.scope, operatorTimeout, func(scope *v1alpha1.MemoryScope) bool {
		return slices.Contains(scope.Status.WokenFor, w.id) == woken
	})
}

// end lets the scope go back to sleep. A wake that cannot be withdrawn lapses, so that is no failure of the run.
func (w wake) end(ctx context.Context) {
	lasting := context.WithoutCancel(ctx)
	// What was still due when the scope went to sleep can be stored only now.
	if err := w.options.Opener.Flush(lasting); err != nil {
		w.options.Log.V(1).Info("some background writes are still due", "cause", err.Error())
	}
	err := w.write(lasting, nil)
	if err == nil && ctx.Err() == nil {
		err = w.await(ctx, false)
	}
	if client.IgnoreNotFound(err) != nil {
		w.options.Log.Error(err, "the scope is not back to sleep yet", "scope", scopes.Name(w.scope))
	}
	if w.latest(lasting, w.scope).Spec.State == v1alpha1.StateInactive {
		w.options.Opener.Forget(w.scope)
	}
}
