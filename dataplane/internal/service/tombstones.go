package service

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// A prune must leave a session whole or gone, whoever writes to it meanwhile and wherever the prune stops. So it
// swaps the session's record for a tombstone before it deletes any message. A write that got in before the swap has
// the session put back whole. One that comes after finds the tombstone, finishes the delete, and starts anew.

// tombstone is the body of the record that stands for a session while its contents are deleted.
type tombstone struct {
	Session sessionBody `json:"session"`
	// Its messages are older than MessagesBefore, and what was derived from them than DerivedBefore. The rest is a new session's.
	MessagesBefore time.Time `json:"messages_before"`
	DerivedBefore  time.Time `json:"derived_before"`
}

func tombstoneRef(session memory.ID) store.Ref {
	return store.Ref{Kind: memory.KindTombstone, ID: session}
}

// deleteUnchanged deletes those of the sessions that nobody writes to meanwhile, and returns them.
func (s *Scope) deleteUnchanged(ctx context.Context, sessions []tallied, event func([]tallied) store.Record) ([]tallied, error) {
	unlock, err := s.lock(ctx, sessionRefs(idsOf(sessions))...)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if sessions, _, err = s.unchanged(ctx, sessions); err != nil || len(sessions) == 0 {
		return nil, err
	}

	write := store.Write{Records: []store.Record{event(sessions)}}
	before, at := newestOf(sessions), s.now()
	// A summary is as old as its messages, and a snapshot as its saving.
	derivedBefore := slices.MaxFunc([]time.Time{before, at.Add(time.Microsecond)}, time.Time.Compare)
	stones := make([]tombstone, len(sessions))
	for i, session := range sessions {
		stones[i] = tombstone{session.body(), before, derivedBefore}
		write.Records = append(write.Records,
			store.Record{Ref: tombstoneRef(session.ID), Session: session.ID, User: session.UserID, Time: at, Body: encode(stones[i])})
	}
	if err := s.store.Put(ctx, write); err != nil {
		return nil, err
	}
	if err := s.deleteInOrder(ctx, store.Of(memory.KindSession).In(idsOf(sessions)...).OlderThan(before)); err != nil {
		return nil, err
	}

	recounted := slices.Clone(sessions)
	if err := s.checkTallies(ctx, recounted); err != nil {
		return nil, err
	}
	var gone []tallied
	var spared, doomed []tombstone
	for i, session := range sessions {
		if recounted[i].tally.Count > session.tally.Count {
			spared = append(spared, stones[i])
		} else {
			gone, doomed = append(gone, session), append(doomed, stones[i])
		}
	}
	if err := s.lift(ctx, spared); err != nil {
		return nil, err
	}
	return gone, s.bury(ctx, doomed)
}

func sessionsUnder(stones []tombstone) []memory.ID {
	ids := make([]memory.ID, len(stones))
	for i, stone := range stones {
		ids[i] = stone.Session.ID
	}
	return ids
}

// bury deletes the contents of locked sessions whose tombstones were laid together. A legal hold keeps what is left.
func (s *Scope) bury(ctx context.Context, stones []tombstone) error {
	if len(stones) == 0 || s.settings.LegalHold {
		return s.lift(ctx, stones)
	}
	ids, before, derivedBefore := sessionsUnder(stones), stones[0].MessagesBefore, stones[0].DerivedBefore
	facts := store.Of(memory.KindMemory, memory.KindMemoryChunk).In(ids...).OlderThan(derivedBefore)
	facts.Where = store.Labelled{Labels: []string{factLabel}}
	// The messages go first, because whoever derives from them looks for them again after writing.
	err := s.deleteInOrder(ctx,
		store.Of(memory.KindMessage).In(ids...).OlderThan(before), store.Of(memory.KindMessageChunk).In(ids...).OlderThan(before),
		store.Of(memory.KindSnapshotMessage, memory.KindUnread).In(ids...), store.Of(derivedKinds()...).In(ids...).OlderThan(derivedBefore), facts)
	if err != nil {
		return err
	}
	return s.lift(ctx, stones)
}

// lift removes tombstones, after giving its record back to each session that has messages.
func (s *Scope) lift(ctx context.Context, stones []tombstone) error {
	if len(stones) == 0 {
		return nil
	}
	ids := sessionsUnder(stones)
	left, err := s.store.Count(ctx, store.Of(memory.KindMessage).In(ids...))
	for i := 0; err == nil && left > 0 && i < len(stones); i++ {
		err = s.revive(ctx, stones[i].Session.session())
	}
	if err != nil {
		return err
	}
	return s.deleteInOrder(ctx, store.Of(memory.KindTombstone).In(ids...))
}

func (s *Scope) revive(ctx context.Context, session tallied) error {
	if err := s.recount(ctx, &session); err != nil || session.MessageCount == 0 {
		return err
	}
	if found, err := s.findSession(ctx, session.ID); err != nil || found != nil {
		return err
	}
	return s.store.Put(ctx, store.Write{Records: []store.Record{session.record()}, Progress: session.progress()})
}

// findToWrite finds a locked session. If it is being pruned, that is finished first.
func (s *Scope) findToWrite(ctx context.Context, id memory.ID, check tallyCheck) (*tallied, error) {
	found, err := s.findChecked(ctx, id, check)
	if err != nil || found != nil {
		return found, errors.Join(err, s.reindex(ctx, found))
	}
	stone, err := fetch[tombstone](ctx, s, tombstoneRef(id))
	if err != nil || !stone.exists() {
		return nil, err
	}
	if err := s.bury(ctx, []tombstone{stone.body}); err != nil {
		return nil, err
	}
	return s.findSession(ctx, id)
}

// finishInterrupted buries the sessions that an earlier prune left under tombstones.
func (s *Scope) finishInterrupted(ctx context.Context) error {
	err := walk(ctx, s, store.Of(memory.KindTombstone), func(stone tombstone, _ store.Entry) error {
		unlock, err := s.lock(ctx, sessionRef(stone.Session.ID))
		if err != nil {
			return err
		}
		defer unlock()
		_, err = s.findToWrite(ctx, stone.Session.ID, s.checkTallies)
		return err
	})
	if err != nil {
		return err
	}
	// The rest lie beside sessions whose prune stopped before the swap, or is at that very point on another replica.
	return s.deleteInOrder(ctx, store.Of(memory.KindTombstone).OlderThan(s.now().Add(-time.Hour)))
}
