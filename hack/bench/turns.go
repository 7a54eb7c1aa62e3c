package main

import (
	"slices"
	"time"
)

// step does the nth of some like operations, and returns the time that counts.
type step func(n int) (time.Duration, error)

// timings are those of one side of a ratio.
type timings []time.Duration

// inTurns has two sides take turns, so that a change in the machine's speed falls on both. Each goes first every other time.
func inTurns(count int, ours, baseline step) (_, _ timings, _ error) {
	sides, taken := [2]step{ours, baseline}, [2]timings{}
	for n := range count {
		for _, side := range [2]int{n % 2, 1 - n%2} {
			took, err := sides[side](n)
			if err != nil {
				return nil, nil, err
			}
			taken[side] = append(taken[side], took)
		}
	}
	return taken[0], taken[1], nil
}

func alone(count int, side step) (taken timings, _ error) {
	for n := range count {
		took, err := side(n)
		if err != nil {
			return nil, err
		}
		taken = append(taken, took)
	}
	return taken, nil
}

// percentile is in milliseconds.
func (t timings) percentile(p int) float64 {
	return slices.Sorted(slices.Values(t))[(len(t)*p-1)/100].Seconds() * 1000
}

// rate returns how many of some items were done in a second.
func (t timings) rate(items int) float64 {
	var total time.Duration
	for _, took := range t {
		total += took
	}
	return float64(items) / total.Seconds()
}
