package scopes

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/dataplane/internal/embed"
	"github.com/memscope/memscope/dataplane/internal/embed/local"
	"github.com/memscope/memscope/dataplane/internal/fault"
)

// The providers.
const (
	providerNone  = "none"
	providerLocal = "local"
)

// reloadPause keeps a model that cannot be loaded from being tried by every request.
const reloadPause = 30 * time.Second

// Embedders loads each embedder once, when a scope first needs it.
type Embedders struct {
	fallback string
	options  local.Options

	mutex    sync.Mutex
	local    embed.Embedder
	err      error
	failedAt time.Time
}

// NewEmbedders takes the provider of the scopes that name none.
func NewEmbedders(fallback string, options local.Options) (*Embedders, error) {
	if fallback != providerNone && fallback != providerLocal {
		return nil, fmt.Errorf("--embedder %q is not available: choose %s or %s", fallback, providerLocal, providerNone)
	}
	return &Embedders{fallback: fallback, options: options}, nil
}

// For returns a scope's embedder, or nil if it uses keywords only.
func (e *Embedders) For(ctx context.Context, scope *v1alpha1.MemoryScope) (embed.Embedder, error) {
	// A download serves every request, so the one that started it must not end it.
	embedder, err := e.load(context.WithoutCancel(ctx), scope)
	if err != nil {
		return nil, fault.Wrap(err, fault.Unavailable,
			"the local embedding model cannot be loaded: give the server --model-dir, or set spec.embedding.provider to none")
	}
	return embedder, nil
}

// Preload loads what a scope needs, so that a missing model stops the server's start and not a request.
func (e *Embedders) Preload(ctx context.Context, scope *v1alpha1.MemoryScope) error {
	_, err := e.load(ctx, scope)
	return err
}

func (e *Embedders) load(ctx context.Context, scope *v1alpha1.MemoryScope) (embed.Embedder, error) {
	provider := e.fallback
	if named := scope.Spec.Embedding; named != nil && named.Provider != "" {
		provider = named.Provider
	}
	switch provider {
	case providerNone:
		return nil, nil
	case providerLocal:
		return e.loadLocal(ctx)
	}
	return nil, fmt.Errorf("this release has no embedding provider %q", provider)
}

func (e *Embedders) loadLocal(ctx context.Context) (embed.Embedder, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.local == nil && time.Since(e.failedAt) > reloadPause {
		loaded, err := local.Open(ctx, e.options)
		if e.err, e.failedAt = err, time.Now(); err == nil {
			e.local = loaded
		}
	}
	return e.local, e.err
}
