package scopes

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/dataplane/internal/embed"
	"github.com/memscope/memscope/dataplane/internal/embed/local"
	"github.com/memscope/memscope/dataplane/internal/fair"
)

// narrow is a model with one place, which notes the order of its calls.
type narrow struct {
	*fair.Places
	order []string
}

func (*narrow) Model() string { return "narrow" }

func (n *narrow) EmbedQuery(ctx context.Context, text string) ([]float32, error) {
	if err := n.Take(ctx); err != nil {
		return nil, err
	}
	defer n.Release()
	n.order = append(n.order, text)
	return nil, nil
}

func (n *narrow) EmbedDocuments(ctx context.Context, texts []string) ([][]float32, error) {
	_, err := n.EmbedQuery(ctx, texts[0])
	return nil, err
}

func (n *narrow) Rerank(ctx context.Context, query string, _ []string) ([]float64, error) {
	_, err := n.EmbedQuery(ctx, query)
	return nil, err
}

func TestEachScopeWaitsForAModelInALineOfItsOwn(t *testing.T) {
	for name, call := range map[string]func(context.Context, embed.Embedder, embed.Reranker, string){
		"documents": func(ctx context.Context, e embed.Embedder, _ embed.Reranker, text string) {
			_, _ = e.EmbedDocuments(ctx, []string{text})
		},
		"query": func(ctx context.Context, e embed.Embedder, _ embed.Reranker, text string) {
			_, _ = e.EmbedQuery(ctx, text)
		},
		"rerank": func(ctx context.Context, _ embed.Embedder, r embed.Reranker, text string) {
			_, _ = r.Rerank(ctx, text, nil)
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, model := t.Context(), &narrow{Places: fair.NewPlaces(1)}
			e, _ := NewModels(Install{Default: spec{Provider: providerLocal}}, local.Options{})
			defer e.Close()
			e.local[local.DefaultModel].open = func(context.Context) (embed.Embedder, error) { return model, nil }
			e.reranker.open = func(context.Context) (embed.Reranker, error) { return model, nil }

			var calls sync.WaitGroup
			_ = model.Take(ctx)
			for _, text := range strings.Fields("a1 a2 a3 b1") {
				scope := &v1alpha1.MemoryScope{ObjectMeta: metav1.ObjectMeta{Namespace: text[:1], Name: "support"}}
				embedder, _ := e.embedder(ctx, scope, nil, nil)
				reranker, _ := e.rerankerOf(scope)(ctx)
				calls.Go(func() { call(ctx, embedder, reranker, text) })
				synctest.Wait()
			}
			model.Release()
			calls.Wait()
			if got, want := strings.Join(model.order, " "), "a1 b1 a2 a3"; got != want {
				t.Errorf("%s: the calls ran as %q; want %q", name, got, want)
			}
		})
	}
}
