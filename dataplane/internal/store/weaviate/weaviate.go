// Package weaviate keeps a scope in a Weaviate tenant.
//
// Searches, batches and deletes go over gRPC. Counts, merges and direct reads go through the client's
// GraphQL and REST groups, as its gRPC stubs have none. No caller's text is ever part of a query.
package weaviate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weaviate/weaviate-go-client/v4/weaviate/data"
	"github.com/weaviate/weaviate-go-client/v4/weaviate/db"
	"github.com/weaviate/weaviate-go-client/v4/weaviate/graphql"
	"golang.org/x/sync/semaphore"

	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/store"
	"github.com/memscope/memscope/internal/pause"
	"github.com/memscope/memscope/internal/tenant"
)

// A large delete may rightly take a minute, but a request must not wait that long on a server that hangs.
// So a call may run for callTimeout, provided that Weaviate keeps answering pings meanwhile.
const (
	callTimeout  = 2 * time.Minute
	pingInterval = time.Second
	pingTimeout  = 3 * time.Second
)

// Backend hands out the stores of one Weaviate.
type Backend struct {
	cluster       *tenant.Cluster
	data          *data.API
	graphQL       *graphql.API
	formatChecked atomic.Bool
	// nodes is nil unless the collection keeps several copies. Then gates has a gate for each tenant.
	nodes atomic.Pointer[nodeWatch]
	gates sync.Map
	// lookingBack counts the looks back that are to come. Unlike a WaitGroup, it lets a request outlast Close.
	lookingBack *semaphore.Weighted
	// indexes has the names of the vector indexes that the collection is known to have.
	indexes sync.Map
}

// New returns the backend on a connection.
func New(cluster *tenant.Cluster) *Backend {
	// The client asks for a version only to choose URL paths, which are the same in every release with tenants.
	version := db.NewDBVersionSupport(db.NewVersionProvider(func() string { return "1.35.0" }))
	return &Backend{
		cluster: cluster, data: data.New(cluster.REST, version), graphQL: graphql.New(cluster.REST),
		lookingBack: semaphore.NewWeighted(math.MaxInt64),
	}
}

// Store is a store.Store on one tenant.
type Store struct {
	*Backend
	tenant string
	// interrupted, on the store of one change, records that a request had to be repeated.
	interrupted *atomic.Bool
	// stamp, on the store of one write, is a key for all its records.
	stamp string
	// guarding is set on the store that keeps twins or restores from them, and so must not look for late batches.
	guarding bool
}

// Store returns the store on a tenant. It holds no state, so it costs nothing to make one for each request.
func (b *Backend) Store(tenant string) *Store {
	return &Store{Backend: b, tenant: tenant}
}

// Ready reports whether Weaviate can serve.
func (b *Backend) Ready(ctx context.Context) error {
	if err := b.checkFormat(ctx); err != nil {
		return err
	}
	return explain(watched(ctx, b.cluster.Ping, b.cluster.Ping))
}

// call runs one request to Weaviate.
func (s *Store) call(ctx context.Context, request func(context.Context) error) error {
	if err := s.checkFormat(ctx); err != nil {
		return err
	}
	request = s.noticingUnloading(outwaitingNewIndex(request))
	if s.nodes.Load() == nil {
		return explain(watched(ctx, request, s.cluster.Ping))
	}
	if err := s.catchUp(ctx); err != nil {
		return err
	}
	return s.outlastLateBatches(ctx, request)
}

// noticingUnloading looks the tenant up when a request fails. Weaviate closes a shard under the calls that are
// using it, and each then fails in the words of whichever part it found closed, or in none.
func (s *Store) noticingUnloading(request func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		err := request(ctx)
		if err == nil || lasting(err) {
			return err
		}
		if state, _ := s.cluster.State(ctx, s.tenant); state == tenant.Inactive {
			return fmt.Errorf("%s: %w", inactiveSign, err)
		}
		return err
	}
}

// watched runs a request for as long as a ping keeps succeeding.
func watched(ctx context.Context, request, ping func(context.Context) error) error {
	ctx, expire := context.WithTimeout(ctx, callTimeout)
	defer expire()
	ctx, cancel := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel(nil)
	watcher.Go(func() { cancel(watch(ctx, ping)) })

	if err := request(ctx); err != nil {
		return errors.Join(err, context.Cause(ctx))
	}
	return nil
}

// watch returns when the call is over, or when a ping fails.
func watch(ctx context.Context, ping func(context.Context) error) error {
	for pause.For(ctx, pingInterval) == nil {
		pingCtx, cancel := context.WithTimeout(ctx, pingTimeout)
		err := ping(pingCtx)
		cancel()
		if err != nil {
			return err
		}
	}
	return nil
}

// checkFormat runs on first use rather than at start, when Weaviate may be down or still empty.
func (b *Backend) checkFormat(ctx context.Context) error {
	if b.formatChecked.Load() {
		return nil
	}
	return explain(watched(ctx, func(ctx context.Context) error {
		copies, err := b.cluster.Prepare(ctx)
		if copies == 0 || err != nil {
			return err
		}
		if copies > 1 {
			b.nodes.CompareAndSwap(nil, newNodeWatch(b.cluster))
		}
		b.formatChecked.Store(true)
		return nil
	}, b.cluster.Ping))
}

// These are in the texts of Weaviate's errors.
const (
	readOnlySign = "read-only"
	inactiveSign = "tenant not active"
	missingSign  = "tenant not found"
)

// unloading is what Weaviate says to a call that met its shard closing or closed. The tenant may be active again by then.
var unloading = []string{
	"shard shutdown in progress", "already shut or dropped", "store already closed", "shard not found", "closed tracker",
}

// explain words an error for the caller. Input is checked long before it gets here, so every failure is an
// outage of some sort. Weaviate tells the sorts apart only by their text.
func explain(err error) error {
	if err == nil {
		return nil
	}
	message := "the store is unavailable"
	switch text := err.Error(); {
	case errors.Is(err, tenant.ErrFormat):
		message = "the store holds a format that this release cannot read"
	case strings.Contains(text, readOnlySign):
		message = "the store is read-only, most likely because its disk is nearly full"
	case strings.Contains(text, inactiveSign):
		message, err = "the scope is unloaded in the store", errors.Join(err, store.ErrUnloaded)
	case slices.ContainsFunc(unloading, func(sign string) bool { return strings.Contains(text, sign) }):
		err = errors.Join(err, store.ErrUnloaded)
	case strings.Contains(text, missingSign):
		message = "the scope is missing from the store"
	}
	return fault.Wrap(err, fault.Unavailable, "%s", message)
}
