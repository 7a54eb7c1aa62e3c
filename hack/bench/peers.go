package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// python runs a script with the peers that install.sh fetched.
func python(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "bin/peers/bin/python", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "HF_HUB_OFFLINE=1", "HF_HUB_DISABLE_TELEMETRY=1", "PYTHONDONTWRITEBYTECODE=1"), os.Stderr
	return cmd
}

func measureEmbedding(ctx context.Context, b *bench) (rows []row, _ error) {
	output, err := python(ctx, "hack/embedbench/compare.py", "--json", fmt.Sprint("--rounds=", b.size(15))).Output()
	if err != nil {
		return nil, err
	}
	var figures []struct {
		Load, Runtime string
		Wall, Error   float64
	}
	if err := json.Unmarshal(output, &figures); err != nil {
		return nil, err
	}
	// Ours comes first for each load.
	for ; len(figures) >= 2; figures = figures[2:] {
		ours, theirs := figures[0], figures[1]
		if ours.Error > 1e-4 {
			return nil, fmt.Errorf("for %s, the vectors differ from those of %s by %g", ours.Load, theirs.Runtime, ours.Error)
		}
		rows = append(rows, row{
			Measure: fmt.Sprintf("Embedding, %s, beside %s", ours.Load, theirs.Runtime), Unit: "a second",
			Ours: 1000 / ours.Wall, Baseline: 1000 / theirs.Wall, Target: atLeast(1),
		})
	}
	return rows, nil
}

// mem0 is hack/recallbench/timed.py.
type mem0 struct {
	calls   *json.Encoder
	replies *json.Decoder
}

func (m mem0) call(call map[string]any, results int) (time.Duration, error) {
	var reply struct {
		Seconds float64
		Results int
	}
	if err := m.calls.Encode(call); err != nil {
		return 0, err
	}
	if err := m.replies.Decode(&reply); err != nil {
		return 0, fmt.Errorf("reading Mem0's reply: %w", err)
	}
	if reply.Results != results {
		return 0, fmt.Errorf("wanted %d results from Mem0, and got %d", results, reply.Results)
	}
	return time.Duration(reply.Seconds * float64(time.Second)), nil
}

func measureMem0(ctx context.Context, b *bench) ([]row, error) {
	s, err := b.startServer(ctx, onSQLite, localModel, "peer")
	if err != nil {
		return nil, err
	}
	defer s.stop()
	dir, err := b.dir("mem0")
	if err != nil {
		return nil, err
	}
	script := python(ctx, "hack/recallbench/timed.py", dir)
	calls, _ := script.StdinPipe() // Neither fails before Start.
	replies, _ := script.StdoutPipe()
	if err := script.Start(); err != nil {
		return nil, err
	}
	defer script.Wait() //nolint:errcheck // A failure that matters fails a call.
	defer calls.Close()
	peer := mem0{json.NewEncoder(calls), json.NewDecoder(replies)}

	// A real model takes longer over words that it has to spell out.
	var words []string
	if err := peer.replies.Decode(&words); err != nil {
		return nil, fmt.Errorf("starting Mem0: %w", err)
	}
	c := corpusOf(b.size(10_000))
	c.word = func(rank int) string { return words[rank%len(words)] }
	return besideMem0(ctx, s, peer, c)
}

// besideMem0 gives all messages to one user, so that each recall has them all to choose from.
func besideMem0(ctx context.Context, s *server, peer mem0, c corpus) ([]row, error) {
	const user, queries = "ann", 200
	ours, theirs, err := inTurns(c.sessions(), func(n int) (time.Duration, error) {
		to := c.session(n)
		to.user = user
		return s.append(ctx, "peer", to)
	}, func(n int) (time.Duration, error) {
		to := c.session(n)
		return peer.call(map[string]any{"user": user, "session": to.id, "messages": to.messages}, len(to.messages))
	})
	if err == nil {
		err = s.settle(ctx)
	}
	if err != nil {
		return nil, err
	}
	ingest := row{
		Measure: fmt.Sprintf("Ingest of %s, standalone, beside Mem0", count(c.messages())), Unit: "a second",
		Ours: ours.rate(c.messages()), Baseline: theirs.rate(c.messages()), Target: atLeast(5),
	}
	ours, theirs, err = inTurns(queries, func(n int) (time.Duration, error) {
		query, _ := c.question(n)
		return s.recall(ctx, "peer", query, user)
	}, func(n int) (time.Duration, error) {
		query, _ := c.question(n)
		return peer.call(map[string]any{"user": user, "query": query, "limit": recallLimit}, recallLimit)
	})
	return []row{ingest, {
		Measure: fmt.Sprintf("Recall among %s, standalone, beside Mem0", count(c.messages())), Unit: "a second",
		Ours: ours.rate(queries), Baseline: theirs.rate(queries), Target: atLeast(3),
	}}, err
}
