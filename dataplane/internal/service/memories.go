package service

import (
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
	var refs, locks []store.Ref
	for i, draft := range batch.Memories {
		memories[i] = draft.Memory(now)
		locks = append(locks, memoryRef(memories[i].ID), sessionRef(draft.SessionID))
		if earlier, repeated := first[memories[i].ID]; !repeated {
			first[memories[i].ID], refs = i, append(refs, memoryRef(memories[i].ID))
		} else if err := draft.Retries(memories[earlier]); err != nil {
			return nil, fault.At(err, "memories[%d]", i)
		}
	}
	unlock, err := s.lock(ctx, locks...)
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
		if err := s.checkNamed(m.UserID); err != nil {
			return nil, err
		}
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

// GetMemory returns a memory. A reader who names a user sees only that user's.
func (s *Scope) GetMemory(ctx context.Context, id, reader memory.ID) (memory.Memory, error) {
	if err := s.checkNamed(reader); err != nil {
		return memory.Memory{}, err
	}
	found, err := s.findMemory(ctx, id)
	if err != nil {
		return memory.Memory{}, err
	}
	return seenBy(reader, id, found)
}

// seenBy returns what findMemory found, unless that is nothing or another user's.
func seenBy(reader, id memory.ID, found memory.Memory) (memory.Memory, error) {
	if found.ID == "" || (reader != "" && reader != found.UserID) {
		return memory.Memory{}, fault.New(fault.NotFound, "memory %q does not exist", id)
	}
	return found, nil
}

// findMemory returns the zero Memory if there is none.
func (s *Scope) findMemory(ctx context.Context, id memory.ID) (memory.Memory, error) {
	entry, err := s.store.Get(ctx, memoryRef(id))
	if errors.Is(err, store.ErrNotFound) {
		return memory.Memory{}, nil
	}
	if err != nil {
		return memory.Memory{}, err
	}
	return decode[memory.Memory](entry)
}

// lockMemory locks a memory, the session that it names, and one that it may move to. It returns the memory as it then is.
// A session's delete and its first write both change its memories.
func (s *Scope) lockMemory(ctx context.Context, id, destination memory.ID) (found memory.Memory, unlock func(), err error) {
	// The session is known only once the memory is read, and may change until both are locked.
	var session memory.ID
	for {
		if unlock, err = s.lock(ctx, memoryRef(id), sessionRef(session), sessionRef(destination)); err != nil {
			return memory.Memory{}, nil, err
		}
		found, err = s.findMemory(ctx, id)
		if err == nil && found.SessionID == session {
			return found, unlock, nil
		}
		if unlock(); err != nil {
			return memory.Memory{}, nil, err
		}
		session = found.SessionID
	}
}

// PatchMemory changes a memory and indexes it again.
func (s *Scope) PatchMemory(ctx context.Context, id, reader memory.ID, patch memory.MemoryPatch) (memory.Memory, error) {
	if err := s.checkNamed(reader); err != nil {
		return memory.Memory{}, err
	}
	found, unlock, err := s.lockMemory(ctx, id, patch.SessionID)
	if err != nil {
		return memory.Memory{}, err
	}
	defer unlock()

	patched, err := seenBy(reader, id, found)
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
	_, unlock, err := s.lockMemory(ctx, id, "")
	if err != nil {
		return err
	}
	defer unlock()
	_, err = s.store.Delete(ctx, store.Only(memoryRef(id)))
	return err
}

// ListMemories returns the memories of a user and a session, or of all, newest first.
func (s *Scope) ListMemories(ctx context.Context, user, session memory.ID, paging Paging) (Page[memory.Memory], error) {
	if err := s.checkNamed(user); err != nil {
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
