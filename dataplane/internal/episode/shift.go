package episode

import (
	"math"

	"github.com/memscope/memscope/dataplane/internal/embed"
)

// A shift is divided by what is enough, so that 1 or more starts an episode.
const (
	enoughMeaning, enoughWords, enoughWordDistance = 0.15, 0.6, 0.25
	// noise keeps a ratio of two tiny values from counting.
	noise = 0.02
	// replyHandicap makes a cut before a reply less likely than one before its question.
	replyHandicap = 0.4
)

// shiftIn returns the place among an episode's latest turns where the topic changed, or 0.
func shiftIn(turns []*Turn, current Mark) int {
	measure := shiftOfMeaning
	for _, turn := range turns {
		if len(turn.Vector) == 0 && len(turn.keywords()) > 0 {
			measure = shiftOfWords
		}
	}
	best, strongest := 0, math.Inf(-1)
	for at := max(1, len(turns)-1-Lag); at < len(turns)-1; at++ {
		if turns[at].Number-current.Turn < shortest || turns[at].answersCall() {
			continue
		}
		shift := measure(turns[max(0, at-compared):at], turns[at:])
		if turns[at].Message.Role == "assistant" && turns[at-1].Message.Role != "assistant" {
			shift -= replyHandicap
		}
		if shift > strongest {
			best, strongest = at, shift
		}
	}
	// If the shift is strongest among the last few turns, the next will tell whether it is there or later still.
	if strongest < 1 || best > len(turns)-Lag {
		return 0
	}
	return best
}

// shiftOfMeaning is how much further apart the two runs are than the turns within each.
// As a ratio of distances, it means much the same for any model.
func shiftOfMeaning(before, after []*Turn) float64 {
	within, across := cohesion(before, after, func(a, b *Turn) (float64, bool) {
		return b.meaning.to(b.index-a.index, func() (float64, bool) {
			return embed.Similarity(a.Vector, b.Vector), len(a.Vector) > 0 && len(b.Vector) > 0
		})
	})
	return (within - across) / (1 - across + noise) / enoughMeaning
}

// shiftOfWords is how much rarer shared words are between the two runs than within each.
func shiftOfWords(before, after []*Turn) float64 {
	within, across := cohesion(before, after, func(a, b *Turn) (float64, bool) {
		return b.words.to(b.index-a.index, func() (float64, bool) { return overlap(a.keywords(), b.keywords()) })
	})
	// The second measure is for turns that share much whatever their topic, as filled-in forms do.
	return (within - across) * max(1/(within+noise)/enoughWords, 1/(1-across+noise)/enoughWordDistance)
}

func overlap(a, b map[string]bool) (share float64, known bool) {
	shared := 0.0
	for term := range a {
		if b[term] {
			shared++
		}
	}
	return shared / math.Sqrt(float64(len(a)*len(b))), len(a) > 0 && len(b) > 0
}

// likenesses are a turn's to those before it, by their distance. Each is asked for dozens of times.
type likenesses [Lookback + 1]struct {
	value           float64
	known, measured bool
}

func (l *likenesses) to(distance int, measure func() (float64, bool)) (float64, bool) {
	pair := &l[distance]
	if !pair.measured {
		pair.value, pair.known = measure()
		pair.measured = true
	}
	return pair.value, pair.known
}

// cohesion returns the mean likeness of the pairs within each run, and of those across the two. a is the earlier of a pair.
func cohesion(before, after []*Turn, likeness func(a, b *Turn) (float64, bool)) (within, across float64) {
	mean := func(these, those []*Turn) (float64, bool) {
		sum, pairs := 0.0, 0.0
		for _, a := range these {
			for _, b := range those {
				if a.index >= b.index {
					continue
				}
				if value, known := likeness(a, b); known {
					sum, pairs = sum+value, pairs+1
				}
			}
		}
		return sum / max(1, pairs), pairs > 0
	}
	across, known := mean(before, after)
	if !known {
		return 0, 0
	}
	old, _ := mean(before, before)
	fresh, _ := mean(after, after)
	return (old + fresh) / 2, across
}
