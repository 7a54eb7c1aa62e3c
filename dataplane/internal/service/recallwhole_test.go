package service

import (
	"math"
	"testing"
)

func TestAReadThatFellShortIsOnlyFollowedByAMuchLongerOne(t *testing.T) {
	for name, c := range map[string]struct{ passed, most, want int }{
		"nothing is known":             {0, 600, 600},
		"a large scope starts low":     {0, 5000, 1250},
		"and then doubles":             {1250, 5000, 2500},
		"the scope has grown a little": {600, 601, 0},
		"it has grown by a third":      {600, 800, 0},
		"it has grown by more":         {600, 801, 801},
		"the records are large":        {math.MaxInt, 5000, 0},
		"a search costs nothing":       {0, 0, 0},
	} {
		if got := nextRead(c.passed, c.most); got != c.want {
			t.Errorf("%s: the next read is of %d records; want %d", name, got, c.want)
		}
	}
}
