package service

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/memscope/memscope/dataplane/internal/compression"
	"github.com/memscope/memscope/dataplane/internal/embed"
	"github.com/memscope/memscope/dataplane/internal/keyed"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/recall"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// Service is what the scopes of one replica share. The zero value is ready for use.
type Service struct {
	// Clock is time.Now if nil.
	Clock func() time.Time
	// Runner and Visit may be nil. Set them before the first use.
	Runner Runner
	Visit  Visit

	locks keyed.Locks[lockKey]
	// The work is to fill in vectors, to summarise sessions, to have a chat model read them, and to keep all workflows going.
	vectors, summaries, unread, runs chores
	// advancing has a key for each run that this replica is advancing or waiting for.
	advancing sync.Map
	meter     meter
	reads     readLog
	moves     moves
	degraded  degradations
	sizes     sizes
	// censuses has a *census.Census for each scope with a quota of records, by its name.
	censuses sync.Map

	naming sync.Once
	name   string
}

// ownActor is the actor of what no caller asked for.
const ownActor = "memscope"

// replicaName tells this process's leases from those of others.
func (s *Service) replicaName() string {
	s.naming.Do(func() { s.name = "r" + rand.Text()[:12] })
	return s.name
}

// Settings describe one scope.
type Settings struct {
	// Name is NAMESPACE/NAME.
	Name  string
	Store store.Store
	// Embedder returns the scope's embedder, or nil for keywords only. A nil function means the same.
	// It is called on need, so that a model that fails to load stops only what uses it.
	Embedder func(context.Context, Spend) (embed.Embedder, error)
	// Model, if set, names that embedder's model without opening it.
	Model func() string
	// Recipe returns, as JSON with no secret, how that embedder is reached. Former opens a model from a recipe, which may
	// be empty. With the two, recall keeps a scope's old model while it is re-embedded. Both may be nil.
	Recipe func() []byte
	Former func(ctx context.Context, model string, recipe []byte, spend Spend) (embed.Embedder, error)
	// Chat is nil if summaries are only extractive.
	Chat *Chat
	// PerUser makes every read name one user.
	PerUser bool
	// Reranker returns the reranker, and is called on need too. A nil function means that there is none.
	Reranker func(context.Context) (embed.Reranker, error)
	// Defaults are what a recall uses where it says nothing.
	Defaults recall.Defaults
	// Provider names the embedder's, for audit events.
	Provider string
	// MaxRecords is how many sessions, messages, memories and workflows there may be together. Zero is no limit.
	MaxRecords int64
	// LegalHold refuses every delete.
	LegalHold bool
	// KeepQueryText stores the text of each recall beside its audit event.
	KeepQueryText bool
	// Compression is the size past which a write compresses its session.
	Compression compression.Limits
	// Ended, if set, hears of each run of memscope's own workflows whose end this replica has stored.
	Ended func(workflowType string, status memory.Status)
}

// Scope is a handle on a scope. It holds no state, so an edge makes one for each request.
type Scope struct {
	settings Settings
	store    store.Store
	service  *Service
	caller   Caller
	// importing holds while records come from an export, which has their audit events too.
	importing bool
}

// Handle returns a handle on the scope that the settings describe.
func (s *Service) Handle(settings Settings) *Scope {
	return &Scope{settings: settings, store: settings.Store, service: s, caller: Caller{Actor: ownActor, Role: Admin}}
}

// Scope is Handle for a request, after which the scope's background work is done for a while.
func (s *Service) Scope(settings Settings) *Scope {
	scope := s.Handle(settings)
	s.runs.Use(scope)
	s.vectors.Use(scope)
	s.summaries.Use(scope)
	if settings.Chat != nil {
		s.unread.Use(scope)
	} else {
		s.ForgetChat(settings.Name)
	}
	return scope
}

// Forget drops what is remembered of a scope that was deleted.
func (s *Service) Forget(name string) {
	s.meter.forget(name)
	s.vectors.Forget(name)
	s.summaries.Forget(name)
	s.runs.Forget(name)
	s.ForgetChat(name)
	s.reads.take(name)
	s.censuses.Delete(name)
}

// ForgetChat stops sending a scope's messages to its chat model, until a request brings its present settings.
func (s *Service) ForgetChat(name string) { s.unread.Forget(name) }

// Name is NAMESPACE/NAME.
func (s *Scope) Name() string { return s.settings.Name }

// now has the precision that the stores sort by.
func (s *Scope) now() time.Time {
	clock := s.service.Clock
	if clock == nil {
		clock = time.Now
	}
	return clock().UTC().Truncate(time.Microsecond)
}

// Written is what a write stored.
type Written[T any] struct {
	Items []T
	// Degraded says that some vectors are still to come. The records are kept, and found by keyword meanwhile.
	Degraded bool
}
