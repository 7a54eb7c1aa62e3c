// Package cluster serves the scopes that Kubernetes declares. It watches them, so it keeps serving while the
// API server is away. A scope's status holds the hashes of its keys, so the only Secrets that it reads are providers' keys.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/scopes"
	"github.com/memscope/memscope/dataplane/internal/service"
	"github.com/memscope/memscope/dataplane/internal/store"
	"github.com/memscope/memscope/dataplane/internal/store/weaviate"
	"github.com/memscope/memscope/internal/pause"
	"github.com/memscope/memscope/internal/tenant"
)

const (
	// watchLag is how long a refusal waits for the watch: an app may see its scope turn Ready just before we do.
	watchLag = 150 * time.Millisecond
	// wakeLag is how long a request waits for the operator to load a scope that has just been made Active.
	wakeLag = 3 * time.Second
)

// Options configure a Directory.
type Options struct {
	Config    *rest.Config
	Weaviate  *weaviate.Backend
	Tenants   *tenant.Cluster
	Opener    *scopes.Opener
	InstallID string
	Log       logr.Logger
}

// Directory holds the cluster's scopes.
type Directory struct {
	options  Options
	watched  cache.Cache
	live     client.Client
	keys     *providerKeys
	tokens   *tokens
	activity *activity
	sizes    *sizes
}

// Open checks that the scopes can be read. The watch starts with Run.
func Open(ctx context.Context, options Options) (*Directory, error) {
	log.SetLogger(options.Log)
	scheme := runtime.NewScheme()
	if err := errors.Join(v1alpha1.AddToScheme(scheme), authenticationv1.AddToScheme(scheme), corev1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	config := rest.CopyConfig(options.Config)
	config.QPS = -1 // pruning Jobs all come at the top of the hour
	d := &Directory{options: options}
	d.activity = &activity{Directory: d, uses: map[client.ObjectKey]*use{}}
	d.sizes = &sizes{Directory: d, due: map[client.ObjectKey]time.Time{}, rests: map[client.ObjectKey]time.Time{}}

	var err error
	if d.live, err = client.New(config, client.Options{Scheme: scheme}); err == nil {
		// A watch would retry for ever, and say nothing of a missing CRD or right.
		err = d.live.List(ctx, &v1alpha1.MemoryScopeList{}, client.Limit(1))
	}
	if err == nil {
		d.watched, err = cache.New(config, cache.Options{Scheme: scheme, DefaultTransform: cache.TransformStripManagedFields()})
	}
	if err == nil {
		err = d.follow(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("reading MemoryScopes from %s: %w", config.Host, err)
	}
	d.keys, d.tokens = newProviderKeys(d.live), newTokens(d.live)
	// A scope that names no provider gets the default.
	return d, options.Opener.Models.Preload(ctx, &v1alpha1.MemoryScope{})
}

// Run watches the scopes, and reports their use and their sizes, until ctx ends.
func (d *Directory) Run(ctx context.Context) error {
	defer pause.Every(ctx, stampTick, d.activity.stampDue)()
	defer pause.Every(ctx, sizeTick, d.sizes.reportDue)()
	return d.watched.Start(ctx)
}

// Ready reports whether the scopes are known and Weaviate can serve.
func (d *Directory) Ready(ctx context.Context) error {
	if err := d.awaitWatch(ctx); err != nil {
		return err
	}
	return d.options.Weaviate.Ready(ctx)
}

// Scope returns the scope that a key or a ServiceAccount's token opens.
func (d *Directory) Scope(ctx context.Context, namespace, name, key string) (*service.Scope, error) {
	if err := d.awaitWatch(ctx); err != nil {
		return nil, err
	}
	wanted := client.ObjectKey{Namespace: namespace, Name: name}
	scope, caller, err := d.unlock(ctx, wanted, key)
	if key != "" && fault.Is(err, fault.Unauthorized) {
		time.Sleep(watchLag)
		scope, caller, err = d.unlock(ctx, wanted, key)
	} else if err == nil && !servable(scope) && d.awaitScope(ctx, scope, watchLag, servable) == nil {
		scope, caller, err = d.unlock(ctx, wanted, key)
	}
	if err == nil {
		err = d.options.Opener.Admit(scope)
	}
	if err != nil {
		return nil, err
	}
	opened, err := d.open(scope)
	if err != nil {
		return nil, err
	}
	d.sizes.used(scope)
	return opened.For(caller), d.activity.begin(ctx, scope)
}

func servable(scope *v1alpha1.MemoryScope) bool {
	return scope.Status.Tenant != "" && scope.Spec.State != v1alpha1.StateInactive
}

// awaitOperator is for a call that finds the tenant unloaded. It reports whether the operator has since acted on the spec.
func (d *Directory) awaitOperator(ctx context.Context, opened *v1alpha1.MemoryScope) bool {
	seen := func(scope *v1alpha1.MemoryScope) bool { return scope.Status.ObservedGeneration >= opened.Generation }
	return servable(opened) && !seen(opened) && d.awaitScope(ctx, opened, wakeLag, seen) == nil
}

func (d *Directory) unlock(ctx context.Context, name client.ObjectKey, key string) (*v1alpha1.MemoryScope, service.Caller, error) {
	scope := &v1alpha1.MemoryScope{}
	if err := d.watched.Get(ctx, name, scope); client.IgnoreNotFound(err) != nil {
		return nil, service.Caller{}, err
	}
	caller, err := d.identify(ctx, scope, key)
	return scope, caller, err
}

func (d *Directory) open(scope *v1alpha1.MemoryScope) (*service.Scope, error) {
	records, err := d.storeOf(scope)
	if err != nil {
		return nil, err
	}
	return d.options.Opener.Open(scope, records, d.keys.read)
}

func (d *Directory) storeOf(scope *v1alpha1.MemoryScope) (store.Store, error) {
	records, err := d.tenantOf(scope)
	return tenantStore{
		Store:   records,
		reload:  func(ctx context.Context) bool { return d.activity.reload(ctx, scope) || d.awaitOperator(ctx, scope) },
		resized: func() { d.sizes.changed(scope) },
	}, err
}

// tenantOf serves a scope from when it is first Ready. A later trouble of the operator's must not lock its apps out,
// and whether the tenant can be reached, the store knows sooner.
func (d *Directory) tenantOf(scope *v1alpha1.MemoryScope) (store.Store, error) {
	switch {
	case scope.Status.Tenant == "":
		return nil, fault.New(fault.Unavailable, "scope %q is not Ready yet: its conditions say why", scopes.Name(scope))
	// Whoever can write a status could otherwise point it at another scope's data.
	case scope.Status.Tenant != tenant.Name(d.options.InstallID, scope.Namespace, scope.Name):
		return nil, fault.New(fault.Unavailable, "scope %q belongs to another install: give the data plane the operator's --install-id",
			scopes.Name(scope))
	}
	return d.options.Weaviate.Store(scope.Status.Tenant), nil
}
