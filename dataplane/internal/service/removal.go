package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/memscope/memscope/dataplane/internal/audit"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// Removal names the latest messages of a session: the Last few, or one and all after it.
type Removal struct {
	Reader memory.ID
	Last   int
	From   memory.ID
}

// RemoveMessages takes the latest messages out of a session, and returns them in their order. Snapshots keep theirs.
func (s *Scope) RemoveMessages(ctx context.Context, id memory.ID, removal Removal) ([]memory.Message, error) {
	if (removal.Last == 0) == (removal.From == "") || removal.Last < 0 || removal.Last > memory.MaxBatch {
		return nil, fault.New(fault.Invalid, "give either last, from 1 to %d, or from_id", memory.MaxBatch)
	}
	if err := cmp.Or(s.require(Writer), s.checkHold()); err != nil {
		return nil, err
	}
	session, unlock, err := s.lockSession(ctx, id, removal.Reader)
	if fault.Is(err, fault.NotFound) {
		return []memory.Message{}, nil
	}
	if err != nil {
		return nil, err
	}
	defer unlock()

	entries, err := s.latest(ctx, session, removal)
	if err != nil {
		return nil, err
	}
	bodies, err := decodeAll[messageBody](entries)
	messages := make([]memory.Message, len(bodies))
	for i, body := range bodies {
		messages[i] = body.Message
	}
	if err != nil || len(messages) == 0 {
		return messages, err
	}
	defer s.startMove()()
	if err := s.recordRemoval(ctx, session, messages); err != nil {
		return nil, err
	}
	return messages, s.remove(ctx, session, entries[0], messages)
}

// latest returns the messages that a removal names, in their order.
func (s *Scope) latest(ctx context.Context, session tallied, removal Removal) ([]store.Entry, error) {
	query := store.Query{Filter: history(session.Session), Order: store.LastToFirst, Limit: removal.Last, Among: session.MessageCount}
	if removal.From != "" {
		first, err := s.store.Get(ctx, messageRef(session.ID, removal.From))
		if err != nil {
			return nil, ignoreMissing(err)
		}
		query.Order, query.Limit, query.After = store.FirstToLast, memory.MaxBatch, justBefore(first)
	}
	page, err := s.store.List(ctx, query)
	if page.Next != nil && len(page.Entries) != removal.Last {
		return nil, fault.New(fault.TooLarge, "one request removes at most %d messages and 16 MiB: remove the later ones first", memory.MaxBatch)
	}
	if query.Order == store.LastToFirst {
		slices.Reverse(page.Entries)
	}
	return page.Entries, err
}

// recordRemoval stores all that must not be missing once a message is.
func (s *Scope) recordRemoval(ctx context.Context, session tallied, messages []memory.Message) error {
	kept, err := s.keepForSnapshots(ctx, session, messages)
	if err != nil {
		return err
	}
	op := s.operation(session.ID, session.UserID)
	for _, message := range messages {
		op.Events = append(op.Events, audit.MessageRemoved.With(audit.Data{"message_id": message.ID, "role": message.Role}))
	}
	mark := store.Record{
		Ref: store.Ref{Kind: memory.KindRemoval, ID: op.ID}, Session: session.ID, User: session.UserID, Time: op.Timestamp, Body: []byte("{}"),
	}
	return s.store.Put(ctx, store.Write{Records: append(kept, mark, moveRecord(op, session), s.dueRecord(session))})
}

// remove takes the first message last, so that a removal from it can be run again. What was derived goes before,
// so that an interruption leaves none of it, and after, in case another replica was still deriving it.
func (s *Scope) remove(ctx context.Context, session tallied, first store.Entry, messages []memory.Message) error {
	refs := make([]store.Ref, len(messages))
	var chunks, sources []string
	for i, message := range messages {
		refs[i] = messageRef(session.ID, message.ID)
		chunks, sources = append(chunks, parentLabel(refs[i])), append(sources, sourceLabel(refs[i]))
	}
	derived := []store.Filter{
		{Kinds: []memory.Kind{memory.KindMemory, memory.KindMemoryChunk, memory.KindMessageChunk}, Where: store.Has(append(chunks, sources...)...)},
		// A summary that has read one of these ends with one of them, or names no last message.
		{Kinds: []memory.Kind{memory.KindSummary}, Where: store.Has(append(sources, sourceLabel(messageRef(session.ID, "")))...)},
	}
	if err := s.rewind(ctx, session, first); err != nil {
		return err
	}
	_, through, err := s.compressionOf(ctx, session.ID)
	if err != nil {
		return err
	}
	if through != nil && compareCursors(*through, cursorOf(first)) >= 0 {
		derived = append(derived, store.Only(compressionRef(session.ID)))
	}
	steps := slices.Clone(derived)
	if len(refs) > 1 {
		steps = append(steps, store.Only(refs[1:]...))
	}
	if err := s.deleteInOrder(ctx, slices.Concat(steps, []store.Filter{store.Only(refs[0])}, derived)...); err != nil {
		return err
	}
	s.service.summaries.DueIn(s, quietPeriod)
	if err := s.recount(ctx, &session); err != nil {
		return err
	}
	return s.save(ctx, session)
}
