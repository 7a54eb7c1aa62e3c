// Package scopes puts declared resources to work: it opens a MemoryScope on a store, and runs a RetentionPolicy.
// Standalone and cluster both go through it, so a manifest means the same in each.
package scopes

import (
	"context"
	"sync"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/dataplane/internal/compression"
	"github.com/memscope/memscope/dataplane/internal/embed"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/observe"
	"github.com/memscope/memscope/dataplane/internal/recall"
	"github.com/memscope/memscope/dataplane/internal/service"
	"github.com/memscope/memscope/dataplane/internal/store"
	"github.com/memscope/memscope/internal/age"
)

// Opener opens scopes.
type Opener struct {
	Models *Models
	// Quota is the most that any scope gets.
	Quota   v1alpha1.Quota
	Log     logr.Logger
	service service.Service
	// limiters has a *rate.Limiter for each scope with a quota of requests, by its name.
	limiters sync.Map
	observer *observe.Observer
}

// Observe has the scopes' stores and models measured and traced. Call it before the first Open.
func (o *Opener) Observe(registry prometheus.Registerer) {
	o.observer = observe.New(registry, o.service.Shortfall)
}

// Name returns NAMESPACE/NAME.
func Name(scope *v1alpha1.MemoryScope) string {
	return scope.Namespace + "/" + scope.Name
}

// Open returns a handle on a scope for a request, unless it is hibernating.
func (o *Opener) Open(scope *v1alpha1.MemoryScope, records store.Store, readKey ReadKey) (*service.Scope, error) {
	settings, err := o.settings(scope, records, readKey)
	if err != nil {
		return nil, err
	}
	return o.service.Scope(settings), nil
}

func (o *Opener) settings(scope *v1alpha1.MemoryScope, records store.Store, readKey ReadKey) (service.Settings, error) {
	if scope.Spec.State == v1alpha1.StateInactive {
		return service.Settings{}, fault.New(fault.Conflict, "scope %q is hibernating: set spec.state to Active", Name(scope))
	}
	defaults, err := recallDefaults(scope.Spec.Recall)
	if err != nil {
		return service.Settings{}, fault.New(fault.Conflict, "scope %q: spec.recall.halfLife: %v", Name(scope), err)
	}
	return o.observer.Watch(service.Settings{
		Name:    Name(scope),
		Store:   records,
		PerUser: scope.Spec.Isolation == v1alpha1.IsolationPerUser,
		Embedder: func(ctx context.Context, spend service.Spend) (embed.Embedder, error) {
			return o.Models.embedder(ctx, scope, readKey, spend)
		},
		Model:         func() string { return o.Models.chooser.model(scope) },
		Recipe:        func() []byte { return o.Models.chooser.recipeOf(scope) },
		Former:        o.Models.former(scope, readKey),
		Chat:          o.Models.chat(scope, readKey),
		Reranker:      o.Models.rerankerOf(scope),
		Defaults:      defaults,
		MaxRecords:    o.quotaOf(scope).Records,
		LegalHold:     scope.Spec.LegalHold,
		KeepQueryText: scope.Spec.Audit != nil && scope.Spec.Audit.QueryText,
		Compression:   compressionLimits(scope.Spec.Compression),
		Provider:      o.Models.chooser.provider(scope),
	}), nil
}

func compressionLimits(spec *v1alpha1.Compression) compression.Limits {
	if spec == nil {
		return compression.Limits{}
	}
	return compression.Limits{MaxMessages: int64(spec.MaxMessages), MaxBytes: spec.MaxBytes, KeepMessages: int(spec.KeepMessages)}
}

func recallDefaults(spec *v1alpha1.Recall) (defaults recall.Defaults, err error) {
	if spec == nil {
		return defaults, nil
	}
	defaults.RecencyWeight, defaults.Rerank = spec.RecencyWeight, spec.Rerank
	if spec.HalfLife != "" {
		defaults.HalfLife, err = age.Parse(spec.HalfLife)
	}
	return defaults, err
}
