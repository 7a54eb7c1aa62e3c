package service

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/memscope/memscope/dataplane/internal/analysis"
	"github.com/memscope/memscope/dataplane/internal/episode"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/recall"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// cutter returns a cutter that has seen the messages just before a turn, ready for some documents.
func (s *Scope) cutter(ctx context.Context, session memory.Session, turn int64, next []*document) (*episode.Cutter, error) {
	var cutter episode.Cutter
	if turn <= 1 {
		return &cutter, nil
	}
	var held pin
	if i := slices.IndexFunc(next, func(d *document) bool { return d != nil && d.pin != nil }); i >= 0 {
		held = *next[i].pin
	}
	return &cutter, s.eachMessage(ctx, held, turnsOf(session, turn-episode.Lookback, turn-1, 1), func(body messageBody, vector []float32) {
		cutter.Review(turnOf(body, vector))
	})
}

// eachMessage visits some messages in order, each with its vector in the pin's model in use.
func (s *Scope) eachMessage(ctx context.Context, held pin, matching store.Filter, visit func(messageBody, []float32)) error {
	return s.eachPage(ctx, store.Query{Filter: matching, Order: store.FirstToLast, Vectors: true}, func(entries []store.Entry) error {
		vectors, err := s.vectorsOf(ctx, held, entries)
		if err != nil {
			return err
		}
		bodies, err := decodeAll[messageBody](entries)
		for i, body := range bodies {
			visit(body, vectors[i])
		}
		return err
	})
}

// turnsOf selects every step-th message of a session from one turn to another.
func turnsOf(session memory.Session, first, last, step int64) store.Filter {
	var places []recall.Place
	for turn := max(1, first); turn <= last; turn += step {
		places = append(places, recall.Place{Session: session.ID, Turn: turn})
	}
	// The labels name the session already. Naming it again would make Weaviate read the list of all its messages.
	return store.Filter{Kinds: []memory.Kind{memory.KindMessage}, User: session.UserID, Where: atPlaces(places)}
}

func turnOf(body messageBody, vector []float32) episode.Turn {
	text := body.Content.Text()
	return episode.Turn{Message: &body.Message, Number: body.Turn, Mark: body.Episode, Text: analysis.FirstChunk(text).Of(text), Vector: vector}
}

// ListEpisodes returns a session's episodes in order. The last may still grow, or lose its latest messages to a new one.
func (s *Scope) ListEpisodes(ctx context.Context, id, reader memory.ID, paging Paging) (Page[episode.Episode], error) {
	page := Page[episode.Episode]{Items: []episode.Episode{}}
	session, err := s.loadSession(ctx, id, reader, "episodes")
	if err != nil {
		return page, err
	}
	query, err := paging.query(history(session.Session), store.FirstToLast)
	if err != nil {
		return page, err
	}
	limit := query.Limit
	query.Limit = min(memory.MaxBatch, 50*limit)
	err = s.eachEpisode(ctx, query, math.MaxInt64, func(found episode.Episode, messages []source, open bool) error {
		if page.Items = append(page.Items, found); len(page.Items) < limit || open {
			return nil
		}
		page.Next = encodeCursor(query.Order, new(cursorOf(messages[len(messages)-1].entry)))
		return errEnough
	})
	if err != nil && !errors.Is(err, errEnough) {
		return page, err
	}
	return page, s.showWritten(ctx, session.Session, page.Items)
}

// eachEpisode visits the episodes of a query's messages, up to a position. The query starts where an episode does.
func (s *Scope) eachEpisode(ctx context.Context, query store.Query, end memory.Position, visit func(_ episode.Episode, _ []source, open bool) error) error {
	var gatherer episode.Gatherer
	var open []source
	err := s.eachPage(ctx, query, forEach(decoding(func(body messageBody, entry store.Entry) error {
		if entry.Position > end {
			return nil
		}
		open = append(open, sourceOf(body, entry))
		ended, found := gatherer.Add(turnOf(body, nil))
		if !found {
			return nil
		}
		messages := open[:ended.MessageCount]
		open = open[ended.MessageCount:]
		return visit(ended, messages, false)
	})))
	if last, found := gatherer.Last(); found && err == nil {
		return visit(last, open, true)
	}
	return err
}

// showWritten gives episodes the summaries that a chat model wrote of just their messages.
func (s *Scope) showWritten(ctx context.Context, session memory.Session, episodes []episode.Episode) error {
	refs, at := make([]store.Ref, len(episodes)), map[memory.ID]*episode.Episode{}
	for i, e := range episodes {
		refs[i], at[e.ID] = writtenRef(session.ID, e.ID), &episodes[i]
	}
	return lookUp(ctx, s, refs, func(written memory.Summary, _ store.Entry) error {
		if e := at[written.EpisodeID]; e != nil && written.UserID == session.UserID && describes(written, *e) {
			e.Summary, e.SummaryModel, e.Topics = written.Text, written.Model, append([]string{}, written.Topics...)
		}
		return nil
	})
}

func describes(written memory.Summary, e episode.Episode) bool {
	return written.Text != "" && written.LastMessageID == e.LastMessageID && written.MessageCount == int64(e.MessageCount)
}
