package service

import (
	"context"
	"math"

	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// Stats counts what a scope holds.
type Stats struct {
	Sessions            int64  `json:"sessions"`
	Messages            int64  `json:"messages"`
	Memories            int64  `json:"memories"`
	Workflows           int64  `json:"workflows,omitempty" doc:"Those that apps have recorded."`
	EmbeddingModel      string `json:"embedding_model,omitempty" doc:"The model that recall uses, once the scope holds a vector."`
	EmbeddingDimensions int    `json:"embedding_dimensions,omitempty"`
	NextEmbeddingModel  string `json:"next_embedding_model,omitempty" doc:"The model that a re-embedding will switch to."`

	PendingVectors   int64   `json:"pending_vectors" doc:"The texts and chunks that wait for a vector."`
	UnreadSessions   int64   `json:"unread_sessions,omitempty" doc:"The sessions that have messages which the chat model is still to read. One that is written to meanwhile may count twice."`
	EmbeddingTokens  int64   `json:"embedding_tokens,omitempty" doc:"The tokens that remote providers have reported, for writes and queries."`
	EmbeddingCostUSD float64 `json:"embedding_cost_usd,omitempty" doc:"Those tokens at the price of their time."`
}

// Size is the records that a quota counts.
type Size struct{ Sessions, Messages, Memories, Workflows int64 }

// Records is their sum.
func (s Size) Records() int64 { return s.Sessions + s.Messages + s.Memories + s.Workflows }

// Measure counts the records of a user, or of all, in a scope's store.
func Measure(ctx context.Context, records store.Store, user memory.ID) (size Size, err error) {
	for kind, count := range map[memory.Kind]*int64{
		memory.KindSession: &size.Sessions, memory.KindMessage: &size.Messages, memory.KindMemory: &size.Memories,
	} {
		if *count, err = records.Count(ctx, ownedBy(user, kind)); err != nil {
			return Size{}, err
		}
	}
	size.Workflows, err = records.Count(ctx, appWorkflows(user))
	return size, err
}

// Stats returns the scope's counts. A bound caller gets its user's, and none that only the whole scope has.
func (s *Scope) Stats(ctx context.Context) (Stats, error) {
	if err := s.require(Reader); err != nil {
		return Stats{}, err
	}
	size, err := Measure(ctx, s.store, s.caller.User)
	if err != nil {
		return Stats{}, err
	}
	held, err := s.pinned(ctx)
	if err != nil {
		return Stats{}, err
	}
	stats := Stats{Sessions: size.Sessions, Messages: size.Messages, Memories: size.Memories, Workflows: size.Workflows}
	if stats.PendingVectors, err = s.store.Count(ctx, s.own(pendingIn(held.inUse().Space))); err != nil || s.caller.User != "" {
		return stats, err
	}
	if stats.UnreadSessions, err = s.countUnread(ctx); err != nil {
		return Stats{}, err
	}
	spent, err := s.spent(ctx)
	if err != nil {
		return Stats{}, err
	}
	// Rounding hides the noise of adding floats, and keeps one token of the cheapest model.
	stats.EmbeddingTokens, stats.EmbeddingCostUSD = spent.Tokens, math.Round(spent.Dollars*1e10)/1e10
	stats.EmbeddingModel, stats.EmbeddingDimensions = held.inUse().Name, held.inUse().Dimensions
	if held.Next != nil {
		stats.NextEmbeddingModel = held.Next.Name
	}
	return stats, nil
}
