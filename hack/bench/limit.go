package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// limit is a scope, and a bare tenant on the same Weaviate that gets the same messages.
type limit struct {
	*server
	corpus
	bare  bare
	scope string
}

// besideBare takes a measure at two sizes.
func besideBare(sizes [2]int, take func(ctx context.Context, l limit, second bool) ([]row, error)) func(context.Context, *bench) ([]row, error) {
	return func(ctx context.Context, b *bench) (rows []row, _ error) {
		scopes := []string{"first", "second"}
		s, err := b.startServer(ctx, onWeaviate, standIn, scopes...)
		if err != nil {
			return nil, err
		}
		defer s.stop()
		cluster, err := openBare(ctx, s.weaviate, scopes)
		if err != nil {
			return nil, err
		}
		defer cluster.Close()
		for i, scope := range scopes {
			taken, err := take(ctx, limit{s, corpusOf(b.size(sizes[i])), bare{cluster, scope}, scope}, i == 1)
			if err != nil {
				return nil, err
			}
			rows = append(rows, taken...)
		}
		return rows, nil
	}
}

// measureIngest has each side write alone. In turns, memscope's summaries would slow the bare side too.
func measureIngest(ctx context.Context, l limit, second bool) ([]row, error) {
	batch := messagesPerSession
	if second {
		batch = 1000
		if err := l.settle(ctx); err != nil {
			return nil, err
		}
	}
	ours, bare := l.writers(ctx, batch)
	bareTook, err := alone(l.messages()/batch, bare)
	if err != nil {
		return nil, err
	}
	took, err := alone(l.messages()/batch, ours)
	return []row{{
		Measure: fmt.Sprintf("Ingest in batches of %s, beside a bare batch", count(batch)), Unit: "a second",
		Ours: took.rate(l.messages()), Baseline: bareTook.rate(l.messages()), Target: atLeast(0.8),
	}}, err
}

// writers write each batch to a new session.
func (l limit) writers(ctx context.Context, batch int) (ours, bare step) {
	return l.withoutEmbedding(ctx, func(n int) (time.Duration, error) { return l.append(ctx, l.scope, l.sessionOfLength(n, batch)) }),
		func(n int) (time.Duration, error) { return l.bare.append(ctx, l.sessionOfLength(n, batch)) }
}

func measureRecall(ctx context.Context, l limit, _ bool) ([]row, error) {
	const fresh, settled = 100, 1000
	ours, bare := l.writers(ctx, messagesPerSession)
	if _, _, err := inTurns(l.sessions(), ours, bare); err != nil {
		return nil, err
	}
	early, err := l.ask(ctx, "just after the load", 0, fresh)
	if err == nil {
		err = l.settle(ctx)
	}
	if err != nil {
		return nil, err
	}
	late, err := l.ask(ctx, "flushed", fresh, settled)
	return append(early[:1], late...), err
}

// ask returns the rows for the median and the 99th percentile. No question comes twice, so none is answered from a cache.
func (l limit) ask(ctx context.Context, state string, first, queries int) (rows []row, _ error) {
	ours, bare, err := inTurns(queries,
		l.withoutEmbedding(ctx, func(n int) (time.Duration, error) {
			query, user := l.question(first + n)
			return l.recall(ctx, l.scope, query, user)
		}),
		func(n int) (time.Duration, error) {
			query, user := l.question(first + n)
			return l.bare.recall(ctx, query, user)
		})
	if err != nil {
		return nil, err
	}
	for _, p := range []int{50, 99} {
		rows = append(rows, row{
			Measure: fmt.Sprintf("Recall p%d among %s, %s, beside a bare hybrid query", p, count(l.messages()), state), Unit: "ms",
			Ours: ours.percentile(p), Baseline: bare.percentile(p), Target: atMost(1.25),
		})
	}
	return rows, nil
}

// withoutEmbedding takes from each request the time for which the server says that it waited for its model.
func (s *server) withoutEmbedding(ctx context.Context, request step) step {
	before, failure := s.embedding(ctx)
	return func(n int) (time.Duration, error) {
		took, err := request(n)
		if err != nil || failure != nil {
			return 0, errors.Join(err, failure)
		}
		after, err := s.embedding(ctx)
		took, before = took-(after-before), after
		return took, err
	}
}
