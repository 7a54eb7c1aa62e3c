package service

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/memscope/memscope/dataplane/internal/episode"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// Stretch asks for the messages around a place in a session, at a cost that does not grow with the session.
type Stretch struct {
	// Reader, if set, must be the session's user.
	Reader memory.ID
	// Before is how many messages precede the Anchor, and From how many begin with it.
	// With no Anchor, give one of them: Before is the session's end, and From its start.
	Anchor       memory.ID
	Before, From int
	// Past moves the place to just after the Anchor.
	Past bool
	// Episode makes the Anchor the first message of an episode that a chat model has summarised.
	Episode memory.ID
}

// Transcript is a stretch of a session.
type Transcript struct {
	Overview
	Passages []Passage
	// Earlier and Later say that the session has messages before and after these.
	Earlier, Later bool
}

// Passage is an episode, with those of its messages that are in the stretch.
type Passage struct {
	episode.Episode
	Messages []memory.Message
}

// Transcribe returns a stretch of a session's history, by episode.
func (s *Scope) Transcribe(ctx context.Context, id memory.ID, stretch Stretch) (t Transcript, _ error) {
	session, err := s.loadSession(ctx, id, stretch.Reader, "messages")
	if err != nil {
		return t, err
	}
	described, err := s.describe(ctx, []tallied{session})
	if err != nil {
		return t, err
	}
	overviews, err := s.overviewsOf(ctx, described)
	if err != nil {
		return t, err
	}
	t.Overview = overviews[0]
	if stretch.Episode != "" {
		if stretch.Anchor, err = s.openingOf(ctx, t.Session, stretch.Episode); err != nil {
			return t, err
		}
	}
	entries, err := s.readStretch(ctx, &t, stretch)
	if err == nil && len(entries) > 0 {
		t.Passages, err = s.passagesOf(ctx, t.Session, entries)
	}
	return t, err
}

// openingOf finds an episode's first message from its summary, which names the last and counts them.
// It returns no id if any of those has gone since.
func (s *Scope) openingOf(ctx context.Context, session memory.Session, id memory.ID) (opening memory.ID, _ error) {
	var written memory.Summary
	err := lookUp(ctx, s, []store.Ref{writtenRef(session.ID, id)}, func(found memory.Summary, _ store.Entry) error {
		written = found
		return nil
	})
	if err != nil || written.LastMessageID == "" {
		return "", err
	}
	var turn int64
	err = lookUp(ctx, s, []store.Ref{messageRef(session.ID, written.LastMessageID)}, func(last messageBody, _ store.Entry) error {
		turn = last.Turn - written.MessageCount + 1
		return nil
	})
	if err != nil || turn < 1 {
		return "", err
	}
	first, err := list[messageBody](ctx, s, store.Query{Filter: turnsOf(session, turn, turn, 1), Order: store.FirstToLast, Limit: 1})
	if len(first.Items) > 0 {
		opening = first.Items[0].ID
	}
	return opening, err
}

// readStretch also tells the transcript whether there is more on either side.
func (s *Scope) readStretch(ctx context.Context, t *Transcript, stretch Stretch) ([]store.Entry, error) {
	back := store.Query{Filter: history(t.Session), Order: store.LastToFirst, Limit: stretch.Before, Among: t.MessageCount}
	forth := store.Query{Filter: history(t.Session), Order: store.FirstToLast, Limit: stretch.From, Among: t.MessageCount}
	if stretch.Anchor != "" {
		anchor, err := s.store.Get(ctx, messageRef(t.ID, stretch.Anchor))
		if errors.Is(err, store.ErrNotFound) {
			err = fault.New(fault.NotFound, "session %q has no message %q", t.ID, stretch.Anchor)
		}
		if err != nil {
			return nil, err
		}
		back.After, forth.After = new(cursorOf(anchor)), justBefore(anchor)
		if stretch.Past {
			back.After.Tie++
			forth.After.Tie++
		}
	}
	read := func(query store.Query, more *bool) ([]store.Entry, error) {
		if query.Limit == 0 && query.After == nil {
			return nil, nil
		}
		wanted := query.Limit
		query.Limit = max(1, wanted)
		page, err := s.store.List(ctx, query)
		*more = page.Next != nil || len(page.Entries) > wanted
		return page.Entries[:min(wanted, len(page.Entries))], err
	}
	before, err := read(back, &t.Earlier)
	if err != nil {
		return nil, err
	}
	slices.Reverse(before)
	from, err := read(forth, &t.Later)
	return append(before, from...), err
}

func justBefore(entry store.Entry) *store.Cursor {
	return &store.Cursor{Key: int64(entry.Position), Tie: entry.Tie - 1}
}

// passagesOf reads from where an episode starts to where one ends, since each is described by all of its messages.
func (s *Scope) passagesOf(ctx context.Context, session memory.Session, entries []store.Entry) (passages []Passage, _ error) {
	first, err := decode[messageBody](entries[0])
	if err != nil {
		return nil, err
	}
	opening, err := s.store.List(ctx, store.Query{Filter: turnsOf(session, first.Episode.Turn, first.Episode.Turn, 1), Order: store.FirstToLast, Limit: 1})
	if err != nil {
		return nil, err
	}
	from, to := cursorOf(entries[0]), cursorOf(entries[len(entries)-1])
	query := store.Query{Filter: history(session), Order: store.FirstToLast, Limit: 2*len(entries) + 50, Among: session.MessageCount}
	if len(opening.Entries) > 0 && compareCursors(cursorOf(opening.Entries[0]), from) <= 0 {
		query.After = justBefore(opening.Entries[0])
	}
	var episodes []episode.Episode
	err = s.eachEpisode(ctx, query, math.MaxInt64, func(found episode.Episode, messages []source, _ bool) error {
		var passage Passage
		for _, message := range messages {
			if at := cursorOf(message.entry); compareCursors(at, from) >= 0 && compareCursors(at, to) <= 0 {
				passage.Messages = append(passage.Messages, message.body.Message)
			}
		}
		if len(passage.Messages) > 0 {
			passages, episodes = append(passages, passage), append(episodes, found)
		}
		if compareCursors(cursorOf(messages[len(messages)-1].entry), to) >= 0 {
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	err = s.showWritten(ctx, session, episodes)
	for i := range passages {
		passages[i].Episode = episodes[i]
	}
	return passages, err
}
