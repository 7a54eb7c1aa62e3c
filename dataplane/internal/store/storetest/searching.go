package storetest

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/recall"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// priced is a store with a search cost of the test's choosing, which counts what a recall then does.
type priced struct {
	store.Store
	cost            int
	searches, reads int
}

func (p *priced) SearchCost(context.Context) (int, error) { return p.cost, nil }

func (p *priced) Search(ctx context.Context, search store.Search) ([]store.Entry, error) {
	p.searches++
	return p.Store.Search(ctx, search)
}

func (p *priced) List(ctx context.Context, query store.Query) (store.Page, error) {
	if query.Limit == p.cost {
		p.reads++
	}
	return p.Store.List(ctx, query)
}

// searched is a store in which a recall always searches. A test's few records would otherwise be read whole.
type searched struct{ store.Store }

func (searched) SearchCost(context.Context) (int, error) { return 0, nil }

func (b Backend) searched() Backend {
	return Backend{Open: func(t *testing.T) store.Store { return searched{b.Open(t)} }}
}

func aSearchCostsMoreInALargerScope(t *testing.T, backend Backend) {
	records := backend.Open(t)
	before := must(records.SearchCost(t.Context()))(t)
	say(t, replica(records, keywordsOnly), "s", "", nil, numbered("tea ", 400)...)
	if after := must(records.SearchCost(t.Context()))(t); before <= 0 || after <= before {
		t.Errorf("the cost went from %d to %d", before, after)
	}
}

func aRecallSearchesOnlyWhereItsRecordsAreMany(t *testing.T, backend Backend) {
	records := &priced{Store: backend.Open(t), cost: 21}
	scope := replica(records, keywordsOnly)
	say(t, scope, "few", "ann", nil, numbered("tea ", 21)...)
	say(t, scope, "many", "bob", nil, numbered("tea ", 22)...)
	for _, step := range []struct {
		user            memory.ID
		reads, searches int
	}{{"ann", 1, 0}, {"bob", 1, 1}, {"bob", 0, 1}, {"ann", 1, 0}} {
		records.reads, records.searches = 0, 0
		found := recalled(t, scope, recall.Query{Text: "tea 00020", UserID: step.user, Limit: new(1)})
		equal(t, string(step.user), []any{found, records.reads, records.searches}, []any{[]string{"tea 00020"}, step.reads, step.searches})
	}
}

func readingWholeScoresAsSearchingDoes(t *testing.T, backend Backend) {
	records := backend.Open(t)
	for session := range 3 {
		var texts []string
		for i := range 30 {
			texts = append(texts, fmt.Sprint([]string{"green tea", "a kettle", "black tea", "the garden", "green beans"}[(i*i+session)%5], " ", session, "x", i))
		}
		say(t, replica(records), memory.ID(fmt.Sprint(session)), "ann", nil, texts...)
	}
	query := recall.Query{Text: "green tea kettle", UserID: "ann"}
	whole, search := must(replica(records).Recall(t.Context(), query))(t).Results, must(replica(searched{records}).Recall(t.Context(), query))(t).Results
	equal(t, "results", [2]int{len(whole), len(search)}, [2]int{10, 10})
	for i := range min(len(whole), len(search)) {
		if a, b := whole[i], search[i]; a.ID != b.ID || a.EpisodeID != b.EpisodeID || math.Abs(a.Score-b.Score) > 1e-6 {
			t.Errorf("result %d is %+v when read whole, and %+v by searching", i, a, b)
		}
	}
}
