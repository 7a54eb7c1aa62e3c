// Package local embeds text in process with all-MiniLM-L6-v2.
package local

import (
	"context"
	"errors"
	"io"
)

// Options says where the model is. The zero value downloads it once, quietly.
type Options struct {
	// Dir is a folder that holds the model. Empty means the hub's cache.
	Dir string
	// Progress is told how a download is going. Nil means quiet.
	Progress io.Writer
}

// Embedder implements embed.Embedder. It is safe for concurrent use and needs no closing.
type Embedder struct{}

// Open loads the model.
func Open(context.Context, Options) (*Embedder, error) { return nil, errors.ErrUnsupported }

// Model names the vector space.
func (*Embedder) Model() string { return "local/sentence-transformers/all-MiniLM-L6-v2" }

// EmbedDocuments returns one unit vector for each text, in order.
func (*Embedder) EmbedDocuments(context.Context, []string) ([][]float32, error) {
	return nil, errors.ErrUnsupported
}

// EmbedQuery returns the unit vector of a query.
func (*Embedder) EmbedQuery(context.Context, string) ([]float32, error) {
	return nil, errors.ErrUnsupported
}
