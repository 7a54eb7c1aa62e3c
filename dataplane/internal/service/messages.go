package service

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/memscope/memscope/dataplane/internal/audit"
	"github.com/memscope/memscope/dataplane/internal/episode"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/recall"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// AddMessages appends a batch to a session, which it creates if needed, and returns the messages as stored.
func (s *Scope) AddMessages(ctx context.Context, session memory.ID, batch memory.MessageBatch) (Written[memory.Message], error) {
	return s.addMessages(ctx, session, batch, false)
}

// ContinueSession is AddMessages for a session that must exist, so that it never brings back one that was deleted.
func (s *Scope) ContinueSession(ctx context.Context, session memory.ID, batch memory.MessageBatch) (Written[memory.Message], error) {
	return s.addMessages(ctx, session, batch, true)
}

func (s *Scope) addMessages(ctx context.Context, session memory.ID, batch memory.MessageBatch, mustExist bool) (written Written[memory.Message], err error) {
	batch.UserID, err = s.permit(Writer, batch.UserID)
	if err := cmp.Or(err, batch.Validate()); err != nil {
		return written, err
	}
	unlock, err := s.lock(ctx, sessionRef(session))
	if err != nil {
		return written, err
	}
	defer unlock()

	write := messageWrite{Scope: s, session: session, batch: batch, mustExist: mustExist}
	if err := write.prepare(); err != nil {
		return written, err
	}
	// If another replica deletes the session under us, this write comes after that delete and starts it anew.
	for range 3 {
		if err = write.try(ctx); !errors.Is(err, store.ErrNotFound) {
			break
		}
	}
	if errors.Is(err, store.ErrNotFound) {
		return written, errSessionGone()
	}
	if err != nil {
		return written, err
	}
	for i, message := range write.messages {
		write.messages[i] = write.messages[write.first[message.ID]]
	}
	return Written[memory.Message]{write.messages, write.degraded}, nil
}

// messageWrite is one call of AddMessages.
type messageWrite struct {
	*Scope
	session   memory.ID
	batch     memory.MessageBatch
	mustExist bool
	// messages has one item for each draft, and first says where an id first occurs among them.
	messages []memory.Message
	first    map[memory.ID]int
	degraded bool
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
	found, err := w.findToWrite(ctx, w.session, w.checkEnd)
	if err != nil {
		return err
	}
	if err := w.admit(found); err != nil {
		return err
	}
	documents, held, err := w.sortOut(ctx, found == nil)
	if err != nil {
		return err
	}
	done, err := w.reserve(ctx, lacking(found)+int64(len(w.first)-len(held)))
	if err != nil {
		return err
	}
	defer done()
	if w.degraded, err = w.embedDocuments(ctx, documents); err != nil {
		return err
	}
	session, err := w.claimSession(ctx, found, tallied{Session: w.newSession()})
	if err != nil {
		return err
	}
	if found == nil && session.tally.Count > 0 {
		// Another replica began the session meanwhile, perhaps with a try of this very batch.
		done()
		return w.try(ctx)
	}
	if len(held) > 0 {
		if err := w.reindexTime(ctx, session); err != nil {
			return err
		}
	}
	return w.append(ctx, session, documents, held)
}

// append gives the new messages their places and their episodes, and stores them.
func (w *messageWrite) append(ctx context.Context, session tallied, documents []*document, held map[int]heldMessage) error {
	batch, err := w.identity(ctx, held)
	if err != nil {
		return err
	}
	position, turn := w.start(session, held, batch)
	cutter, err := w.cutter(ctx, session.Session, turn, documents)
	if err != nil {
		return err
	}

	defer w.startMove()()
	op, retried := w.operationOf(session, held, batch)
	write, tally := store.Write{}, session.tally
	for i, document := range documents {
		if document == nil {
			continue
		}
		message := &w.messages[i]
		next := episode.Turn{Message: message, Number: turn, Text: document.chunks[0].Of(document.text), Vector: document.vectors[0]}
		if earlier, stored := held[i]; stored {
			if next.Mark = earlier.Episode; earlier.Batch == batch {
				cutter.Review(next)
				turn++
			}
			if earlier.Event == op.ID {
				op.Events = append(op.Events, added(*message))
			}
			document.addTo(&write, messageRecord(earlier.messageBody, earlier.position))
			continue
		}
		message.SessionID, message.UserID, message.AgentID = w.session, session.UserID, cmp.Or(w.batch.AgentID, session.AgentID)
		record := messageRecord(messageBody{*message, batch, turn, cutter.Next(next), w.eventID(op.ID)}, position.Sibling(i))
		document.addTo(&write, record)
		tally = tally.Add(len(record.Body), record.Position, record.Time)
		tally.Usage, op.Events = tally.Usage.Plus(message.Spent()), append(op.Events, added(*message))
		turn++
	}
	if retried {
		err = w.witnessOnce(ctx, &write, moveRecord(op, session))
	} else if len(op.Events) > 0 {
		w.witness(&write, moveRecord(op, session))
	}
	if err != nil {
		return err
	}
	session.setTally(tally)
	return w.commit(ctx, session, write, documents)
}

