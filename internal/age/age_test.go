package age_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/memscope/memscope/internal/age"
)

func TestEveryUnitScalesItsNumber(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for unit, hours := range map[string]int{"h": 1, "d": 24, "w": 168, "y": 8760} {
		most := 876000 / hours
		counts := []int{1, most}
		for range 100 {
			counts = append(counts, 1+random.IntN(most))
		}
		for _, n := range counts {
			got, err := age.Parse(fmt.Sprint(n, unit))
			if want := time.Duration(n*hours) * time.Hour; err != nil || got != want {
				t.Errorf("Parse(%d%s) = %v, %v; want %v", n, unit, got, err, want)
			}
		}
		if _, err := age.Parse(fmt.Sprint(most+1, unit)); err == nil {
			t.Errorf("Parse(%d%s) is past the limit, yet was accepted", most+1, unit)
		}
	}
}

func TestARefusalNamesItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"6m": "minutes or months", "6M": "minutes or months", "101y": "100y", "9223372036854775807h": "100y",
		"": "such as 30d", "30": "such as 30d", "0d": "positive", "-1d": "positive", "+1d": "positive",
		"1.5d": "whole", "1d12h": "such as 30d", "30 d": "such as 30d", "30s": "h, d, w or y",
	} {
		if _, err := age.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v; want an error with %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"30d", "6m", "100y", "18446744073709551615h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := age.Parse(text); err == nil && (got < time.Hour || got > age.Max) {
			t.Errorf("Parse(%q) = %v, outside 1h to 100y", text, got)
		}
	})
}
