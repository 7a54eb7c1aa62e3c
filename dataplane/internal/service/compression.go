package service

import (
	"context"
	"errors"
	"slices"

	"github.com/go-logr/logr"

	"github.com/memscope/memscope/dataplane/internal/audit"
	"github.com/memscope/memscope/dataplane/internal/compression"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
	"github.com/memscope/memscope/dataplane/internal/summary"
)

// foldedSummaryBytes bounds the summary in a working history.
const foldedSummaryBytes = 2000

// Compressed says what became of a working history.
type Compressed struct {
	Compressed      bool   `json:"compressed" doc:"False if there was nothing more to fold."`
	Summary         string `json:"summary"`
	SummaryModel    string `json:"summary_model,omitempty" doc:"The chat model that wrote the summary."`
	OldSize         int64  `json:"old_size" doc:"In bytes, as stored."`
	NewSize         int64  `json:"new_size"`
	OldMessageCount int64  `json:"old_message_count"`
	NewMessageCount int64  `json:"new_message_count" doc:"The summary is one of them."`
}

func compressionRef(session memory.ID) store.Ref {
	return store.Ref{Kind: memory.KindCompression, ID: session}
}

func compressionRecord(state compression.State, user memory.ID) store.Record {
	return store.Record{Ref: compressionRef(state.SessionID), Session: state.SessionID, User: user, Time: state.CreatedAt, Body: encode(state)}
}

// compressionOf returns how a session stands compressed, and the place where that ends. That is nil if it is not.
func (s *Scope) compressionOf(ctx context.Context, session memory.ID) (state compression.State, through *store.Cursor, err error) {
	entry, err := s.store.Get(ctx, compressionRef(session))
	if err == nil {
		state, err = decode[compression.State](entry)
	}
	if err == nil {
		entry, err = s.store.Get(ctx, messageRef(session, state.ThroughID))
	}
	if errors.Is(err, store.ErrNotFound) {
		return compression.State{SessionID: session}, nil, nil
	}
	return state, new(cursorOf(entry)), err
}

// Compress has a summary stand for all but the latest messages of a working history. keep may be nil. Nothing is deleted.
func (s *Scope) Compress(ctx context.Context, id, reader memory.ID, keep *int) (Compressed, error) {
	if keep == nil {
		keep = new(s.settings.Compression.Keep())
	}
	if *keep < 0 {
		return Compressed{}, fault.New(fault.Invalid, "keep_messages is %d, and must be 0 or more", *keep)
	}
	session, unlock, err := s.lockSession(ctx, id, reader)
	if err != nil {
		return Compressed{}, err
	}
	defer unlock()
	return s.compress(ctx, session, *keep)
}

// compressIfLarge follows a write to a locked session. The write stands even if this fails, and the next tries again.
func (s *Scope) compressIfLarge(ctx context.Context, session tallied) {
	limits := s.settings.Compression
	if s.importing || !limits.Exceeded(compression.State{}.Working(session.tally)) {
		return
	}
	state, _, err := s.compressionOf(ctx, session.ID)
	if err == nil && limits.Exceeded(state.Working(session.tally)) {
		_, err = s.As(ownActor).compress(ctx, session, limits.Keep())
	}
	if err != nil && ctx.Err() == nil {
		logr.FromContextOrDiscard(ctx).Error(err, "compressing a session", "scope", s.settings.Name)
	}
}

func (s *Scope) compress(ctx context.Context, session tallied, keep int) (Compressed, error) {
	old, through, err := s.compressionOf(ctx, session.ID)
	if err != nil {
		return Compressed{}, err
	}
	turns, numbers, err := s.unfolded(ctx, session, old, through)
	if err != nil {
		return Compressed{}, err
	}
	if old, err = s.asWritten(ctx, session.Session, old); err != nil {
		return Compressed{}, err
	}
	state, folded := old.Fold(turns, keep)
	if !folded {
		return compressed(old, old, session.tally), nil
	}
	if state.Summary, err = s.summariseFolded(ctx, session, numbers[len(turns)-keep-1], state); err != nil {
		return Compressed{}, err
	}
	state.CreatedAt = s.now()
	shown, err := s.asWritten(ctx, session.Session, state)
	if err != nil {
		return Compressed{}, err
	}
	result := compressed(old, shown, session.tally)
	op := s.operation(session.ID, session.UserID, audit.SessionCompressed.With(audit.Data{"old_size": result.OldSize, "new_size": result.NewSize}))
	record := compressionRecord(state, session.UserID)
	if err := s.putRecords(ctx, record, auditRecord(op)); err != nil {
		return Compressed{}, err
	}
	// Another replica may have deleted the messages meanwhile, and then the summary must not stay.
	if _, through, err = s.compressionOf(ctx, session.ID); err != nil || through != nil {
		return result, err
	}
	return result, errors.Join(s.deleteInOrder(ctx, store.Only(record.Ref)), errSessionGone())
}

func compressed(old, state compression.State, tally memory.Tally) Compressed {
	before, after := old.Working(tally), state.Working(tally)
	return Compressed{
		Compressed: state.Folded != old.Folded, Summary: state.Summary, SummaryModel: state.Model,
		OldSize: before.Bytes, NewSize: after.Bytes, OldMessageCount: before.Messages, NewMessageCount: after.Messages,
	}
}

// unfolded returns the turns that a compression may fold, and their numbers.
func (s *Scope) unfolded(ctx context.Context, session tallied, state compression.State, through *store.Cursor) (turns []compression.Turn, numbers []int64, err error) {
	visit := decoding(func(body messageBody, entry store.Entry) error {
		turns, numbers = append(turns, compression.TurnOf(body.Message, len(entry.Body))), append(numbers, body.Turn)
		return nil
	})
	if len(state.KeptIDs) > 0 {
		kept := history(session.Session)
		for _, id := range state.KeptIDs {
			kept.Refs = append(kept.Refs, messageRef(session.ID, id))
		}
		err = s.each(ctx, kept, visit)
	}
	if err == nil {
		err = s.eachPage(ctx, store.Query{Filter: history(session.Session), Order: store.FirstToLast, After: through}, forEach(visit))
	}
	return turns, numbers, err
}

// summariseFolded draws on the originals each time, so that repeated compression does not wear the beginning away.
func (s *Scope) summariseFolded(ctx context.Context, session tallied, last int64, state compression.State) (string, error) {
	var extract summary.Extract
	err := walk(ctx, s, sampleOf(session.Session, last), func(body messageBody, _ store.Entry) error {
		if !body.Instructs() {
			extract.Read(body.Role, body.Name, turnOf(body, nil).Text)
		}
		return nil
	})
	return extract.Summary(int(min(foldedSummaryBytes, state.Folded.Bytes/2))), err
}

// measured returns an imported compression's record with the size of what it folds in this scope.
func (s *Scope) measured(ctx context.Context, session tallied, record store.Record) (store.Record, error) {
	state, err := decode[compression.State](store.Entry{Body: record.Body})
	if err != nil {
		return record, err
	}
	state.Folded = compression.Size{}
	err = walk(ctx, s, history(session.Session), func(message memory.Message, entry store.Entry) error {
		if !message.Instructs() && !slices.Contains(state.KeptIDs, message.ID) {
			state.Folded.Messages, state.Folded.Bytes = state.Folded.Messages+1, state.Folded.Bytes+int64(len(entry.Body))
		}
		if message.ID == state.ThroughID {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return compressionRecord(state, session.UserID), err
}
