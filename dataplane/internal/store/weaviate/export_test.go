package weaviate

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	pb "github.com/weaviate/weaviate/grpc/generated/protocol/v1"

	"github.com/memscope/memscope/dataplane/internal/store"
	"github.com/memscope/memscope/internal/tenant"
)

// Hints counts the tenant's hints, for any node.
func (s *Store) Hints(ctx context.Context) (int, error) {
	if err := s.checkFormat(ctx); err != nil {
		return 0, err
	}
	hints, err := s.dueHints(ctx, nil)
	return len(hints), err
}

// FollowUnaware follows every hint, as a replica would that has not yet heard of a node's death.
func (s *Store) FollowUnaware(ctx context.Context) error {
	hints, err := s.dueHints(ctx, nil)
	if err != nil {
		return err
	}
	return s.follow(ctx, hints, nil)
}

// PutUnanswered stores records as if their first batch had gone unanswered. It returns what lets that batch land.
func (s *Store) PutUnanswered(ctx context.Context, records ...store.Record) (land func() error, _ error) {
	if err := s.checkFormat(ctx); err != nil {
		return nil, err
	}
	var batch []*pb.BatchObject
	land = func() error {
		_, err := s.cluster.GRPC.BatchObjects(ctx, &pb.BatchObjectsRequest{Objects: batch, ConsistencyLevel: s.level()})
		return err
	}
	return land, s.replicate(ctx, func(s *Store, again bool) ([]string, error) {
		s.stamp = stampKey + rand.Text()
		if again {
			return objectIDs(records), s.put(ctx, store.Write{Records: records}, rand.Text())
		}
		for _, record := range records {
			batch = append(batch, s.object(record, ""))
		}
		s.interrupted.Store(true)
		return objectIDs(records), nil
	})
}

// Idle lets some time seem to pass.
func (s *Store) Idle(passed time.Duration) {
	g := s.gate()
	g.checked = g.checked.Add(-passed)
}

// Lapse deletes the doubts that name a record, and no others.
func (s *Store) Lapse(ctx context.Context, ref store.Ref) error {
	found, err := s.search(ctx, withEntries(s.request(hasKey(doubtKey), resultCap), false))
	for _, doubt := range found {
		if strings.Contains(property(doubt, tenant.PropBody).GetTextValue(), objectID(ref)) {
			s.discard(ctx, withIDs([]string{idOf(doubt)}))
		}
	}
	return err
}

// Doubts counts the tenant's doubts and twins.
func (s *Store) Doubts(ctx context.Context) (int, error) {
	found, err := s.search(ctx, s.request(hasKey(doubtKey, twinKey), resultCap))
	return len(found), err
}

// Fail makes a call whose request fails with an error.
func (s *Store) Fail(ctx context.Context, err error) error {
	return s.call(ctx, func(context.Context) error { return err })
}

// HintAsIfReplicated has the backend take its one node for several, and leaves a hint for that node.
func (s *Store) HintAsIfReplicated(ctx context.Context, ref store.Ref) error {
	s.nodes.Store(newNodeWatch(s.cluster))
	return s.leaveHints(ctx, []string{"node1"}, []string{objectID(ref)})
}

// LookAtNodes asks for the nodes anew, as each change does.
func (s *Store) LookAtNodes(ctx context.Context) error {
	_, err := s.roster(ctx, time.Now())
	return err
}
