package recall

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/memscope/memscope/dataplane/internal/embed"
)

const (
	// BM25's constants. A turn of a conversation seldom repeats a word, so the first use counts for most.
	saturation, lengthWeight, typicalTerms = 0.4, 0.4, 20
	// keywordShare is the part of a score that comes from terms, where there is a vector too.
	keywordShare = 0.5
	halfLife     = 30 * 24 * time.Hour
	// maxDecay is the most that age can take from a score, so that it reorders matches but never buries one.
	maxDecay = 0.5
	// sample is how many of the best matches by terms say how rare each term is. It is fixed, so that limit changes no score.
	sample = 100
)

// Candidate is a record that a store found.
type Candidate struct {
	Result
	Vector []float32
}

// Candidates returns how many matches to ask a store for, by terms and by vector each.
func (q Query) Candidates() int {
	return max(sample, *q.Limit)
}

// RecentSince returns the time since which records deserve a search of their own, or zero if age plays no part.
func (q Query) RecentSince(now time.Time) time.Time {
	if q.RecencyWeight == 0 {
		return time.Time{}
	}
	return now.Add(-halfLife)
}

// Rank scores the candidates of a complete query, and returns the best.
// The matches by terms come first among them, best first. The vector is the query's, or nil.
func Rank(query Query, vector []float32, candidates []Candidate, now time.Time) []Result {
	keyword := keywordScores(QueryTerms(query.Text), candidates)
	results := []Result{}
	for i, candidate := range candidates {
		score := keyword[i]
		if len(vector) > 0 && len(candidate.Vector) > 0 {
			score = keywordShare*score + (1-keywordShare)*min(1, max(0, embed.Similarity(vector, candidate.Vector)))
		}
		age := max(0, now.Sub(candidate.Timestamp))
		score *= 1 - query.RecencyWeight*maxDecay*(1-math.Exp2(-age.Hours()/halfLife.Hours()))
		if score > 0 && score >= query.Threshold {
			candidate.Score, candidate.AgeSeconds = score, int64(age.Seconds())
			results = append(results, candidate.Result)
		}
	}
	slices.SortFunc(results, func(a, b Result) int {
		newer := 0
		if query.RecencyWeight > 0 {
			newer = b.Timestamp.Compare(a.Timestamp) // after some years, decay is too flat to tell two ages apart
		}
		return cmp.Or(cmp.Compare(b.Score, a.Score), newer,
			cmp.Compare(a.SessionID, b.SessionID), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Kind, b.Kind))
	})
	return results[:min(len(results), *query.Limit)]
}

// keywordScores is BM25 divided by its highest possible value, which puts every query on one scale.
// A term's rarity is taken from the sample: the stores' own statistics differ, and count other users' records.
func keywordScores(terms []string, candidates []Candidate) []float64 {
	counts, lengths, holders := make([][]float64, len(candidates)), make([]float64, len(candidates)), make([]float64, len(terms))
	columnOf := map[string]int{} // by word, because stemming is most of the work
	for i, candidate := range candidates {
		counts[i] = make([]float64, len(terms))
		words(candidate.Indexed(), func(word string) {
			j, known := columnOf[word]
			if !known {
				j = slices.Index(terms, stem(word))
				columnOf[word] = j
			}
			if lengths[i]++; j < 0 {
				return
			}
			if counts[i][j]++; counts[i][j] == 1 && i < sample {
				holders[j]++
			}
		})
	}

	scores, total := make([]float64, len(candidates)), 0.0
	for j := range terms {
		// As if the scope were never tiny, so that a score does not jump when a second match is written.
		rarity := math.Log(1 + 2*sample/max(1, holders[j]))
		total += rarity
		for i := range candidates {
			// Length stops counting at some point, or one fact in a long document would score nothing.
			length := min(lengths[i]/typicalTerms, 8)
			scores[i] += rarity * counts[i][j] / (counts[i][j] + saturation*(1-lengthWeight+lengthWeight*length))
		}
	}
	for i := range scores {
		scores[i] /= max(total, math.SmallestNonzeroFloat64)
	}
	return scores
}
