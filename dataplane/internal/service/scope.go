// Package service does what callers ask of a scope. Every edge calls it, and it alone calls the store.
//
// No store has transactions, and another replica may be writing too. So each operation orders its steps such
// that stopping after any of them is safe, and running it again finishes it. docs/storage.md has the reasoning.
package service

import (
	"context"
	"time"

	"github.com/memscope/memscope/dataplane/internal/embed"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// Service is what the scopes of one replica share. The zero value is ready for use.
type Service struct {
	// Clock is time.Now if nil.
	Clock func() time.Time
	locks locks
}

// Settings describe one scope.
type Settings struct {
	// Name is NAMESPACE/NAME.
	Name  string
	Store store.Store
	// Embedder returns the scope's embedder, or nil for keywords only. A nil function means the same.
	// It is called on need, so that a model that fails to load stops only what uses it.
	Embedder func(context.Context) (embed.Embedder, error)
	// PerUser makes every read name one user.
	PerUser bool
}

// Scope is a handle on a scope. It holds no state, so an edge makes one for each request.
type Scope struct {
	settings Settings
	store    store.Store
	service  *Service
}

// Scope returns a handle on the scope that the settings describe.
func (s *Service) Scope(settings Settings) *Scope {
	return &Scope{settings: settings, store: settings.Store, service: s}
}

// now has the precision that the stores sort by.
func (s *Scope) now() time.Time {
	clock := s.service.Clock
	if clock == nil {
		clock = time.Now
	}
	return clock().UTC().Truncate(time.Microsecond)
}

// Stats counts what a scope holds.
type Stats struct {
	Sessions       int64  `json:"sessions"`
	Messages       int64  `json:"messages"`
	Memories       int64  `json:"memories"`
	EmbeddingModel string `json:"embedding_model,omitempty" doc:"The model that the scope is pinned to, once it holds a vector."`
}

// Stats returns the scope's counts.
func (s *Scope) Stats(ctx context.Context) (stats Stats, err error) {
	for kind, count := range map[memory.Kind]*int64{
		memory.KindSession: &stats.Sessions, memory.KindMessage: &stats.Messages, memory.KindMemory: &stats.Memories,
	} {
		if *count, err = s.store.Count(ctx, store.Of(kind)); err != nil {
			return Stats{}, err
		}
	}
	stats.EmbeddingModel, err = s.pinnedModel(ctx)
	return stats, err
}
