package service

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// AddMemories stores a batch, and returns the memories as stored.
func (s *Scope) AddMemories(ctx context.Context, batch memory.MemoryBatch) ([]memory.Memory, error) {
	if err := batch.Validate(); err != nil {
		return nil, err
	}
	now := s.now()
	memories, first := make([]memory.Memory, len(batch.Memories)), map[memory.ID]int{}
	var refs []store.Ref
	for i, draft := range batch.Memories {
		memories[i] = draft.Memory(now)
		if earlier, repeated := first[memories[i].ID]; !repeated {
			first[memories[i].ID], refs = i, append(refs, memoryRef(memories[i].ID))
		} else if err := draft.Retries(memories[earlier]); err != nil {
			return nil, fault.At(err, "memories[%d]", i)
		}
	}
	unlock, err := s.lock(ctx, memory.KindMemory, slices.Collect(maps.Keys(first))...)
	if err != nil {
		return nil, err
	}
	defer unlock()

	var write store.Write
	missing := maps.Clone(first)
	err = lookUp(ctx, s, refs, func(held memory.Memory, entry store.Entry) error {
		i := first[held.ID]
		memories[i] = held
		delete(missing, held.ID)
		write.Confirm = append(write.Confirm, memoryRecord(held, entry.Vector))
		return fault.At(batch.Memories[i].Retries(held), "memories[%d]", i)
	})
	if err != nil {
		return nil, err
	}
	var fresh []*memory.Memory
	for _, i := range slices.Sorted(maps.Values(missing)) {
		fresh = append(fresh, &memories[i])
	}
	if write.Records, err = s.memoryRecords(ctx, fresh); err != nil {
		return nil, err
	}
	if err := s.store.Put(ctx, write); err != nil {
		return nil, err
	}
	for i, m := range memories {
		memories[i] = memories[first[m.ID]]
	}
	return memories, nil
}

// memoryRecords gives the memories their sessions' users, and returns their records.
func (s *Scope) memoryRecords(ctx context.Context, memories []*memory.Memory) ([]store.Record, error) {
	if err := s.joinSessions(ctx, memories); err != nil {
		return nil, err
	}
	texts := make([]string, len(memories))
	for i, m := range memories {
		texts[i] = m.Text
	}
	vectors, err := s.embedDocuments(ctx, texts)
	if err != nil {
		return nil, err
	}
	records := make([]store.Record, len(memories))
	for i, m := range memories {
		records[i] = memoryRecord(*m, vectors[i])
	}
	return records, nil
}

// joinSessions holds a memory to the user of the session that it names. That session need not exist:
// memories outlive a pruned one.
func (s *Scope) joinSessions(ctx context.Context, memories []*memory.Memory) error {
	bySession := map[memory.ID][]*memory.Memory{}
	var refs []store.Ref
	for _, m := range memories {
		if m.SessionID != "" && bySession[m.SessionID] == nil {
			refs = append(refs, sessionRef(m.SessionID))
		}
		bySession[m.SessionID] = append(bySession[m.SessionID], m)
	}
	return lookUp(ctx, s, refs, func(session memory.Session, _ store.Entry) error {
		for _, m := range bySession[session.ID] {
			if err := session.Admit(m.UserID); err != nil {
				return err
			}
			m.UserID = cmp.Or(m.UserID, session.UserID)
		}
		return nil
	})
}

// GetMemory returns a memory. A reader who names a user sees only that user's.
func (s *Scope) GetMemory(ctx context.Context, id, reader memory.ID) (memory.Memory, error) {
	if err := s.checkReader(reader); err != nil {
		return memory.Memory{}, err
	}
	missing := fault.New(fault.NotFound, "memory %q does not exist", id)
	entry, err := s.store.Get(ctx, memoryRef(id))
	if errors.Is(err, store.ErrNotFound) {
		return memory.Memory{}, missing
	}
	if err != nil {
		return memory.Memory{}, err
	}
	found, err := decode[memory.Memory](entry)
	if err == nil && reader != "" && reader != found.UserID {
		return memory.Memory{}, missing
	}
	return found, err
}

// PatchMemory changes a memory and indexes it again.
func (s *Scope) PatchMemory(ctx context.Context, id, reader memory.ID, patch memory.MemoryPatch) (memory.Memory, error) {
	unlock, err := s.lock(ctx, memory.KindMemory, id)
	if err != nil {
		return memory.Memory{}, err
	}
	defer unlock()

	patched, err := s.GetMemory(ctx, id, reader)
	if err == nil {
		patched, err = patch.Apply(patched)
	}
	if err != nil {
		return memory.Memory{}, err
	}
	records, err := s.memoryRecords(ctx, []*memory.Memory{&patched})
	if err != nil {
		return memory.Memory{}, err
	}
	// Confirmed too, because an earlier try of this patch may have stored the very same record.
	return patched, s.store.Put(ctx, store.Write{Records: records, Confirm: records})
}

// DeleteMemory removes a memory. A missing one is no error.
func (s *Scope) DeleteMemory(ctx context.Context, id memory.ID) error {
	unlock, err := s.lock(ctx, memory.KindMemory, id)
	if err != nil {
		return err
	}
	defer unlock()
	_, err = s.store.Delete(ctx, store.Only(memoryRef(id)))
	return err
}

// ListMemories returns the memories of a user and a session, or of all, newest first.
func (s *Scope) ListMemories(ctx context.Context, user, session memory.ID, paging Paging) (Page[memory.Memory], error) {
	if err := s.checkReader(user); err != nil {
		return Page[memory.Memory]{}, err
	}
	filter := store.Filter{Kinds: []memory.Kind{memory.KindMemory}, User: user}
	if session != "" {
		filter = filter.In(session)
	}
	query, err := paging.query(filter, store.NewestFirst)
	if err != nil {
		return Page[memory.Memory]{}, err
	}
	return list[memory.Memory](ctx, s, query)
}
