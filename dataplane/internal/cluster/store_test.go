package cluster

import (
	"context"
	"testing"

	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// closingStore loses its first write halfway, as a shard does that closes: the record is kept, but not indexed.
type closingStore struct {
	store.Store
	kept, indexed bool
}

func (s *closingStore) Put(_ context.Context, write store.Write) error {
	if !s.kept {
		s.kept = true
		return store.ErrUnloaded
	}
	// Weaviate skips a record that it already holds, and can lose the terms of one that passes for new.
	s.indexed = len(write.Confirm) > 0 && !write.Records[0].New
	return nil
}

func TestAWriteCutShortByAnUnloadingEndsUpIndexed(t *testing.T) {
	closing := &closingStore{}
	s := tenantStore{Store: closing, reload: func(context.Context) bool { return true }, resized: func() {}}

	err := s.Put(t.Context(), store.Write{Records: []store.Record{{Ref: store.Ref{Kind: memory.KindMemory, ID: "m"}, New: true}}})
	if err != nil || !closing.indexed {
		t.Errorf("got error %v and indexed = %t; want the record indexed", err, closing.indexed)
	}
}

func TestAScopeIsCountedAgainAfterAWriteOfWhatItsSizeShows(t *testing.T) {
	for kind, want := range map[memory.Kind]bool{
		memory.KindSession: true, memory.KindMessage: true, memory.KindMemory: true, memory.KindWorkflow: true, memory.KindAudit: false,
	} {
		resized := false
		s := tenantStore{Store: &closingStore{kept: true}, resized: func() { resized = true }}
		if err := s.Put(t.Context(), store.Write{Records: []store.Record{{Ref: store.Ref{Kind: kind, ID: "id"}}}}); err != nil || resized != want {
			t.Errorf("%s: got error %v and resized = %t", kind, err, resized)
		}
	}
}
