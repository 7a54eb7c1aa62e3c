package service

import (
	"context"
	"errors"

	"github.com/memscope/memscope/dataplane/internal/chat"
	"github.com/memscope/memscope/dataplane/internal/episode"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// rolling is a summary that the chat model takes further, a window of messages at a time.
type rolling struct {
	stored fetched[memory.Summary]
	// Summary is the stored one, or starts afresh if that is of other messages.
	memory.Summary
}

func (r *reading) rollingOf(ctx context.Context, episode memory.ID) (*rolling, error) {
	stored, err := fetch[memory.Summary](ctx, r.Scope, writtenRef(r.session.ID, episode))
	summary := &rolling{stored, stored.body}
	summary.SessionID, summary.EpisodeID, summary.UserID, summary.AgentID = r.session.ID, episode, r.session.UserID, r.session.AgentID
	if stored.body.UserID != r.session.UserID {
		summary.restart() // of the loser of a race for the session
	}
	return summary, err
}

func (s *rolling) restart() {
	s.Summary = memory.Summary{SessionID: s.SessionID, EpisodeID: s.EpisodeID, UserID: s.UserID, AgentID: s.AgentID}
}

// cover counts some more messages among those that the summary stands for.
func (s *rolling) cover(last source, count int) {
	s.MessageCount, s.LastMessageID = s.MessageCount+int64(count), last.body.ID
	if last.body.Timestamp.After(s.Timestamp) {
		s.Timestamp = last.body.Timestamp
	}
}

// roll has the model continue a summary with what stands for count more messages, and stores it.
func (r *reading) roll(ctx context.Context, summary *rolling, messages []chat.Message, last source, count int) error {
	var next chat.Summary
	passed, err := r.call(ctx, func() (err error) {
		next, err = r.model.Summarise(ctx, chat.Summary{Text: summary.Text, Topics: summary.Topics}, messages)
		return err
	})
	if err != nil {
		return err
	}
	if summary.Model = r.model.Name(); !passed {
		summary.Text, summary.Topics = next.Text, next.Topics
	}
	summary.cover(last, count)
	return r.keepSummary(ctx, summary, last)
}

func (r *reading) keepSummary(ctx context.Context, summary *rolling, last source) error {
	return r.storeEmbedded(ctx, summary.Text, r.vectorOf, func(meaning embedded) error {
		return r.putSummary(ctx, &summary.stored, summaryRecord(summary.Summary, meaning), last)
	})
}

func (r *reading) putSummary(ctx context.Context, stored *fetched[memory.Summary], record store.Record, last source) error {
	err := r.keep(ctx, derived{
		last: last, base: stored.check,
		put:  func() error { return r.putRecords(ctx, record) },
		undo: func() error { return r.deleteInOrder(ctx, store.Only(record.Ref)) },
	})
	stored.entry.Body = record.Body
	return err
}

// vectorOf returns no vector for no text, no embedder, or one that is down.
func (s *Scope) vectorOf(ctx context.Context, text string) (embedded, error) {
	if text == "" {
		return embedded{}, nil
	}
	meaning, err := s.embedText(ctx, text)
	_, err = s.tolerate(ctx, err)
	return meaning, err
}

// episodesFrom visits the episodes that the session had when the stint began, from a message that may not exist.
func (r *reading) episodesFrom(ctx context.Context, first source, visit func(episode.Episode, []source) error) error {
	query := store.Query{Filter: history(r.session.Session), Order: store.FirstToLast, Limit: 2 * windowMessages}
	if first.exists() {
		query.After = justBefore(first.entry)
	}
	return r.eachEpisode(ctx, query, r.session.tally.Last, func(found episode.Episode, messages []source, _ bool) error { return visit(found, messages) })
}

// summariseEpisodes reads on from the episode that was open the last time.
func (r *reading) summariseEpisodes(ctx context.Context) error {
	from, err := fetch[messageBody](ctx, r.Scope, messageRef(r.session.ID, r.progress.body.EpisodesFromID))
	if err != nil {
		return err
	}
	reached := from
	err = r.episodesFrom(ctx, from, func(found episode.Episode, messages []source) error {
		if int64(len(messages)) < r.session.MessageCount {
			reached = messages[0]
		}
		return r.summariseEpisode(ctx, found.ID, messages)
	})
	if reached.body.ID == from.body.ID || ctx.Err() != nil {
		return err
	}
	return errors.Join(err, r.advance(ctx, reached, func(p *chatProgress) { p.EpisodesFromID = reached.body.ID }))
}

func (r *reading) summariseEpisode(ctx context.Context, id memory.ID, messages []source) error {
	summary, err := r.rollingOf(ctx, id)
	if err != nil {
		return err
	}
	// It may have lost its latest messages to the next.
	if n := summary.MessageCount; n < 1 || n > int64(len(messages)) || messages[n-1].body.ID != summary.LastMessageID {
		summary.restart()
	}
	for rest := messages[summary.MessageCount:]; len(rest) > 0; {
		said := spoken(rest)
		n := chat.Fit(said)
		if err := r.roll(ctx, summary, said[:n], rest[n-1], n); err != nil {
			return err
		}
		rest = rest[n:]
	}
	if summary.MessageCount != r.session.MessageCount {
		return nil
	}
	// The session is this one episode, so a second call would only say the same.
	whole, err := r.rollingOf(ctx, "")
	if err != nil || (whole.MessageCount == summary.MessageCount && whole.LastMessageID == summary.LastMessageID) {
		return err
	}
	whole.Summary = summary.Summary
	whole.EpisodeID = ""
	return r.keepSummary(ctx, whole, messages[len(messages)-1])
}

// summariseSession continues the session's summary with its new messages.
func (r *reading) summariseSession(ctx context.Context) error {
	summary, err := r.rollingOf(ctx, "")
	if err != nil {
		return err
	}
	last, err := fetch[messageBody](ctx, r.Scope, messageRef(r.session.ID, summary.LastMessageID))
	if err != nil {
		return err
	}
	for last.exists() {
		window, err := r.windowAfter(ctx, last)
		if err != nil {
			return err
		}
		if len(window) == 0 {
			break
		}
		last = window[len(window)-1]
		if err := r.roll(ctx, summary, spoken(window), last, len(window)); err != nil {
			return err
		}
	}
	// It falls short if a write that raced on another replica put messages before its end.
	if !last.exists() || (last.entry.Position <= r.session.tally.Last && summary.MessageCount != r.session.MessageCount) {
		summary.restart()
		err = r.rollEpisodes(ctx, summary)
	}
	if err != nil || summary.Text == "" {
		return err
	}
	return r.deleteInOrder(ctx, store.Only(extractRef(r.session.ID))) // or recall could find it in the summary's place
}

// rollEpisodes makes a session's summary from those of its episodes, which are far less to read than their messages.
// That is what a removal costs, since it takes the summary that had read the removed messages.
func (r *reading) rollEpisodes(ctx context.Context, summary *rolling) error {
	var last source
	var parts []chat.Message
	var count int
	err := r.episodesFrom(ctx, source{}, func(found episode.Episode, messages []source) error {
		written, err := r.rollingOf(ctx, found.ID)
		if err != nil {
			return err
		}
		part := chat.Message{Role: "summary", Text: found.Summary}
		if describes(written.Summary, found) {
			part.Text = written.Text
		}
		if chat.Fit(append(parts, part)) == len(parts) {
			if err := r.roll(ctx, summary, parts, last, count); err != nil {
				return err
			}
			parts, count = nil, 0
		}
		parts, count, last = append(parts, part), count+len(messages), messages[len(messages)-1]
		return nil
	})
	if err != nil || count == 0 {
		return err
	}
	return r.roll(ctx, summary, parts, last, count)
}

// embedSummaries gives a vector to those that were stored while the embedder was down.
func (r *reading) embedSummaries(ctx context.Context) error {
	owed := store.Of(memory.KindSummary).In(r.session.ID)
	owed.Where = store.Labelled{Labels: []string{pendingLabel}}
	return walk(ctx, r.Scope, owed, func(body memory.Summary, entry store.Entry) error {
		return r.storeEmbedded(ctx, body.Text, r.embedText, func(meaning embedded) error {
			if len(meaning.vector) == 0 {
				return nil
			}
			return r.giveVector(ctx, fetched[memory.Summary]{body, writtenRef(body.SessionID, body.EpisodeID), entry}, meaning)
		})
	})
}

// giveVector stores a summary again with a vector, unless it has changed or its messages are gone.
func (r *reading) giveVector(ctx context.Context, summary fetched[memory.Summary], meaning embedded) error {
	last, err := fetch[messageBody](ctx, r.Scope, messageRef(r.session.ID, summary.body.LastMessageID))
	if err != nil || !last.exists() {
		return err
	}
	return r.putSummary(ctx, &summary, summaryRecord(summary.body, meaning), last)
}
