package service

import (
	"context"
	"slices"
	"time"

	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/recall"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// Recall returns the records that best answer a query.
func (s *Scope) Recall(ctx context.Context, query recall.Query) ([]recall.Result, error) {
	query, err := query.Complete()
	if err != nil {
		return nil, err
	}
	if err := s.checkNamed(query.UserID); err != nil {
		return nil, err
	}
	search := store.Search{
		Filter: store.Filter{Kinds: query.Kinds, User: query.UserID, Agent: query.AgentID},
		Terms:  recall.QueryTerms(query.Text), Limit: query.Candidates(),
	}
	if query.SessionID != "" {
		search.Filter = search.Filter.In(query.SessionID)
	}
	if search.Vector, err = s.embedQuery(ctx, query.Text); err != nil {
		return nil, err
	}
	entries, err := s.search(ctx, search, query.RecentSince(s.now()))
	if err != nil {
		return nil, err
	}
	candidates := make([]recall.Candidate, len(entries))
	for i, entry := range entries {
		if candidates[i].Result, err = resultOf(entry); err != nil {
			return nil, err
		}
		candidates[i].Vector = entry.Vector
	}
	return recall.Rank(query, search.Vector, candidates, s.now()), nil
}

// search returns the best matches. Given a time, it adds the best since then, which old ones may have crowded out.
func (s *Scope) search(ctx context.Context, search store.Search, recent time.Time) ([]store.Entry, error) {
	entries, err := s.store.Search(ctx, search)
	if err != nil || recent.IsZero() {
		return entries, err
	}
	seen := make(map[int64]bool, len(entries))
	for _, entry := range entries {
		seen[entry.Tie] = true
	}
	search.Filter.Since = recent
	newer, err := s.store.Search(ctx, search)
	return append(entries, slices.DeleteFunc(newer, func(entry store.Entry) bool { return seen[entry.Tie] })...), err
}

func resultOf(entry store.Entry) (recall.Result, error) {
	if entry.Kind == memory.KindMessage {
		message, err := decode[memory.Message](entry)
		return recall.OfMessage(message), err
	}
	found, err := decode[memory.Memory](entry)
	return recall.OfMemory(found), err
}
