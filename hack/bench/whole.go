package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/memscope/memscope/internal/archive"
)

// whole measures an operation on all of a scope, each time in a new process and from rest.
// Linear time is the same time for each message, and flat memory the same peak, which takes in the summaries that follow an import.
func (g growth) whole(name string, operation func(sized, context.Context) error, rest func(*server, context.Context) error) func(context.Context) ([]row, error) {
	return func(ctx context.Context) ([]row, error) {
		var micros, peak [2]float64
		for i, s := range []sized{g.small, g.large} {
			if err := s.restart(ctx); err != nil {
				return nil, err
			}
			began := time.Now()
			if err := operation(s, ctx); err != nil {
				return nil, err
			}
			micros[i] = float64(time.Since(began).Microseconds()) / float64(s.messages())
			if err := rest(s.server, ctx); err != nil {
				return nil, err
			}
			usage, err := s.Usage()
			if peak[i] = usage.Peak; err != nil {
				return nil, err
			}
		}
		return []row{
			{Measure: g.name(name + ", for each message"), Ours: micros[1], Baseline: micros[0], Unit: "µs", Target: atMost(1.5)},
			{Measure: g.name(name + ", peak memory"), Ours: peak[1], Baseline: peak[0], Unit: "MiB", Target: atMost(1.5)},
		}, nil
	}
}

func (s sized) importAll(ctx context.Context) error {
	export, pipe := io.Pipe()
	var writing errgroup.Group
	writing.Go(func() error { return pipe.CloseWithError(s.writeExport(pipe)) })
	defer writing.Wait() //nolint:errcheck // The request fails with its error.
	defer export.Close()
	return s.counted(ctx, "import", export, "messages")
}

func (c corpus) writeExport(to io.Writer) error {
	out := archive.NewWriter(to, nil)
	for n := range c.sessions() {
		s := c.session(n)
		if err := out.Write("session", map[string]string{"id": s.id, "user_id": s.user}); err != nil {
			return err
		}
		for _, m := range s.messages {
			// The next write, or Close, returns its error.
			_ = out.Write("message", struct {
				message
				Session string `json:"session_id"`
			}{m, s.id})
		}
	}
	return out.Close()
}

func (s sized) exportAll(ctx context.Context) error {
	var lines lineCounter
	if err := s.stream(ctx, http.MethodGet, s.scope+"/export", nil, &lines); err != nil {
		return err
	}
	if want := s.messages() + s.sessions(); int(lines) < want {
		return fmt.Errorf("the export of %s has %d lines for %d records", s.scope, lines, want)
	}
	return nil
}

type lineCounter int

func (c *lineCounter) Write(data []byte) (int, error) {
	*c += lineCounter(bytes.Count(data, []byte("\n")))
	return len(data), nil
}

func (s sized) pruneAll(ctx context.Context) error {
	return s.counted(ctx, "prune", strings.NewReader(`{"sessions": {"max_age": "30d"}}`), "messages_deleted")
}

// counted posts to a route whose reply must count every message.
func (s sized) counted(ctx context.Context, route string, body io.Reader, field string) error {
	var reply bytes.Buffer
	if err := s.stream(ctx, http.MethodPost, s.scope+"/"+route, body, &reply); err != nil {
		return err
	}
	var fields map[string]any
	if err := json.Unmarshal(reply.Bytes(), &fields); err != nil {
		return err
	}
	if done, _ := fields[field].(float64); int(done) < s.messages() || fields["degraded"] != nil {
		return fmt.Errorf("%s of %d messages: %.500s", route, s.messages(), reply.Bytes())
	}
	return nil
}
