package service

import (
	"cmp"
	"context"
	"errors"

	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// SnapshotReader reads the messages of one snapshot.
type SnapshotReader struct {
	memory.Snapshot
	scope   *Scope
	session memory.Session
}

// OpenSnapshot returns a snapshot, ready to be read.
func (s *Scope) OpenSnapshot(ctx context.Context, id, reader, snapshotID memory.ID) (SnapshotReader, error) {
	session, err := s.sessionOf(ctx, id, reader)
	if err != nil {
		return SnapshotReader{}, err
	}
	snapshot, err := s.findSnapshot(ctx, id, snapshotID)
	if err == nil {
		shown := session.Session
		shown.MessageCount = snapshot.MessageCount
		s.noteLoaded(ctx, shown, "snapshot")
	}
	return SnapshotReader{snapshot, s, session.Session}, err
}

// Messages visits the snapshot's messages in order, with a page of them in memory.
func (r SnapshotReader) Messages(ctx context.Context, visit func(memory.Message) error) error {
	seen, err := r.shared(ctx, visit)
	if err == nil && seen < r.MessageCount {
		err = walk(ctx, r.scope, copiesOf(r.Snapshot), func(kept memory.SnapshotMessage, _ store.Entry) error {
			switch {
			case seen == r.MessageCount:
				return errEnough
			case kept.Ordinal != seen+1: // a later message in the same place
				return nil
			}
			seen++
			return visit(kept.Message)
		})
	}
	if err != nil && !errors.Is(err, errEnough) {
		return err
	}
	if seen < r.MessageCount {
		return fault.New(fault.Unavailable, "the snapshot lost its messages while it was read: its session is being deleted")
	}
	return nil
}

// shared visits the messages that the session still has, and counts them.
// It looks for copies after each page, since a removal stores those first.
func (r SnapshotReader) shared(ctx context.Context, visit func(memory.Message) error) (seen int64, _ error) {
	query := store.Query{Filter: history(r.session), Order: store.FirstToLast}
	for more := true; more && seen < r.MessageCount; more = query.After != nil {
		query.Limit = int(min(memory.MaxBatch, r.MessageCount-seen))
		page, err := r.scope.store.List(ctx, query)
		if err != nil {
			return seen, err
		}
		copies, err := r.scope.store.List(ctx, store.Query{Filter: copiesOf(r.Snapshot), Order: store.FirstToLast, Limit: 1})
		if err != nil {
			return seen, err
		}
		for _, entry := range page.Entries {
			if len(copies.Entries) > 0 && seen+1 >= int64(copies.Entries[0].Position>>untilBits) {
				return seen, nil
			}
			message, err := decode[memory.Message](entry)
			if err == nil {
				err = visit(message)
			}
			if seen++; err != nil {
				return seen, err
			}
		}
		query.After = page.Next
	}
	return seen, nil
}

// RestoreSnapshot copies a snapshot into a new session. Running it again with the same target finishes it, or changes nothing.
func (s *Scope) RestoreSnapshot(ctx context.Context, id, reader, snapshotID, target memory.ID) (Written[memory.Session], error) {
	var none Written[memory.Session]
	if err := s.require(Writer); err != nil {
		return none, err
	}
	snapshot, err := s.OpenSnapshot(ctx, id, reader, snapshotID)
	if err != nil {
		return none, err
	}
	target = cmp.Or(target, memory.NewID())
	draft := memory.SessionDraft{UserID: snapshot.session.UserID, AgentID: snapshot.AgentID, Metadata: snapshot.Metadata}
	wanted := tallied{Session: draft.Session(target, snapshot.session.CreatedAt), origin: digest(encode(snapshot.Snapshot))}
	if err := s.openNew(ctx, wanted, snapshot.MessageCount); err != nil {
		return none, err
	}
	copier := appender{Scope: s, session: target, user: draft.UserID}
	err = snapshot.Messages(ctx, func(message memory.Message) error { return copier.add(ctx, message.Draft(), message.AgentID) })
	if err == nil {
		err = copier.flush(ctx)
	}
	if err != nil {
		return none, err
	}
	session, err := s.sessionOf(ctx, target, reader)
	if err != nil {
		return none, err
	}
	described, err := s.describe(ctx, []tallied{session})
	return Written[memory.Session]{described, copier.degraded}, err
}

// openNew creates a session that is to hold some messages, unless it was restored from the same snapshot before.
func (s *Scope) openNew(ctx context.Context, wanted tallied, messages int64) error {
	unlock, err := s.lock(ctx, sessionRef(wanted.ID))
	if err != nil {
		return err
	}
	defer unlock()
	found, err := s.findToWrite(ctx, wanted.ID, s.checkTallies)
	if err != nil {
		return err
	}
	if found != nil {
		if err := s.checkResumable(ctx, *found, wanted.origin); err != nil {
			return err
		}
		messages = max(0, messages-found.MessageCount)
	}
	if err := s.checkRoom(ctx, lacking(found)+messages); err != nil {
		return err
	}
	_, err = s.claimSession(ctx, found, wanted)
	return err
}

// checkResumable refuses a session that has lost messages, since those would look like ones that are still to be copied.
func (s *Scope) checkResumable(ctx context.Context, found tallied, origin string) error {
	if found.origin != origin {
		return fault.New(fault.Conflict, "session %q exists, and a snapshot is restored into a new one: choose another session_id", found.ID)
	}
	removals, err := s.store.Count(ctx, store.Of(memory.KindRemoval).In(found.ID))
	if err == nil && removals > 0 {
		return fault.New(fault.Conflict, "session %q was restored before, and has had messages removed since: choose another session_id", found.ID)
	}
	return err
}
