package service

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"

	"github.com/memscope/memscope/dataplane/internal/chat"
	"github.com/memscope/memscope/dataplane/internal/store"
)

const (
	// A session's stint ends after stintCalls or stintTime, so that a long one holds up no other.
	stintCalls = 16
	stintTime  = 30 * time.Second
	// windowMessages is the most that one call is given, however short they are.
	windowMessages = 60
)

// Chat is what a scope asks of a chat model.
type Chat struct {
	// Model is called on need, like Embedder.
	Model func(context.Context) (ChatModel, error)
	// Facts has it extract facts, beside the summaries.
	Facts bool
}

// ChatModel is what package chat offers.
type ChatModel interface {
	Name() string
	Summarise(ctx context.Context, earlier chat.Summary, messages []chat.Message) (chat.Summary, error)
	Extract(ctx context.Context, known []string, messages []chat.Message) ([]chat.Fact, error)
}

// errStintOver ends a stint that did not fail, and has the session read again: there is more, or it has changed.
var errStintOver = errors.New("the session's stint is over")

// reading is one session's stint with the chat model. It stores what each call gives, and holds no lock during one.
type reading struct {
	*Scope
	model   ChatModel
	session tallied
	// progress is as it was last read or stored.
	progress fetched[chatProgress]
	calls    int
	ends     time.Time
	// passOver says that the stint's first call has been rejected too often to be tried again later.
	passOver bool
}

// check returns errStintOver if the record has come, gone or changed since.
func (f fetched[T]) check(ctx context.Context, s *Scope) error {
	now, err := s.store.Get(ctx, f.ref)
	if err = ignoreMissing(err); err == nil && !bytes.Equal(now.Body, f.entry.Body) {
		return errStintOver
	}
	return err
}

// source is a message that a model reads.
type source = fetched[messageBody]

func sourceOf(body messageBody, entry store.Entry) source {
	return source{body, messageRef(body.SessionID, body.ID), entry}
}

func spoken(sources []source) []chat.Message {
	messages := make([]chat.Message, len(sources))
	for i, s := range sources {
		// Instructions are the app's, and no part of what was said.
		if messages[i].Role = s.body.Role; !s.body.Instructs() {
			messages[i].Name, messages[i].Text = s.body.Name, s.body.Content.Text()
		}
	}
	return messages
}

// readSession returns nil once the model has read all of a session.
func (s *Scope) readSession(ctx context.Context, mark unread) error {
	session, err := s.findSession(ctx, mark.SessionID)
	if err != nil || session == nil {
		return err
	}
	r := &reading{Scope: s, session: *session, ends: time.Now().Add(stintTime), passOver: mark.Rejections >= maxRejections-1}
	if r.model, err = s.settings.Chat.Model(ctx); err != nil {
		return err
	}
	if r.progress, err = fetch[chatProgress](ctx, s, progressRef(session.ID)); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{r.extractFacts, r.summariseEpisodes, r.summariseSession, r.embedSummaries} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// call runs one call of the model, if the stint has room. It reports whether the messages were passed over instead.
func (r *reading) call(ctx context.Context, call func() error) (passed bool, err error) {
	if r.calls++; r.calls > stintCalls || (r.calls > 1 && time.Now().After(r.ends)) {
		return false, errStintOver
	}
	if err = call(); r.calls > 1 || !r.passOver || !errors.Is(err, chat.ErrRejected) {
		return false, err
	}
	logr.FromContextOrDiscard(ctx).Error(err, "passing over some messages", "scope", r.settings.Name)
	return true, nil
}

// windowAfter returns the messages for one call, from the one after a message that may not exist.
func (r *reading) windowAfter(ctx context.Context, last source) (window []source, _ error) {
	query := store.Query{Filter: history(r.session.Session), Order: store.FirstToLast, Limit: windowMessages, Vectors: true}
	if last.exists() {
		query.After = new(cursorOf(last.entry))
	}
	page, err := r.store.List(ctx, query)
	if err != nil {
		return nil, err
	}
	bodies, err := decodeAll[messageBody](page.Entries)
	for i, body := range bodies {
		// What came after the stint began has left a mark of its own.
		if page.Entries[i].Position <= r.session.tally.Last {
			window = append(window, sourceOf(body, page.Entries[i]))
		}
	}
	return window[:chat.Fit(spoken(window))], err
}

// derived is what a call gave, ready to be stored.
type derived struct {
	// last is the last message that the call read. Messages go only from a session's end, so while it stays, all before it do.
	last source
	// base checks the record that the call went on from, which another replica may have taken further.
	base  func(context.Context, *Scope) error
	locks []store.Ref
	put   func() error
	undo  func() error
}

// keep stores what a call gave, unless its messages are gone.
//
// It looks before under the lock, for this replica's deletes, and after, for those of others. Every delete ends by
// removing what was derived. So either that removes what we wrote, or we see that we must.
func (r *reading) keep(ctx context.Context, d derived) error {
	unlock, err := r.lock(ctx, append(d.locks, sessionRef(r.session.ID))...)
	if err != nil {
		return err
	}
	defer unlock()
	if err := errors.Join(d.last.check(ctx, r.Scope), d.base(ctx, r.Scope)); err != nil {
		return err
	}
	// A write that failed may have been stored in part.
	failed := d.put()
	if err = d.last.check(ctx, r.Scope); errors.Is(err, errStintOver) {
		if err := d.undo(); err != nil {
			return err
		}
	}
	return errors.Join(failed, err)
}
