package weaviate

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	pb "github.com/weaviate/weaviate/grpc/generated/protocol/v1"

	"github.com/memscope/memscope/dataplane/internal/store"
)

const (
	// hintSize is how many objects one hint names.
	hintSize = 200
	// gossipTime is enough for every node to hear that one is stopping, and too little for that one to come back.
	gossipTime = time.Second
)

// replicate runs a change, and leaves hints for the nodes that may have missed it.
//
// A node that comes back serves searches at once, and Weaviate repairs it a minute or more later. A hint is an
// object that names a node and the objects to repair on it, and catchUp acts on it before the tenant is next used.
// The change is told whether it is being run again, and returns the ids of the objects that it touched.
func (s *Store) replicate(ctx context.Context, change func(s *Store, again bool) ([]string, error)) error {
	before, err := s.roster(ctx, time.Time{})
	if err != nil {
		return err
	}
	away := slices.Clone(before.Away)
	var ids, unanswered []string
	for again := false; ; again = true {
		own := Store{Backend: s.Backend, tenant: s.tenant, guarding: s.guarding, interrupted: new(atomic.Bool)}
		ids, err = change(&own, again)
		if own.stamp != "" && own.interrupted.Load() {
			unanswered = append(unanswered, own.stamp)
		}
		if err != nil {
			break
		}
		after, err := s.roster(ctx, time.Now())
		if err != nil {
			return err
		}
		// A node that died during the change may hold its objects without their index entries. Only a newer version repairs that.
		disturbed := own.interrupted.Load() || slices.ContainsFunc(after.Away, func(node string) bool { return !slices.Contains(away, node) })
		if away = append(away, after.Away...); again || !disturbed {
			break
		}
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	guards, failure := s.guard(ctx, ids, unanswered)
	slices.Sort(away)
	away, ids = slices.Compact(away), slices.Concat(ids, guards)
	if len(away) > 0 {
		failure = cmp.Or(s.leaveHints(ctx, away, ids), failure)
	}
	if s.lookingBack.TryAcquire(1) {
		time.AfterFunc(gossipTime, func() {
			defer s.lookingBack.Release(1)
			s.Store(s.tenant).lookBack(context.WithoutCancel(ctx), away, ids)
		})
	}
	return cmp.Or(failure, err)
}

// lookBack leaves hints for the nodes that have gone since a change, other than those that have them already.
//
// A node that is stopping goes on taking changes, and leaves its own copy out of them before the others hear of it.
// The change has been acknowledged, so if this fails, the repair is left to Weaviate.
func (s *Store) lookBack(ctx context.Context, hinted, ids []string) {
	nodes, err := s.roster(ctx, time.Now())
	if err != nil {
		return
	}
	gone := slices.DeleteFunc(slices.Clone(nodes.Away), func(node string) bool { return slices.Contains(hinted, node) })
	if len(gone) > 0 {
		_ = s.leaveHints(ctx, gone, ids)
	}
}

// Close waits, briefly, for the looks back at the last changes. The connection stays open.
func (b *Backend) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 3*gossipTime)
	defer cancel()
	_ = b.lookingBack.Acquire(ctx, math.MaxInt64) // What is cut off is left to Weaviate's own repair.
}

// roster returns the nodes as of a moment. The zero time takes any roster that is recent enough to act on.
func (s *Store) roster(ctx context.Context, moment time.Time) (nodes *roster, err error) {
	err = s.persist(ctx, func(ctx context.Context) (err error) {
		nodes, err = s.nodes.Load().since(ctx, moment)
		return err
	})
	return nodes, err
}

func (s *Store) leaveHints(ctx context.Context, nodes, ids []string) error {
	var hints []*pb.BatchObject
	for _, node := range nodes {
		for some := range slices.Chunk(ids, hintSize) {
			hints = append(hints, s.aside(uuid.NewString(), strings.Join(some, " "), hintKey, hintKey+node))
		}
	}
	for some := range slices.Chunk(hints, batchBytes/(hintSize*64)) {
		if err := s.send(ctx, some); err != nil {
			return err
		}
	}
	// A node that is back already would stay behind until someone next looks for hints.
	now, err := s.roster(ctx, time.Now())
	if err != nil || !slices.ContainsFunc(nodes, func(node string) bool { return !slices.Contains(now.Away, node) }) {
		return err
	}
	return s.repair(ctx, ids)
}
