package cluster

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/dataplane/internal/fault"
)

// watchPoll is how often the watch's copy of a scope is looked at. That asks nothing of the API server.
const watchPoll = 10 * time.Millisecond

// follow has a scope's models load before its first request, and drops what is remembered of one that is deleted.
func (d *Directory) follow(ctx context.Context) error {
	informer, err := d.watched.GetInformer(ctx, &v1alpha1.MemoryScope{})
	if err != nil {
		return err
	}
	opener := d.options.Opener
	see := func(scope *v1alpha1.MemoryScope) {
		opener.Models.Warm(scope)
		d.sizes.watch(scope)
	}
	forget := func(scope *v1alpha1.MemoryScope) {
		opener.Forget(scope)
		d.sizes.forget(scope)
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: func(added any) {
			scope := added.(*v1alpha1.MemoryScope)
			see(scope)
			d.attend(scope)
		},
		UpdateFunc: func(old, updated any) {
			before, after := old.(*v1alpha1.MemoryScope), updated.(*v1alpha1.MemoryScope)
			if before.UID != after.UID { // The watch missed a deletion.
				forget(before)
			}
			opener.Changed(before, after)
			see(after)
			// Only then is a tenant that was hibernating loaded. A new one holds no work, and a look would have its files opened.
			if before.Status.ObservedGeneration != after.Status.ObservedGeneration && !justMade(before, after) {
				d.attend(after)
			}
		},
		DeleteFunc: func(deleted any) {
			if missed, ok := deleted.(toolscache.DeletedFinalStateUnknown); ok {
				deleted = missed.Obj
			}
			if scope, ok := deleted.(*v1alpha1.MemoryScope); ok {
				forget(scope)
			}
		},
	})
	return err
}

// justMade reports whether the operator has made a scope's first tenant. It gives no size for one that it found.
func justMade(before, after *v1alpha1.MemoryScope) bool {
	return before.Status.Tenant == "" && after.Status.Size != nil
}

// awaitWatch keeps a replica that has just started from telling apps that their keys are wrong.
func (d *Directory) awaitWatch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if !d.watched.WaitForCacheSync(ctx) {
		return fault.New(fault.Unavailable, "the server is still reading the scopes")
	}
	return nil
}

// latest returns the watch's copy of a scope, unless the one given is newer or the scope is gone.
func (d *Directory) latest(ctx context.Context, scope *v1alpha1.MemoryScope) *v1alpha1.MemoryScope {
	watched := &v1alpha1.MemoryScope{}
	if err := d.watched.Get(ctx, client.ObjectKeyFromObject(scope), watched); err != nil || watched.UID != scope.UID || watched.Generation < scope.Generation {
		return scope
	}
	return watched
}

// awaitScope returns once the watch's copy of a scope is as wanted.
func (d *Directory) awaitScope(ctx context.Context, scope *v1alpha1.MemoryScope, patience time.Duration, wanted func(*v1alpha1.MemoryScope) bool) error {
	return wait.PollUntilContextTimeout(ctx, watchPoll, patience, true, func(ctx context.Context) (bool, error) {
		return wanted(d.latest(ctx, scope)), nil
	})
}
