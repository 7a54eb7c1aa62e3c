// Package rfc3339 reads times as the standard and common tools write them.
package rfc3339

import (
	"errors"
	"strings"
	"time"
)

// Parse also takes what Python, SQL and strftime print: a space for the T, and an offset with no colon or no minutes.
// A time with no zone stays refused, since a guess would age it wrongly.
func Parse(text string) (time.Time, error) {
	text = strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, zone := range []string{"Z07:00", "Z0700", "Z07"} {
		parsed, err := time.Parse("2006-01-02T15:04:05"+zone, text)
		if err != nil {
			continue
		}
		// Go reads an offset of 24 hours, but will not write one.
		for _, moment := range []time.Time{parsed, parsed.UTC()} {
			if _, err := moment.MarshalText(); err == nil {
				return moment, nil
			}
		}
	}
	return time.Time{}, errors.New("not an RFC 3339 time with a zone")
}
