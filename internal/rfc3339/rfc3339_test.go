package rfc3339_test

import (
	"testing"
	"time"

	"github.com/memscope/memscope/internal/rfc3339"
)

func TestAnOffsetOfADayIsReadAsUTC(t *testing.T) {
	for text, want := range map[string]string{
		"2026-01-31T09:30:00-23:59": "2026-01-31T09:30:00-23:59",
		"2026-01-31T09:30:00-24:00": "2026-02-01T09:30:00Z",
		"2026-01-31T09:30:00+2360":  "2026-01-30T09:30:00Z",
		"9999-12-31T09:30:00-24":    "refused",
	} {
		parsed, err := rfc3339.Parse(text)
		got := parsed.Format(time.RFC3339)
		if err != nil {
			got = "refused"
		}
		if got != want {
			t.Errorf("%s gives %s; want %s", text, got, want)
		}
	}
}

func FuzzATimeThatIsReadCanBeWrittenAndReadAgain(f *testing.F) {
	for _, seed := range []string{"2026-01-31T09:30:00Z", "2026-01-31 09:30:00.123456789+0100", "2026-01-31t09:30:00,5-03", "2026-01-31T09:30:00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := rfc3339.Parse(text)
		var standard time.Time
		if standard.UnmarshalText([]byte(text)) == nil {
			if written, _ := standard.MarshalText(); string(written) == text && (err != nil || !got.Equal(standard)) {
				t.Fatalf("%q gives %v, %v; want %v", text, got, err, standard)
			}
		}
		if err != nil {
			return
		}
		written, err := got.MarshalText()
		if again, _ := rfc3339.Parse(string(written)); err != nil || !again.Equal(got) {
			t.Errorf("%q gives %v, which is written as %q, %v", text, got, written, err)
		}
	})
}
