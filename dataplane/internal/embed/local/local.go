// Package local embeds text in process with all-MiniLM-L6-v2.
package local

import (
	"context"
	"math"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/memscope/memscope/dataplane/internal/embed"
	"github.com/memscope/memscope/dataplane/internal/embed/bert"
	"github.com/memscope/memscope/dataplane/internal/embed/kernel"
	"github.com/memscope/memscope/dataplane/internal/embed/wordpiece"
)

// maxThreads bounds the threads of one pass, whose products are too small to share further.
const maxThreads = 4

// Embedder implements embed.Embedder. It is safe for concurrent use and needs no closing.
//
// Texts go through the model in passes of at most maxTokens tokens. A pass holds a place in a lane, which
// bounds memory and lets callers take turns. Queries have a lane of their own, so they never queue behind writes.
type Embedder struct {
	tokenizer          *wordpiece.Tokenizer
	encoder            *bert.Encoder
	width              int
	documents, queries lane
	workspaces         sync.Pool
}

var _ embed.Embedder = (*Embedder)(nil)

// lane has one place for each core, given out in order of arrival.
type lane chan struct{}

func newEmbedder(tokenizer *wordpiece.Tokenizer, encoder *bert.Encoder, width int) *Embedder {
	cores := runtime.GOMAXPROCS(0)
	return &Embedder{
		tokenizer:  tokenizer,
		encoder:    encoder,
		width:      width,
		documents:  make(lane, cores),
		queries:    make(lane, cores),
		workspaces: sync.Pool{New: func() any { return encoder.NewWorkspace(maxTokens) }},
	}
}

// Model names the vector space.
func (*Embedder) Model() string { return "local/" + repo }

// EmbedDocuments returns one unit vector for each text, in order.
func (e *Embedder) EmbedDocuments(ctx context.Context, texts []string) ([][]float32, error) {
	return e.embed(ctx, e.documents, texts)
}

// EmbedQuery returns the unit vector of a query, which for this model is that of the same text as a document.
func (e *Embedder) EmbedQuery(ctx context.Context, text string) ([]float32, error) {
	vectors, err := e.embed(ctx, e.queries, []string{text})
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

func (e *Embedder) embed(ctx context.Context, places lane, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	var passes errgroup.Group
	for done := 0; done < len(texts) && ctx.Err() == nil; {
		sequences := e.fillPass(texts[done:])
		out := vectors[done:]
		done += len(sequences)
		last := done == len(texts)
		select {
		case places <- struct{}{}:
			passes.Go(func() error {
				defer func() { <-places }()
				return e.pass(ctx, out, sequences, last)
			})
		case <-ctx.Done():
		}
	}
	if err := passes.Wait(); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return vectors, nil
}

// fillPass tokenizes as many of the first texts as fit in one pass, which is at least one.
func (e *Embedder) fillPass(texts []string) (sequences [][]int32) {
	room := maxTokens
	for _, text := range texts {
		ids := e.tokenizer.Encode(text, maxTokens)
		if room -= len(ids); room < 0 {
			break
		}
		sequences = append(sequences, ids)
	}
	return sequences
}

// pass embeds the sequences into out. A call's last pass may spread over idle cores, as no other is coming to fill them.
func (e *Embedder) pass(ctx context.Context, out [][]float32, sequences [][]int32, last bool) error {
	threads := 1
	if last {
		running := len(e.documents) + len(e.queries)
		threads = min(cap(e.documents)/running, maxThreads)
	}
	workspace := e.workspaces.Get().(*bert.Workspace)
	defer e.workspaces.Put(workspace)
	states, err := e.encoder.Encode(ctx, workspace, sequences, max(threads, 1))
	if err != nil {
		return err
	}
	for i, ids := range sequences {
		out[i] = meanDirection(states, len(ids), e.width)
		states = states.From(len(ids), 0)
	}
	return nil
}

// meanDirection returns the mean of the first rows of states, scaled to unit length.
func meanDirection(states kernel.Matrix, rows, width int) []float32 {
	vector := make([]float32, width)
	for row := range rows {
		kernel.Add(vector, vector, states.Row(row, width))
	}
	var squares float64
	for _, v := range vector {
		squares += float64(v) * float64(v)
	}
	scale := float32(1 / math.Sqrt(squares))
	for i := range vector {
		vector[i] *= scale
	}
	return vector
}
