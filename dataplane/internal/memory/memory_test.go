package memory_test

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/memscope/memscope/dataplane/internal/memory"
)

func TestTheTextOfContent(t *testing.T) {
	for content, want := range map[string]string{
		`"a \"b\""`: `a "b"`, `null`: "", `[]`: "",
		`[{"type": "text", "text": "a"}, {"type": "image_url", "image_url": {"url": "x"}}, "b"]`: "a\nb",
		`[{"type": "tool_result", "content": [{"type": "text", "text": "a"}]}, 7]`:               "a",
	} {
		var parsed memory.Content
		if err := json.Unmarshal([]byte(content), &parsed); err != nil || parsed.Text() != want {
			t.Errorf("the text of %s is %q, %v; want %q", content, parsed.Text(), err, want)
		}
	}
}

func TestALaterWriteSortsAfterEveryMessageOfAnEarlierOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var last memory.Position
	for range 10_000 {
		batch, size := memory.Batch(random.Uint64()), 1+random.IntN(memory.MaxBatch)
		first := last.Next(batch)
		end := first.Sibling(size - 1)
		if first <= last || end != first+memory.Position(size-1) || end.Sibling(0) != first {
			t.Fatalf("after %d, a write of %d runs from %d to %d", last, size, first, end)
		}
		// A write that races it takes the same tick, and lies wholly on one side.
		if rival := last.Next(batch + 1); rival <= end && first <= rival.Sibling(memory.MaxBatch-1) {
			t.Fatalf("writes at %d and %d interleave", first, rival)
		}
		last = end
	}
}

func FuzzContentSurvivesStorage(f *testing.F) {
	for _, seed := range []string{`"é\u00e9"`, `[{"text":"<a>", "n": 1e999}]`, `null`, `"\ud800"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var sent, read memory.Content
		if sent.UnmarshalJSON(data) != nil {
			return
		}
		stored, err := json.Marshal(sent)
		if err != nil || json.Unmarshal(stored, &read) != nil || read != sent {
			t.Errorf("%q was accepted as %q, and read back as %q, %v", data, sent, read, err)
		}
	})
}
