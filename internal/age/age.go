// Package age parses the ages that retention rules are written in.
package age

import (
	"fmt"
	"strconv"
	"time"
)

const (
	day  = 24 * time.Hour
	year = 365 * day

	// Max keeps every cutoff inside the range of times that the stores can hold.
	Max = 100 * year
)

// Parse reads a positive whole number followed by h, d, w or y (365 days).
func Parse(text string) (time.Duration, error) {
	malformed := fmt.Errorf("%.40q is not an age: write a positive whole number and h, d, w or y, such as 30d", text)
	if len(text) < 2 {
		return 0, malformed
	}
	count, err := strconv.ParseUint(text[:len(text)-1], 10, 64)
	if err != nil || count == 0 {
		return 0, malformed
	}

	var unit time.Duration
	switch text[len(text)-1] {
	case 'h':
		unit = time.Hour
	case 'd':
		unit = day
	case 'w':
		unit = 7 * day
	case 'y':
		unit = year
	case 'm', 'M':
		// The wrong guess would delete data.
		return 0, fmt.Errorf("%q could mean minutes or months: write the age in h, d, w or y", text)
	default:
		return 0, malformed
	}
	if count > uint64(Max/unit) {
		return 0, fmt.Errorf("%q is longer than the limit of 100y", text)
	}
	return time.Duration(count) * unit, nil
}
