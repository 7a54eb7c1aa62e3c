package service

import (
	"context"

	"github.com/memscope/memscope/dataplane/internal/keyed"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/recall"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// PatchMemory changes a memory and indexes it again.
func (s *Scope) PatchMemory(ctx context.Context, id, reader memory.ID, patch memory.MemoryPatch) (written Written[memory.Memory], _ error) {
	reader, err := s.permitNamed(Writer, reader)
	if err == nil {
		_, err = s.permit(Writer, patch.UserID)
	}
	if err != nil {
		return written, err
	}
	found, unlock, err := s.lockMemory(ctx, id, patch.SessionID)
	if err != nil {
		return written, err
	}
	defer unlock()

	if found, err = s.unlessRemnant(ctx, found); err != nil {
		return written, err
	}
	patched, err := seenBy(reader, id, found)
	if err == nil {
		patched, err = patch.Apply(patched)
	}
	if err == nil && patched.Text != found.Text {
		err = s.checkHold() // the old text would be gone
	}
	if patched.SessionID == found.SessionID {
		s = s.unbound() // The memory may stay where another caller put it.
	}
	if err == nil {
		err = s.joinSessions(ctx, []*memory.Memory{&patched})
	}
	if err != nil {
		return written, err
	}
	written.Items = []memory.Memory{patched}
	written.Degraded, err = s.replaceMemory(ctx, patched, store.Entry{})
	if err == nil {
		err = s.markSuperseded(ctx, written.Items)
	}
	return written, err
}

// lockMemory locks a memory, the session that it names, and one that it may move to. It returns the memory as it then is.
// A session's delete and its first write both change its memories.
func (s *Scope) lockMemory(ctx context.Context, id, destination memory.ID) (found memoryBody, unlock func(), err error) {
	// The session is known only once the memory is read, and may change until both are locked.
	var session memory.ID
	for {
		if unlock, err = s.lock(ctx, memoryRef(id), sessionRef(session), sessionRef(destination)); err != nil {
			return memoryBody{}, nil, err
		}
		found, err = s.findMemory(ctx, id)
		if err == nil && found.SessionID == session {
			return found, unlock, nil
		}
		if unlock(); err != nil {
			return memoryBody{}, nil, err
		}
		session = found.SessionID
	}
}

// replaceMemory stores a memory that has changed, and then removes the chunks of what it was.
// A vector in reusable is still that of its first chunk.
func (s *Scope) replaceMemory(ctx context.Context, m memory.Memory, reusable store.Entry) (degraded bool, err error) {
	indexed := documentOf(recall.OfMemory(m))
	indexed.reusable, indexed.replaces = reusable, true
	if degraded, err = s.embedDocuments(ctx, []*document{indexed}); err != nil {
		return false, err
	}
	operations, err := s.storing(ctx, m)
	if err != nil {
		return false, err
	}
	write := store.Write{Records: []store.Record{auditRecord(operations[0])}}
	record := memoryRecord(memoryBody{Memory: m, Event: operations[0].ID, Rewritten: true})
	indexed.addTo(&write, record)
	// Confirmed too, because an earlier try may have stored the very same records.
	write.Confirm = write.Records
	release, err := s.guardRewrites(ctx, memory.KindMemory, keyed.Whole)
	if err == nil {
		err = s.put(ctx, write, []*document{indexed})
		release()
	}
	if err != nil {
		return false, err
	}
	stale := chunksOf(record.Ref)
	stale.Where = store.And(stale.Where, store.Not(store.Has(versionLabel(record.Body))))
	return degraded, s.deleteInOrder(ctx, stale)
}
