package service

import (
	"cmp"
	"context"
	"fmt"

	"github.com/memscope/memscope/dataplane/internal/audit"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// Messages never change, so a snapshot copies none: it is a count. Only when a message that it holds is removed from
// the session is that one copied. A removal takes the end of a history, so a snapshot is some messages that are still
// the session's first, and then some copies.

// untilBits hold a snapshot's number, so that copies sort by their place and then by age.
const untilBits = 20

func snapshotRef(session, id memory.ID) store.Ref {
	return store.Ref{Kind: memory.KindSnapshot, Parent: session, ID: id}
}

func snapshotRecord(snapshot memory.Snapshot) store.Record {
	return store.Record{
		Ref: snapshotRef(snapshot.SessionID, snapshot.ID), Session: snapshot.SessionID, User: snapshot.UserID,
		Time: snapshot.CreatedAt, Position: memory.Position(snapshot.Number), Body: encode(snapshot),
	}
}

func snapshotMessageRecord(kept memory.SnapshotMessage) store.Record {
	m := kept.Message
	return store.Record{
		Ref:     store.Ref{Kind: memory.KindSnapshotMessage, Parent: m.SessionID, ID: memory.ID(fmt.Sprint(kept.Ordinal, kept.Until))},
		Session: m.SessionID, User: m.UserID, Time: m.Timestamp, Position: memory.Position(kept.Ordinal<<untilBits | kept.Until),
		Body: encode(kept), Labels: []string{untilRank(kept.Until).Label()},
	}
}

// copiesOf selects the messages that were removed since a snapshot was saved.
func copiesOf(snapshot memory.Snapshot) store.Filter {
	copies := store.Of(memory.KindSnapshotMessage).In(snapshot.SessionID)
	copies.Where = store.Above(untilRank(snapshot.Number - 1))
	return copies
}

// SaveSnapshot saves a session as it is. An id that is taken is a retry, and returns the snapshot that has it.
func (s *Scope) SaveSnapshot(ctx context.Context, id, reader, snapshotID memory.ID) (memory.Snapshot, error) {
	session, unlock, err := s.lockSession(ctx, id, reader)
	if err != nil {
		return memory.Snapshot{}, err
	}
	defer unlock()

	snapshotID = cmp.Or(snapshotID, memory.NewID())
	snapshot, err := s.findSnapshot(ctx, id, snapshotID)
	if fault.Is(err, fault.NotFound) {
		snapshot, err = s.nextSnapshot(ctx, session, snapshotID)
	}
	if err != nil {
		return memory.Snapshot{}, err
	}
	op := s.operation(id, session.UserID, audit.SessionSaved.With(audit.Data{
		"snapshot_id": snapshot.ID, "message_count": snapshot.MessageCount, "changes": snapshot.Changes,
	}))
	write := store.Write{Records: []store.Record{snapshotRecord(snapshot)}}
	op.ID = memory.ID(digest(encode([]any{id, snapshot.ID, snapshot.CreatedAt})))
	if err := s.witnessOnce(ctx, &write, auditRecord(op)); err != nil {
		return memory.Snapshot{}, err
	}
	return snapshot, s.store.Put(ctx, write)
}

func (s *Scope) nextSnapshot(ctx context.Context, session tallied, id memory.ID) (memory.Snapshot, error) {
	last, err := s.lastSnapshot(ctx, session.ID)
	if err != nil {
		return last, err
	}
	if last.Number >= memory.MaxSnapshots {
		return last, fault.New(fault.TooLarge, "session %q has %d snapshots, which is the limit", session.ID, last.Number)
	}
	var removed int64
	if last.Number > 0 {
		removed, err = s.store.Count(ctx, copiesOf(last))
	}
	return memory.Snapshot{
		ID: id, Number: last.Number + 1, SessionID: session.ID, UserID: session.UserID, AgentID: session.AgentID, Metadata: session.Metadata,
		MessageCount: session.MessageCount, Changes: removed + session.MessageCount - (last.MessageCount - removed), CreatedAt: s.now(),
	}, err
}

func (s *Scope) findSnapshot(ctx context.Context, session, id memory.ID) (memory.Snapshot, error) {
	found, err := fetch[memory.Snapshot](ctx, s, snapshotRef(session, id))
	if err == nil && !found.exists() {
		err = fault.New(fault.NotFound, "session %q has no snapshot %q", session, id)
	}
	return found.body, err
}

// lastSnapshot returns the zero Snapshot if the session has none.
func (s *Scope) lastSnapshot(ctx context.Context, session memory.ID) (last memory.Snapshot, _ error) {
	// Two, since replicas that race can give one number twice, and the longer covers both.
	page, err := list[memory.Snapshot](ctx, s, store.Query{Filter: store.Of(memory.KindSnapshot).In(session), Order: store.LastToFirst, Limit: 2})
	for _, snapshot := range page.Items {
		if snapshot.Number >= last.Number && snapshot.MessageCount >= last.MessageCount {
			last = snapshot
		}
	}
	return last, err
}

// ListSnapshots returns a session's snapshots, newest first.
func (s *Scope) ListSnapshots(ctx context.Context, id, reader memory.ID, paging Paging) (Page[memory.Snapshot], error) {
	if _, err := s.sessionOf(ctx, id, reader); err != nil {
		return Page[memory.Snapshot]{}, err
	}
	query, err := paging.query(store.Of(memory.KindSnapshot).In(id), store.LastToFirst)
	if err != nil {
		return Page[memory.Snapshot]{}, err
	}
	return list[memory.Snapshot](ctx, s, query)
}

// keepForSnapshots returns the copies to store before a session's latest messages are removed.
// A place that has a copy already was filled after the last snapshot, so no snapshot holds its present message.
func (s *Scope) keepForSnapshots(ctx context.Context, session tallied, latest []memory.Message) ([]store.Record, error) {
	last, err := s.lastSnapshot(ctx, session.ID)
	if err != nil {
		return nil, err
	}
	var copies []store.Record
	for i, message := range latest {
		if ordinal := session.MessageCount - int64(len(latest)-1-i); ordinal <= last.MessageCount {
			copies = append(copies, snapshotMessageRecord(memory.SnapshotMessage{Ordinal: ordinal, Until: last.Number, Message: message}))
		}
	}
	return s.missing(ctx, copies)
}
