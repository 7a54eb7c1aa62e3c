package service

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/memscope/memscope/dataplane/internal/audit"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/recall"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// AddMemories stores a batch, and returns the memories as stored.
func (s *Scope) AddMemories(ctx context.Context, batch memory.MemoryBatch) (written Written[memory.Memory], _ error) {
	batch, err := s.permitMemories(batch)
	if err != nil {
		return written, err
	}
	now := s.now()
	memories, first := make([]memory.Memory, len(batch.Memories)), map[memory.ID]int{}
	var refs, locks []store.Ref
	for i, draft := range batch.Memories {
		memories[i] = draft.Memory(now)
		locks = append(locks, memoryRef(memories[i].ID), sessionRef(draft.SessionID))
		if earlier, repeated := first[memories[i].ID]; !repeated {
			first[memories[i].ID], refs = i, append(refs, memoryRef(memories[i].ID))
		} else if err := draft.Retries(memories[earlier]); err != nil {
			return written, fault.At(err, "memories[%d]", i)
		}
	}
	unlock, err := s.lock(ctx, locks...)
	if err != nil {
		return written, err
	}
	defer unlock()

	documents, events := make([]*document, len(memories)), make([]memory.ID, len(memories))
	err = walkWithVectors(ctx, s, store.Only(refs...), func(held memoryBody, entry store.Entry) error {
		i := first[held.ID]
		if err := batch.Memories[i].Retries(held.Memory); err != nil {
			return fault.At(err, "memories[%d]", i)
		}
		memories[i], events[i], documents[i] = held.Memory, held.Event, documentOf(recall.OfMemory(held.Memory)).storedAs(entry)
		return nil
	})
	if err != nil {
		return written, err
	}
	var fresh []*memory.Memory
	for _, i := range slices.Sorted(maps.Values(first)) {
		if documents[i] == nil {
			fresh, documents[i] = append(fresh, &memories[i]), documentOf(recall.OfMemory(memories[i]))
		}
	}
	if err := s.joinSessions(ctx, fresh); err != nil {
		return written, err
	}
	done, err := s.reserve(ctx, int64(len(fresh)))
	if err != nil {
		return written, err
	}
	defer done()
	if written.Degraded, err = s.embedDocuments(ctx, documents); err != nil {
		return written, err
	}
	for _, m := range memories {
		written.Items = append(written.Items, memories[first[m.ID]])
	}
	return written, s.putMemories(ctx, memories, documents, events)
}

// permitMemories checks a batch, and returns it with a bound caller's user on each memory.
func (s *Scope) permitMemories(batch memory.MemoryBatch) (_ memory.MemoryBatch, err error) {
	if err := cmp.Or(s.require(Writer), batch.Validate()); err != nil {
		return batch, err
	}
	batch.Memories = slices.Clone(batch.Memories)
	for i, draft := range batch.Memories {
		if batch.Memories[i].UserID, err = s.permit(Writer, draft.UserID); err != nil {
			return batch, fault.At(err, "memories[%d]", i)
		}
	}
	return batch, nil
}

// putMemories stores those that have a document. events has the operation of each that is stored already.
func (s *Scope) putMemories(ctx context.Context, memories []memory.Memory, documents []*document, events []memory.ID) error {
	operations, err := s.storing(ctx, memories...)
	if err != nil {
		return err
	}
	var write store.Write
	var retried []store.Record
	for i, op := range operations {
		switch {
		case documents[i] == nil:
			continue
		case documents[i].stored == nil:
			events[i] = s.eventID(op.ID)
			s.witness(&write, auditRecord(op))
		case events[i] != "":
			op.ID = events[i]
			retried = append(retried, auditRecord(op))
		}
		documents[i].addTo(&write, memoryRecord(memoryBody{Memory: memories[i], Event: events[i]}))
	}
	if err := s.witnessOnce(ctx, &write, retried...); err != nil {
		return err
	}
	return s.put(ctx, write, documents)
}

// storing returns, for each memory, the operation that stores it.
func (s *Scope) storing(ctx context.Context, memories ...memory.Memory) ([]audit.Operation, error) {
	users := make([]memory.ID, len(memories))
	for i, m := range memories {
		users[i] = m.UserID
	}
	keys, err := s.hashKeys(ctx, users)
	operations := make([]audit.Operation, len(memories))
	for i, m := range memories {
		operations[i] = s.operation(m.SessionID, m.UserID, audit.MemoryStored.With(audit.Data{
			"memory_id": m.ID, "text_hash": keys[m.UserID].Hash(m.Text), "embedding_provider": s.settings.Provider,
		}))
	}
	return operations, err
}

// GetMemory returns a memory. A reader who names a user sees only that user's.
func (s *Scope) GetMemory(ctx context.Context, id, reader memory.ID) (memory.Memory, error) {
	reader, err := s.permitNamed(Reader, reader)
	if err != nil {
		return memory.Memory{}, err
	}
	found, err := s.findMemory(ctx, id)
	if err == nil {
		found, err = s.unlessRemnant(ctx, found)
	}
	if err != nil {
		return memory.Memory{}, err
	}
	seen, err := seenBy(reader, id, found)
	if err != nil {
		return seen, err
	}
	one := []memory.Memory{seen}
	err = s.markSuperseded(ctx, one)
	return one[0], err
}

// seenBy returns what findMemory found, unless that is nothing or another user's.
func seenBy(reader, id memory.ID, found memoryBody) (memory.Memory, error) {
	if found.ID == "" || (reader != "" && reader != found.UserID) {
		return memory.Memory{}, fault.New(fault.NotFound, "memory %q does not exist", id)
	}
	return found.Memory, nil
}

// findMemory returns the zero body if there is none.
func (s *Scope) findMemory(ctx context.Context, id memory.ID) (memoryBody, error) {
	found, err := fetch[memoryBody](ctx, s, memoryRef(id))
	return found.body, err
}

// ListMemories returns the memories of a user and a session, or of all, newest first.
func (s *Scope) ListMemories(ctx context.Context, user, session memory.ID, paging Paging) (Page[memory.Memory], error) {
	user, err := s.permitNamed(Reader, user)
	if err != nil {
		return Page[memory.Memory]{}, err
	}
	matching := store.Filter{Kinds: []memory.Kind{memory.KindMemory}, User: user}
	if session != "" {
		matching = matching.In(session)
	}
	query, err := paging.query(matching, store.NewestFirst)
	if err != nil {
		return Page[memory.Memory]{}, err
	}
	page, err := list[memory.Memory](ctx, s, query)
	if err != nil {
		return page, err
	}
	return page, s.markSuperseded(ctx, page.Items)
}
