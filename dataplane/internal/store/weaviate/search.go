package weaviate

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	pb "github.com/weaviate/weaviate/grpc/generated/protocol/v1"
	"golang.org/x/sync/errgroup"

	"github.com/memscope/memscope/dataplane/internal/store"
	"github.com/memscope/memscope/internal/tenant"
)

// resultCap is the most results that Weaviate gives by default.
const resultCap = 10_000

// Search asks by terms and by vector at once. Weaviate's hybrid search would fuse the two by its own rule,
// and the stores must rank alike.
func (s *Store) Search(ctx context.Context, search store.Search) ([]store.Entry, error) {
	matching, err := s.filterOf(ctx, search.Filter)
	if err != nil {
		return nil, err
	}
	var byTerms, byVector []*pb.SearchResult
	group, groupCtx := errgroup.WithContext(ctx)
	if len(search.Terms) > 0 {
		group.Go(func() (err error) {
			byTerms, err = s.matchTerms(groupCtx, matching, search)
			return err
		})
	}
	if len(search.Vector) > 0 {
		group.Go(func() (err error) {
			if err = s.ensureIndex(groupCtx, search.Space, search.Vector); err == nil {
				request := s.request(and(matching, hasKey(spaceKey(search.Space))), search.Limit)
				byVector, err = s.search(groupCtx, withEntries(withVector(request, place(search.Space, search.Vector)), true))
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return s.entries(ctx, distinct(slices.Concat(store.Fit(byTerms, search.Limit, sizeOf), store.Fit(byVector, search.Limit, sizeOf))), true)
}

// SearchCost grows with the scope: without its cache, the vector index walks past every vector between a filter's first and last.
func (s *Store) SearchCost(ctx context.Context) (int, error) {
	all, err := s.aggregateWhere(ctx, nil, field("meta", "count"))
	return 400 + int(all.Meta.Count)/400, err
}

// matchTerms returns the best matches by BM25.
//
// Among records that it has not flushed yet, about the last minute's, Weaviate 1.35 takes the first matches
// and not the best (weaviate/weaviate#11780). So when the limit is reached, the recent ones are scored in full.
func (s *Store) matchTerms(ctx context.Context, matching *pb.Filters, search store.Search) ([]*pb.SearchResult, error) {
	best, err := s.search(ctx, withEntries(withTerms(s.request(matching, search.Limit), search.Terms), true))
	if err != nil || len(best) < search.Limit {
		return best, err
	}
	now := time.Now()
	// A minute ahead too, for a replica whose clock is.
	written := anyOf(tenant.PropKeys, []time.Duration{-3, -2, -1, 0, 1}, func(minutes time.Duration) string {
		return minuteKey(now.Add(minutes * time.Minute))
	})
	recent, err := s.search(ctx, withTerms(s.request(and(matching, written), resultCap), search.Terms))
	if err != nil {
		return nil, err
	}
	best = distinct(append(best, recent...))
	slices.SortStableFunc(best, func(a, b *pb.SearchResult) int {
		return cmp.Compare(b.GetMetadata().GetScore(), a.GetMetadata().GetScore())
	})
	return best, nil
}

// minuteKey is the token, in the keys property, of the records written in one minute.
func minuteKey(moment time.Time) string {
	return writtenKey + strconv.FormatInt(moment.Unix()/60, 10)
}
