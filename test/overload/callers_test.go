//go:build overload

package overload

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func (r request) head(length int) string {
	return fmt.Sprintf("%s %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", r.method, r.target(), length)
}

// stall sends some text on a new connection, reads nothing for a while, and reports whether the server has cut it off by then.
func (s server) stall(t *testing.T, text string, while time.Duration) bool {
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", s.address)
	if err != nil {
		t.Error(err)
		return false
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(while + 45*time.Second))
	_, _ = io.WriteString(conn, text) // The server may have closed it already.
	time.Sleep(while)
	read, err := io.Copy(io.Discard, conn)
	// A server that had waited would now send the whole page, and then close the connection too.
	return !errors.Is(err, os.ErrDeadlineExceeded) && read < int64(stockMessages*len(blankMessage))
}

func TestSlowCallersAreCutOffInBoundedMemoryWhileOthersAreServed(t *testing.T) {
	fields := "GET /healthz HTTP/1.1\r\n"
	for i := 0; len(fields) < 60<<10; i++ {
		fields += fmt.Sprintf("%x:\n", i)
	}
	for _, slow := range []struct {
		name, text string
		callers    int
		while      time.Duration
	}{
		{"silence", "", 10_000, 10 * time.Second},
		{"half a head of short fields", fields, 3000, 10 * time.Second},
		{"half a small body", write(0, "s", "").head(30_000) + strings.Repeat(" ", 1000), 3000, 12 * time.Second},
		{"the start of a large body", write(0, "s", "").head(16<<20) + strings.Repeat(" ", 100_000), 500, 35 * time.Second},
		{"an unread page", "GET /v1/scopes/load/0/sessions/stock/messages?limit=1000 HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n", 500, 30 * time.Second},
	} {
		t.Run(slow.name, func(t *testing.T) {
			s, page := serve(t, "SQLite", "none"), request{"GET", "0/sessions/stock/messages?limit=1000", ""}
			s.expect(t, write(0, "stock", `{"messages": [`+strings.Repeat(blankMessage+",", stockMessages-1)+blankMessage+`]}`), served)
			var (
				stalling sync.WaitGroup
				left     atomic.Int64
			)
			for range slow.callers {
				stalling.Go(func() {
					if !s.stall(t, slow.text, slow.while) {
						left.Add(1)
					}
				})
			}
			bystander := s.offer(t.Context(), func() request { return write("quiet", "s", batch(200, 200)) }, 0.5, slow.while)
			bystander.answering.Wait()
			stalling.Wait()
			s.expect(t, page, served)
			t.Logf("%d callers, peak %d MiB, another scope's slowest write %.1f s", slow.callers, s.peakMiB(t), bystander.slowest.Seconds())
			if left.Load() > 0 || bystander.outcomes[served] < bystander.sent {
				t.Errorf("%d connections were left open, and another scope's outcomes are %v", left.Load(), bystander.outcomes)
			}
		})
	}
}

const stockMessages = 15

var blankMessage = `{"role": "user", "content": "x", "metadata": {"filler": "` + strings.Repeat("-", 1_000_000) + `"}}`

// bomb inflates to its start, and then a gigabyte of one byte.
func bomb(start, fill string) string {
	pack := func(text string) string {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = io.WriteString(w, text)
		_ = w.Close()
		return packed.String()
	}
	return pack(start) + strings.Repeat(pack(strings.Repeat(fill, 1<<20)), 1<<10)
}

func TestInputThatIsTooLargeTooDeepOrABombIsRefusedInBoundedMemory(t *testing.T) {
	const (
		header                       = `{"type":"header","format":"memscope","version":1}` + "\n"
		malformed, tooLarge, invalid = "400 Bad Request", "413 Request Entity Too Large", "422 Unprocessable Entity"
	)
	huge, deep, wide := strings.Repeat(" ", 64<<20), strings.Repeat("[", 16_000_000), strings.Repeat("{},", 5_000_000)+"{}"
	for _, bad := range []struct {
		name string
		request
		want outcome
	}{
		{"large JSON", write(0, "s", huge), tooLarge},
		{"deep JSON", write(0, "s", deep), invalid},
		{"wide JSON", write(0, "s", `{"messages": [{"role": "user", "content": [`+wide+`]}]}`), tooLarge},
		{"wide usage", write(0, "s", `{"messages": [{"role": "user", "content": "x", "usage": {"input": 1, "x": [`+wide+`]}}]}`), tooLarge},
		{"wide patch", request{"PATCH", "0/sessions/s", `{"metadata": {"x": [` + wide + `]}}`}, tooLarge},
		{"compressed JSON", write(0, "s", bomb("", " ")), malformed},
		{"large MCP", request{"POST", "0/mcp", huge}, tooLarge},
		{"deep MCP", request{"POST", "0/mcp", `{"params": ` + deep}, invalid},
		{"wide MCP", request{"POST", "0/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "ping", "params": {"_meta": {"x": [` + wide + `]}}}`}, tooLarge},
		{"large form", request{"POST", "/ui/session", strings.Repeat("a&", 2_200_000)}, tooLarge},
		{"wide form", request{"POST", "/ui/session", strings.Repeat("a&", 2_000_000)}, malformed},
		{"deep import", request{"POST", "0/import", header + `{"type": "memory", "metadata": ` + deep}, invalid},
		{"wide import", request{"POST", "0/import", header + `{"type": "memory", "id": "m", "text": "x", "metadata": {"x": [` + wide + "]}}\n"}, tooLarge},
		{"bomb of one line", request{"POST", "0/import", bomb(header, " ")}, invalid},
		{"bomb of blank lines", request{"POST", "0/import", bomb(header, "\n")}, invalid},
	} {
		t.Run(bad.name, func(t *testing.T) {
			s := serve(t, "SQLite", "none")
			s.expect(t, request{"PUT", "0/sessions/s", ""}, served)
			began := time.Now()
			s.expect(t, bad.request, bad.want)
			took := time.Since(began)
			var sending sync.WaitGroup
			for range 8 {
				sending.Go(func() {
					if got := s.send(t.Context(), bad.request); got != bad.want && got != shed {
						t.Errorf("one of many: %s", got)
					}
				})
			}
			sending.Wait()
			t.Logf("refused in %.2f s, peak %d MiB with 8 at once", took.Seconds(), s.peakMiB(t))
		})
	}
}