func added(message memory.Message) audit.Detail {
	return audit.MessageAdded.With(audit.Data{"message_id": message.ID, "role": message.Role})
}

// operationOf returns the write's operation with no events yet. A retry takes over that of its first try.
func (w *messageWrite) operationOf(session tallied, held map[int]heldMessage, batch memory.Batch) (op audit.Operation, retried bool) {
	op = w.operation(w.session, session.UserID)
	for _, earlier := range held {
		if earlier.Batch == batch && earlier.Event != "" {
			op.ID, retried = earlier.Event, true
		}
	}
	return op, retried
}

// commit stores a write with the session's new tally, and sets going what follows from it.
func (w *messageWrite) commit(ctx context.Context, session tallied, write store.Write, documents []*document) error {
	write.Records, write.Progress = append(write.Records, w.dueRecord(session)), session.progress()
	if err := w.put(ctx, write, documents); err != nil {
		return err
	}
	w.service.summaries.DueIn(w.Scope, quietPeriod)
	w.compressIfLarge(ctx, session)
	return nil
}

// identity returns the write's Batch, by which a retry fills the gaps of its first try. Once a session has had a snapshot or
// a removal, a gap may be meant, and filling it would change a snapshot. So there the rest is a new write, and goes last.
func (w *messageWrite) identity(ctx context.Context, held map[int]heldMessage) (memory.Batch, error) {
	batch := memory.BatchOf(w.messages)
	if len(held) == 0 || len(held) == len(w.first) {
		return batch, nil
	}
	count, err := w.store.Count(ctx, store.Of(memory.KindSnapshot, memory.KindRemoval).In(w.session))
	return batch + memory.Batch(count), err // which no try from before them had
}

// start returns where the batch begins. If an interrupted try of it stored some messages, the rest fall in between them.
func (w *messageWrite) start(session tallied, held map[int]heldMessage, batch memory.Batch) (memory.Position, int64) {
	var missing int64
	for _, i := range slices.Sorted(maps.Values(w.first)) {
		if earlier, stored := held[i]; !stored {
			missing++
		} else if earlier.Batch == batch {
			return earlier.position, earlier.Turn - missing
		}
	}
	return session.tally.Last.Next(batch), session.tally.Count + 1
}

func (w *messageWrite) admit(session *tallied) error {
	if session == nil && w.mustExist {
		return fault.New(fault.NotFound, "session %q does not exist", w.session)
	}
	if session == nil {
		return w.checkNamed(w.batch.UserID)
	}
	return cmp.Or(w.checkNamed(cmp.Or(w.batch.UserID, session.UserID)), session.Admit(w.batch.UserID))
}

// heldMessage is a message of the batch that is stored already.
type heldMessage struct {
	messageBody
	position memory.Position
}

// sortOut returns a document for each message but the repeats, and by their indexes those that are stored already.
func (w *messageWrite) sortOut(ctx context.Context, newSession bool) (documents []*document, held map[int]heldMessage, err error) {
	documents, held = make([]*document, len(w.messages)), map[int]heldMessage{}
	matching := store.Of(memory.KindMessage)
	if newSession {
		// It seldom has any, and one key is sooner looked up than each id.
		matching = matching.In(w.session)
	} else {
		for id := range w.first {
			matching.Refs = append(matching.Refs, messageRef(w.session, id))
		}
	}
	err = walkWithVectors(ctx, w.Scope, matching, func(body messageBody, entry store.Entry) error {
		i, sent := w.first[body.ID]
		if !sent {
			return nil
		}
		if err := w.batch.Messages[i].Retries(body.Message); err != nil {
			return fault.At(err, "messages[%d]", i)
		}
		if err := (memory.Session{ID: w.session, UserID: body.UserID}).Admit(w.batch.UserID); err != nil {
			return err // the winner of a race for the session wrote it
		}
		w.messages[i], held[i] = body.Message, heldMessage{body, entry.Position}
		documents[i] = documentOf(recall.OfMessage(body.Message)).storedAs(entry)
		return nil
	})
	for _, i := range w.first {
		if documents[i] == nil {
			documents[i] = documentOf(recall.OfMessage(w.messages[i]))
		}
	}
	return documents, held, err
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
