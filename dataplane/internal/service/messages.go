package service

import (
	"cmp"
	"context"
	"errors"

	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/recall"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// AddMessages appends a batch to a session, which it creates if needed, and returns the messages as stored.
func (s *Scope) AddMessages(ctx context.Context, session memory.ID, batch memory.MessageBatch) ([]memory.Message, error) {
	if err := batch.Validate(); err != nil {
		return nil, err
	}
	unlock, err := s.lock(ctx, sessionRef(session))
	if err != nil {
		return nil, err
	}
	defer unlock()

	write := messageWrite{Scope: s, session: session, batch: batch}
	if err := write.prepare(); err != nil {
		return nil, err
	}
	// If another replica deletes the session under us, this write comes after that delete and starts it anew.
	for range 3 {
		if err = write.try(ctx); !errors.Is(err, store.ErrNotFound) {
			break
		}
	}
	if errors.Is(err, store.ErrNotFound) {
		return nil, errSessionGone(session)
	}
	if err != nil {
		return nil, err
	}
	for i, message := range write.messages {
		write.messages[i] = write.messages[write.first[message.ID]]
	}
	return write.messages, nil
}

// messageWrite is one call of AddMessages.
type messageWrite struct {
	*Scope
	session memory.ID
	batch   memory.MessageBatch
	// messages has one item for each draft, and first says where an id first occurs among them.
	messages []memory.Message
	first    map[memory.ID]int
}

func (w *messageWrite) prepare() error {
	now := w.now()
	w.first = make(map[memory.ID]int, len(w.batch.Messages))
	for i, draft := range w.batch.Messages {
		message := draft.Message(now)
		w.messages = append(w.messages, message)
		if first, repeated := w.first[message.ID]; !repeated {
			w.first[message.ID] = i
		} else if err := draft.Retries(w.messages[first]); err != nil {
			return fault.At(err, "messages[%d]", i)
		}
	}
	return nil
}

// try does all that can refuse the write before it stores anything.
func (w *messageWrite) try(ctx context.Context) error {
	found, err := w.findSession(ctx, w.session)
	if err != nil {
		return err
	}
	if err := w.admit(found); err != nil {
		return err
	}
	batch := memory.BatchOf(w.messages)
	stored, fresh, position, err := w.sortOut(ctx, batch)
	if err != nil {
		return err
	}
	texts := make([]string, len(fresh))
	for n, i := range fresh {
		texts[n] = recall.OfMessage(w.messages[i]).Indexed()
	}
	vectors, err := w.embedDocuments(ctx, texts)
	if err != nil {
		return err
	}
	session, err := w.claimSession(ctx, found, w.newSession())
	if err != nil {
		return err
	}

	write := store.Write{Confirm: stored, Progress: &store.Progress{Session: w.session, Tally: session.tally}}
	position = cmp.Or(position, session.tally.Last.Next(batch))
	for n, i := range fresh {
		message := &w.messages[i]
		message.SessionID, message.UserID, message.AgentID = w.session, session.UserID, cmp.Or(w.batch.AgentID, session.AgentID)
		record := messageRecord(messageBody{*message, batch}, position.Sibling(i), vectors[n])
		write.Records = append(write.Records, record)
		write.Progress.Tally = write.Progress.Tally.Add(len(record.Body), record.Position, record.Time)
	}
	return w.store.Put(ctx, write)
}

func (w *messageWrite) admit(session *tallied) error {
	if session == nil {
		return w.checkNamed(w.batch.UserID)
	}
	return cmp.Or(w.checkNamed(cmp.Or(w.batch.UserID, session.UserID)), session.Admit(w.batch.UserID))
}

// sortOut returns the records of the messages that are already stored, and the indexes of those that are not.
// If an interrupted try of this batch stored some, it also returns where, so that the rest fall in between them.
func (w *messageWrite) sortOut(ctx context.Context, batch memory.Batch) (stored []store.Record, fresh []int, resume memory.Position, err error) {
	var refs []store.Ref
	for id := range w.first {
		refs = append(refs, messageRef(w.session, id))
	}
	exists := map[memory.ID]bool{}
	err = lookUp(ctx, w.Scope, refs, func(held messageBody, entry store.Entry) error {
		i := w.first[held.ID]
		if err := w.batch.Messages[i].Retries(held.Message); err != nil {
			return fault.At(err, "messages[%d]", i)
		}
		if err := (memory.Session{ID: w.session, UserID: held.UserID}).Admit(w.batch.UserID); err != nil {
			return err // the winner of a race for the session wrote it
		}
		w.messages[i], exists[held.ID] = held.Message, true
		stored = append(stored, messageRecord(held, entry.Position, entry.Vector))
		if held.Batch == batch {
			resume = entry.Position
		}
		return nil
	})
	for i, message := range w.messages {
		if w.first[message.ID] == i && !exists[message.ID] {
			fresh = append(fresh, i)
		}
	}
	return stored, fresh, resume, err
}

// newSession dates a session from its earliest message, so that imported history does not end before it began.
func (w *messageWrite) newSession() memory.Session {
	session := memory.SessionDraft{UserID: w.batch.UserID, AgentID: w.batch.AgentID}.Session(w.session, w.now())
	for _, message := range w.messages {
		if message.Timestamp.Before(session.CreatedAt) {
			session.CreatedAt = message.Timestamp
		}
	}
	return session
}

// HistoryQuery asks for a page of a session's messages.
type HistoryQuery struct {
	Paging
	// Reader, if set, must be the session's user.
	Reader     memory.ID
	Offset     int
	Descending bool
}

// ListMessages returns a session's messages in the order written, or the reverse.
func (s *Scope) ListMessages(ctx context.Context, id memory.ID, request HistoryQuery) (Page[memory.Message], error) {
	none := Page[memory.Message]{Items: []memory.Message{}}
	if request.Offset > 0 && request.Cursor != "" {
		return none, fault.New(fault.Invalid, "give offset or cursor, not both")
	}
	session, err := s.GetSession(ctx, id, request.Reader)
	if err != nil {
		return none, err
	}
	order := store.FirstToLast
	if request.Descending {
		order = store.LastToFirst
	}
	query, err := request.query(history(session), order)
	if err != nil {
		return none, err
	}
	// An offset is walked, because Weaviate's own stops at 10,000.
	for skip := request.Offset; skip > 0; {
		page, err := s.store.List(ctx, store.Query{Filter: query.Filter, Order: order, After: query.After, Limit: min(skip, memory.MaxResults)})
		if err != nil || page.Next == nil {
			return none, err
		}
		skip, query.After = skip-len(page.Entries), page.Next
	}
	return list[memory.Message](ctx, s, query)
}
