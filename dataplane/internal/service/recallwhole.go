package service

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/memscope/memscope/dataplane/internal/store"
)

// A search costs more as its scope grows, however few records its filter leaves. So where those are few,
// as one user's mostly are, a recall reads them all in one call, and searches nothing.

const (
	// firstRead and lastRead bound the records of that call. Each that falls short is followed by one twice as long.
	firstRead, lastRead = 1250, 5000
	// What is learnt of sizes only chooses between the two ways, so it may be out of date, or forgotten.
	sizesKept, scopeSizeLife, selectionSizeLife = 10_000, 30 * time.Second, 10 * time.Minute
)

// sizes has the search cost of each scope by its name, and by a selection's digest, a number of records that it is known to pass.
type sizes struct {
	once  sync.Once
	known *cache.LRUExpireCache
}

func (s *sizes) entries() *cache.LRUExpireCache {
	s.once.Do(func() { s.known = cache.NewLRUExpireCache(sizesKept) })
	return s.known
}

func (s *sizes) get(key string) (size int, found bool) {
	entry, _ := s.entries().Get(key)
	size, found = entry.(int)
	return size, found
}

// readWhole adds every record that the filter leaves to the pool, and reports whether they were few enough.
func (r *recallRun) readWhole(ctx context.Context) (bool, error) {
	most, err := r.searchCost(ctx)
	if err != nil {
		return false, err
	}
	// Without the rest of the filter, or each new one would cost a read that falls short.
	named := r.matching.Tightened()
	key := digest(fmt.Appendf(nil, "%q %q %q %q %q", r.settings.Name, named.Kinds, named.User, named.Agent, named.Sessions))
	for passed, _ := r.service.sizes.get(key); nextRead(passed, most) > 0; {
		limit := nextRead(passed, most)
		page, err := r.store.List(ctx, store.Query{Filter: r.matching, Limit: limit, Vectors: true})
		if err != nil {
			return false, err
		}
		if page.Next == nil {
			_, err := r.add(ctx, page.Entries)
			return true, err
		}
		if passed = limit; bytesOf(page.Entries) > store.MaxPageBytes/4 {
			passed = math.MaxInt
		}
		r.service.sizes.entries().Add(key, passed, selectionSizeLife)
	}
	return false, nil
}

// nextRead returns how many records to ask for where there are known to be more than passed, or 0 to search.
// A read little longer than the last would most likely fall short too, and in a growing scope would do so again and again.
func nextRead(passed, most int) int {
	if passed >= most-most/4 {
		return 0
	}
	return min(most, max(firstRead, 2*passed))
}

func (s *Scope) searchCost(ctx context.Context) (int, error) {
	if cost, known := s.service.sizes.get(s.settings.Name); known {
		return cost, nil
	}
	cost, err := s.store.SearchCost(ctx)
	if cost = min(cost, lastRead); err == nil {
		s.service.sizes.entries().Add(s.settings.Name, cost, scopeSizeLife)
	}
	return cost, err
}

func bytesOf(entries []store.Entry) (total int) {
	for _, entry := range entries {
		total += len(entry.Body)
	}
	return total
}
