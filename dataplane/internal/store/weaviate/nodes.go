package weaviate

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	pb "github.com/weaviate/weaviate/grpc/generated/protocol/v1"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/memscope/memscope/internal/pause"
	"github.com/memscope/memscope/internal/tenant"
)

const (
	// steadyFor is how long it stays true that no node has come back: none dies and is ready again so soon.
	steadyFor = 500 * time.Millisecond
	// unsteadyFor takes its place while a node is away. A Service needs longer than this to route to one that turns ready.
	unsteadyFor = 100 * time.Millisecond

	// A call is tried again for electionTime, which by Weaviate's defaults covers the loss of its leader.
	// While no node answers at all, it is tried for no longer than a Service takes to drop a dead one.
	electionTime = 20 * time.Second
	silenceTime  = 4 * time.Second
	retryPause   = 100 * time.Millisecond
)

var errNodesChanged = errors.New("a node of Weaviate left or came back during the call")

// roster is the nodes as they were at a moment.
type roster struct {
	tenant.Absence
	asked time.Time
	// changes counts the rosters up to this one that differed from the one before.
	changes int
}

// nodeWatch is what a backend knows of a Weaviate that keeps several copies of each tenant.
type nodeWatch struct {
	cluster *tenant.Cluster
	asking  *semaphore.Weighted
	latest  atomic.Pointer[roster]
}

func newNodeWatch(cluster *tenant.Cluster) *nodeWatch {
	r := &nodeWatch{cluster: cluster, asking: semaphore.NewWeighted(1)}
	r.latest.Store(&roster{})
	return r
}

// since returns a roster that is no older than a moment. Callers who wait together share one request.
func (r *nodeWatch) since(ctx context.Context, moment time.Time) (*roster, error) {
	if known := r.latest.Load(); !known.asked.Before(moment) {
		return known, nil
	}
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	if err := r.asking.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer r.asking.Release(1)
	known := r.latest.Load()
	if !known.asked.Before(moment) {
		return known, nil
	}
	asked := time.Now()
	nodes, err := r.cluster.Absence(ctx)
	if err != nil {
		return nil, err
	}
	if len(nodes.Away) > len(known.Away) {
		r.cluster.Reconnect() // ours may be the one that left, with no word
	}
	changes := known.changes
	if nodes.Awaited != known.Awaited || !slices.Equal(nodes.Away, known.Away) {
		changes++
	}
	known = &roster{nodes, asked, changes}
	r.latest.Store(known)
	return known, nil
}

// current returns a roster that is recent enough to act on.
func (r *nodeWatch) current(ctx context.Context) (*roster, error) {
	if len(r.latest.Load().Away) > 0 {
		return r.since(ctx, time.Now().Add(-unsteadyFor))
	}
	return r.since(ctx, time.Now().Add(-steadyFor))
}

// unchanged is an error unless the nodes are still those with which a call began. A call can wait long on one that is gone.
func (r *nodeWatch) unchanged(ctx context.Context, began *roster) error {
	now, err := r.current(ctx)
	if err == nil && (now.Awaited != began.Awaited || !slices.Equal(now.Away, began.Away)) {
		return errNodesChanged
	}
	return err
}

// level returns how many copies a change must reach, or nil where there is only one.
//
// A search reads one copy, so a change must reach all that serve. Weaviate's ALL means just that, as it leaves out
// the nodes that its gossip has given up on. Until then ALL fails, and a quorum of three is the two that are left.
func (b *Backend) level() *pb.ConsistencyLevel {
	switch r := b.nodes.Load(); {
	case r == nil:
		return nil
	case r.latest.Load().Awaited:
		return pb.ConsistencyLevel_CONSISTENCY_LEVEL_QUORUM.Enum()
	}
	return pb.ConsistencyLevel_CONSISTENCY_LEVEL_ALL.Enum()
}

// restLevel is level as REST spells it.
func (b *Backend) restLevel() string {
	if level := b.level(); level != nil {
		return strings.TrimPrefix(level.String(), "CONSISTENCY_LEVEL_")
	}
	return ""
}

// persist runs a request until it gets past the loss of a node. Every request of the store can be repeated.
func (s *Store) persist(ctx context.Context, request func(context.Context) error) error {
	r := s.nodes.Load()
	var firstFailure time.Time
	nodes, err := r.current(ctx)
	for {
		if err == nil {
			err = watched(ctx, request, func(ctx context.Context) error { return r.unchanged(ctx, nodes) })
		}
		if err == nil {
			return nil
		}
		if ctx.Err() != nil || lasting(err) {
			return explain(err)
		}
		if s.interrupted != nil {
			s.interrupted.Store(true)
		}
		failed := time.Now()
		if firstFailure.IsZero() {
			firstFailure = failed
		} else {
			s.cluster.Reconnect()
		}
		if waited := failed.Sub(firstFailure); waited > electionTime || min(waited, failed.Sub(r.latest.Load().asked)) > silenceTime {
			return explain(err)
		}
		if pause.For(ctx, retryPause) != nil {
			return explain(err)
		}
		nodes, err = r.since(ctx, failed)
	}
}

// lasting reports whether an error is an answer, which any other node would give too.
func lasting(err error) bool {
	text := err.Error()
	return slices.Contains([]int{http.StatusNotFound, http.StatusUnauthorized, http.StatusForbidden}, tenant.StatusCode(err)) ||
		status.Code(err) == codes.ResourceExhausted || errors.Is(err, tenant.ErrRefused) ||
		strings.Contains(text, readOnlySign) || strings.Contains(text, inactiveSign) || strings.Contains(text, missingSign)
}
