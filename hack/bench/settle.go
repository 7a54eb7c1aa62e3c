package main

import (
	"context"
	"time"

	"github.com/memscope/memscope/internal/localstack"
	"github.com/memscope/memscope/internal/pause"
)

// weaviateFlush is how long after a write Weaviate has flushed it.
const weaviateFlush = 70 * time.Second

// settle waits until memscope has stored its summaries, and Weaviate has flushed them and merged its segments.
func (s *server) settle(ctx context.Context) error {
	if err := s.rest(ctx); err != nil || s.weaviate == nil {
		return err
	}
	if err := pause.For(ctx, weaviateFlush); err != nil {
		return err
	}
	return awaitRest(ctx, s.weaviate.Usage)
}

// rest waits for memscope alone.
func (s *server) rest(ctx context.Context) error { return awaitRest(ctx, s.Usage) }

// awaitRest returns once a process has all but idled for some seconds.
func awaitRest(ctx context.Context, read func() (localstack.Usage, error)) error {
	const window = 6 * time.Second
	for before := -window; ; {
		usage, err := read()
		if err != nil || usage.CPU-before < window/50 {
			return err
		}
		before = usage.CPU
		if err := pause.For(ctx, window); err != nil {
			return err
		}
	}
}
