package service

import (
	"context"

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
	if err := s.checkReader(query.UserID); err != nil {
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
	entries, err := s.store.Search(ctx, search)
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

func resultOf(entry store.Entry) (recall.Result, error) {
	if entry.Kind == memory.KindMessage {
		message, err := decode[memory.Message](entry)
		return recall.OfMessage(message), err
	}
	found, err := decode[memory.Memory](entry)
	return recall.OfMemory(found), err
}
