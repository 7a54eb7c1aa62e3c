package weaviate

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/google/uuid"
	pb "github.com/weaviate/weaviate/grpc/generated/protocol/v1"
	"google.golang.org/protobuf/proto"

	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
	"github.com/memscope/memscope/internal/tenant"
)

// batchBytes keeps a batch under 10 MiB, the smallest limit that a Weaviate release has put on a message.
const batchBytes = 8 << 20

// Put stores a write.
func (s *Store) Put(ctx context.Context, write store.Write) error {
	// Weaviate abandons a cancelled batch half indexed, so a caller who hangs up must not stop it.
	ctx = context.WithoutCancel(ctx)
	if err := s.checkFormat(ctx); err != nil {
		return err
	}
	for _, record := range slices.Concat(write.Records, write.Confirm) {
		if err := s.ensureIndex(ctx, record.Space, record.Vector); err != nil {
			return err
		}
	}
	if s.nodes.Load() != nil {
		return s.putEverywhere(ctx, write)
	}
	return s.put(ctx, write, "")
}

// put stores the records, makes sure that they are indexed, and ends with one more small write.
//
// Weaviate flushes its logs before a batch's vectors are in them, so a crash just after the reply would
// lose the last vectors. Any later write flushes every log of the tenant, and that is what the last one is for.
func (s *Store) put(ctx context.Context, write store.Write, salt string) error {
	if err := s.insert(ctx, write.Records, salt); err != nil {
		return err
	}
	if err := s.confirm(ctx, write); err != nil {
		return err
	}
	if write.Progress != nil {
		return s.advance(ctx, *write.Progress)
	}
	// The marker has no keys, so no filter ever selects it.
	return s.send(ctx, []*pb.BatchObject{{Collection: tenant.Collection, Tenant: s.tenant, Uuid: uuid.Max.String()}})
}

func (s *Store) insert(ctx context.Context, records []store.Record, salt string) error {
	var batch []*pb.BatchObject
	size := 0
	for _, record := range records {
		object := s.object(record, salt)
		objectSize := proto.Size(object)
		if size += objectSize; size > batchBytes {
			if err := s.send(ctx, batch); err != nil {
				return err
			}
			batch, size = nil, objectSize
		}
		batch = append(batch, object)
	}
	return s.send(ctx, batch)
}

func (s *Store) send(ctx context.Context, objects []*pb.BatchObject) error {
	if len(objects) == 0 {
		return nil
	}
	return s.call(ctx, func(ctx context.Context) error {
		reply, err := s.cluster.GRPC.BatchObjects(ctx, &pb.BatchObjectsRequest{Objects: objects, ConsistencyLevel: s.level()})
		// A batch succeeds even when its objects failed.
		if failures := reply.GetErrors(); len(failures) > 0 {
			return fmt.Errorf("%d of %d objects failed: %s", len(failures), len(objects), failures[0].GetError())
		}
		return err
	})
}

// advance merges rather than replaces, so that it neither brings a deleted session back nor undoes a change to it.
func (s *Store) advance(ctx context.Context, progress store.Progress) error {
	// Weaviate skips a merge that changes nothing, and would then not flush.
	tally, err := json.Marshal(struct {
		memory.Tally
		Salt string `json:"salt"`
	}{progress.Tally, rand.Text()})
	if err != nil {
		return err
	}
	err = s.call(ctx, func(ctx context.Context) error {
		return s.data.Updater().WithMerge().WithClassName(tenant.Collection).WithTenant(s.tenant).
			WithID(objectID(store.Ref{Kind: memory.KindSession, ID: progress.Session})).
			WithProperties(map[string]any{tenant.PropTally: string(tally), tenant.PropTime: progress.Tally.Newest.UnixMicro()}).
			WithConsistencyLevel(s.restLevel()).Do(ctx)
	})
	if tenant.StatusCode(err) == http.StatusNotFound {
		return store.ErrNotFound
	}
	return err
}

// Delete repeats until nothing matches, because one call stops at the server's result cap.
func (s *Store) Delete(ctx context.Context, filter store.Filter) (deleted int64, err error) {
	matching, err := s.filterOf(ctx, filter)
	if err != nil {
		return 0, err
	}
	if err := s.checkFormat(ctx); err != nil {
		return 0, err
	}
	if s.nodes.Load() != nil {
		return s.deleteEverywhere(ctx, matching)
	}
	for more := true; more && err == nil; err = cmp.Or(err, ctx.Err()) {
		err = s.call(context.WithoutCancel(ctx), func(ctx context.Context) error {
			reply, err := s.deleteOnce(ctx, matching)
			deleted, more = deleted+reply.GetSuccessful(), reply.GetMatches() > 0
			return err
		})
	}
	return deleted, err
}

func (s *Store) deleteOnce(ctx context.Context, matching *pb.Filters) (*pb.BatchDeleteReply, error) {
	reply, err := s.cluster.GRPC.BatchDelete(ctx, &pb.BatchDeleteRequest{
		Collection: tenant.Collection, Tenant: &s.tenant, Filters: matching, ConsistencyLevel: s.level(), Verbose: s.level() != nil,
	})
	if reply.GetFailed() > 0 {
		return reply, fmt.Errorf("%d of %d objects could not be deleted", reply.GetFailed(), reply.GetMatches())
	}
	return reply, err
}

// Purge does nothing, because no call makes Weaviate rewrite a segment. docs/storage.md says when it does so by itself.
func (*Store) Purge(context.Context) error { return nil }
