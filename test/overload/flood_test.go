//go:build overload

package overload

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"
)

// prose returns about so many bytes of words, of which some are common and most are rare.
func prose(bytes int) string {
	var text []byte
	for words := rand.NewZipf(rand.New(rand.NewPCG(rand.Uint64(), 0)), 1.2, 2, 20_000); len(text) < bytes; text = append(text, ' ') {
		for word := words.Uint64() + 400; word > 0; word /= 20 {
			text = append(text, "bcdfghjklmnpqrstvwxz"[word%20], "aeiou"[word%5])
		}
	}
	return string(text)
}

func batch(messages, bytes int) string {
	each := make([]string, messages)
	for i := range each {
		each[i] = `{"role": "user", "content": "` + prose(bytes) + `"}`
	}
	return `{"messages": [` + strings.Join(each, ",") + `]}`
}

func write(scope any, session any, body string) request {
	return request{"POST", fmt.Sprintf("%v/sessions/%v/messages", scope, session), body}
}

// flood is one kind of request, to some scopes that each begin with a session of stock.
type flood struct {
	name, embedder, stock string
	scopes, callers       int
	period                time.Duration
	request               func(scope int) request
}

func floods() []flood {
	small, large := batch(1, 200), batch(1000, 16_500)
	writing := func(body string) func(int) request {
		return func(scope int) request { return write(scope, rand.Uint32(), body) }
	}
	return []flood{
		{"small writes", "none", small, 1, 16, 15 * time.Second, writing(small)},
		{"small writes to 8 scopes", "local", small, 8, 16, 15 * time.Second, writing(small)},
		{"recalls", "local", batch(200, 200), 1, 8, 15 * time.Second, func(scope int) request {
			return request{"POST", fmt.Sprint(scope, "/recall"), `{"query": "` + prose(40) + `"}`}
		}},
		{"16 MiB writes to 4 scopes", "none", small, 4, 2, 20 * time.Second, writing(large)},
		{"16 MiB pages from 2 scopes", "none", large, 2, 2, 15 * time.Second, func(scope int) request {
			return request{"GET", fmt.Sprint(scope, "/sessions/stock/messages?limit=1000"), ""}
		}},
	}
}

func TestTenTimesTheLoadIsShedInBoundedMemoryAndThenAllIsServed(t *testing.T) {
	for _, store := range []string{"SQLite", "Weaviate"} {
		for _, f := range floods() {
			t.Run(store+"/"+f.name, func(t *testing.T) { f.run(t, serve(t, store, f.embedder)) })
		}
	}
}

func (f flood) run(t *testing.T, s server) {
	for scope := range f.scopes {
		s.expect(t, write(scope, "stock", f.stock), served)
	}
	ctx, next := t.Context(), func() request { return f.request(rand.N(f.scopes)) }
	capacity := s.capacity(ctx, next, f.callers, 3*time.Second)
	if capacity == 0 {
		t.Fatalf("nothing was served: %v", s.Err())
	}
	// On a slow machine it takes longer to send more than there is room for.
	f.period = max(f.period, time.Duration(2/capacity*float64(time.Second)))

	quiet := make(chan *tally)
	go func() {
		quiet <- s.offer(ctx, func() request { return write("quiet", rand.Uint32(), batch(1, 200)) }, 1, f.period)
	}()
	began := time.Now()
	load := s.offer(ctx, next, 10*capacity, f.period)
	ended := time.Now()
	load.answering.Wait()
	drained := time.Now()
	s.expect(t, next(), served)
	bystander := <-quiet
	bystander.answering.Wait()

	t.Logf("capacity %.3g/s, offered %.1f times that, served %.3g/s, shed %d%%, all answered %.1f s after the end, "+
		"peak %d MiB, another scope's slowest write %.1f s",
		capacity, float64(load.sent)/f.period.Seconds()/capacity, float64(load.outcomes[served])/drained.Sub(began).Seconds(),
		100*load.outcomes[shed]/load.sent, drained.Sub(ended).Seconds(), s.peakMiB(t), bystander.slowest.Seconds())
	if load.outcomes[served] == 0 || load.outcomes[shed] == 0 || load.outcomes[served]+load.outcomes[shed] < load.sent {
		t.Errorf("the flood's outcomes are %v; want some served, and the rest shed", load.outcomes)
	}
	if offered := float64(load.sent) / f.period.Seconds() / capacity; offered < 8 {
		t.Errorf("only %.1f times the capacity was offered", offered)
	}
	if bystander.outcomes[served] < bystander.sent {
		t.Errorf("another scope's outcomes are %v", bystander.outcomes)
	}
}

func TestTheCostliestValidWritesFitInMemory(t *testing.T) {
	repeat := func(count int, between string, each func(int) string) string {
		all := make([]string, count)
		for i := range all {
			all[i] = each(i)
		}
		return strings.Join(all, between)
	}
	for _, costly := range []struct {
		name, store, fields string
		messages, requests  int
	}{
		// Each pair of characters is a term.
		{"Chinese", "SQLite", `"content": "` + repeat(340_000, "", func(int) string { return string(0x4e00 + rand.Int32N(0x4000)) }) + `"`, 16, 3},
		// Weaviate gets a token for each digit of a date.
		{"dates", "Weaviate", `"content": "x", "metadata": {` + repeat(60, ",", func(i int) string { return fmt.Sprintf(`"%d":"2026-01-31"`, i) }) + `}`, 1000, 16},
	} {
		t.Run(costly.name, func(t *testing.T) {
			s := serve(t, costly.store, "none")
			body := `{"messages": [` + repeat(costly.messages, ",", func(int) string { return `{"role": "user", ` + costly.fields + `}` }) + `]}`
			// Memory peaks before the store has written much, which may take minutes.
			ctx, cancel := context.WithTimeout(t.Context(), 80*time.Second)
			defer cancel()
			var writing sync.WaitGroup
			for i := range costly.requests {
				writing.Go(func() {
					if got := s.send(ctx, write(i%8, i, body)); got != served && got != shed && ctx.Err() == nil {
						t.Errorf("request %d: %s", i, got)
					}
				})
			}
			writing.Wait()
			t.Logf("%d of %.1f MiB at once, peak %d MiB", costly.requests, float64(len(body))/(1<<20), s.peakMiB(t))
		})
	}
}
