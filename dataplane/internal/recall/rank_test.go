package recall_test

import (
	"slices"
	"testing"
	"time"

	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/recall"
)

func candidate(id memory.ID, text string, daysOld int, vector ...float32) recall.Candidate {
	return recall.Candidate{Result: recall.Result{ID: id, Text: text, Timestamp: time.Unix(1e9, 0).AddDate(0, 0, -daysOld)}, Vector: vector}
}

func rank(t *testing.T, query recall.Query, vector []float32, candidates ...recall.Candidate) []recall.Result {
	t.Helper()
	query, err := query.Complete()
	if err != nil {
		t.Fatal(err)
	}
	return recall.Rank(query, vector, candidates, time.Unix(1e9, 0))
}

func TestRanking(t *testing.T) {
	for name, test := range map[string]struct {
		query      recall.Query
		vector     []float32
		candidates []recall.Candidate
		want       []memory.ID
	}{
		"a rare term counts for more than a common one": {
			query:      recall.Query{Text: "green tea", Limit: new(1)},
			candidates: []recall.Candidate{candidate("a", "tea", 0), candidate("b", "tea", 0), candidate("c", "green", 0)},
			want:       []memory.ID{"c"},
		},
		"terms and vector together beat either, and neither is no match": {
			query: recall.Query{Text: "tea"}, vector: []float32{1, 0},
			candidates: []recall.Candidate{
				candidate("a", "car", 0, -1, 0), candidate("b", "tea", 0, 0, 1), candidate("c", "chai", 0, 1, 0), candidate("d", "tea", 0, 1, 0),
			},
			want: []memory.ID{"d", "c", "b"},
		},
		"the threshold drops the worst, not the best": {
			query:      recall.Query{Text: "green tea leaves", Threshold: 0.5},
			candidates: []recall.Candidate{candidate("a", "green", 0), candidate("b", "green tea leaves", 0)},
			want:       []memory.ID{"b"},
		},
		"with no recency weight, age plays no part": {
			query:      recall.Query{Text: "tea"},
			candidates: []recall.Candidate{candidate("b", "tea", 0), candidate("a", "tea", 900)},
			want:       []memory.ID{"a", "b"},
		},
		"of equal matches the newer wins, however old both are": {
			query:      recall.Query{Text: "tea", RecencyWeight: 0.1},
			candidates: []recall.Candidate{candidate("a", "tea", 9001), candidate("b", "tea", 9000), candidate("c", "tea", 1)},
			want:       []memory.ID{"c", "b", "a"},
		},
		"recency lifts a match that is nearly as good, and not a poor one": {
			query: recall.Query{Text: "green tea leaves kettle", RecencyWeight: 1},
			candidates: []recall.Candidate{
				candidate("a", "green", 0), candidate("b", "green tea leaves kettle", 900), candidate("c", "tea leaves kettle", 0),
			},
			want: []memory.ID{"c", "b", "a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []memory.ID
			for _, result := range rank(t, test.query, test.vector, test.candidates...) {
				got = append(got, result.ID)
				if result.Score <= 0 || result.Score > 1 {
					t.Errorf("%s scores %v", result.ID, result.Score)
				}
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got %v; want %v", got, test.want)
			}
		})
	}
}

func TestAPoorMatchScoresLowEvenWhenItIsTheBest(t *testing.T) {
	results := rank(t, recall.Query{Text: "green energy subsidy reform"}, nil, candidate("a", "green tea", 2))
	if len(results) != 1 || results[0].Score > 0.25 || results[0].AgeSeconds != 2*86400 {
		t.Errorf("got %+v; want one result, two days old, with a quarter of the score at most", results)
	}
}
