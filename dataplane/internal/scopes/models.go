package scopes

import (
	"context"
	"errors"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/dataplane/internal/chat"
	"github.com/memscope/memscope/dataplane/internal/embed"
	"github.com/memscope/memscope/dataplane/internal/embed/local"
	"github.com/memscope/memscope/dataplane/internal/embed/remote"
	"github.com/memscope/memscope/dataplane/internal/fair"
	"github.com/memscope/memscope/dataplane/internal/fault"
)

// ReadKey returns the provider's key that a scope names. Its errors are faults with the code Unavailable.
type ReadKey func(context.Context, *v1alpha1.MemoryScope, *v1alpha1.SecretKeyReference) (string, error)

// Models holds the models of all scopes. Each local one is loaded once, when a scope first needs it.
type Models struct {
	chooser  chooser
	remote   *remote.Pool
	chats    *chat.Pool
	loader   loader
	local    map[string]*lazy[embed.Embedder]
	reranker lazy[embed.Reranker]
}

// NewModels checks the install's settings, and loads nothing yet.
func NewModels(install Install, files local.Options) (*Models, error) {
	chooser, err := newChooser(install)
	if err != nil {
		return nil, err
	}
	m := &Models{
		chooser: chooser, local: map[string]*lazy[embed.Embedder]{}, chats: chat.NewPool(nil),
		remote: remote.NewPool(remote.PoolOptions{Timeout: install.Timeout, Concurrency: install.Concurrency}),
	}
	m.loader.ctx, m.loader.cancel = context.WithCancel(context.Background())
	for _, model := range local.Models() {
		options := files
		options.Model = model
		m.local[model] = &lazy[embed.Embedder]{
			loader: &m.loader, open: func(ctx context.Context) (embed.Embedder, error) { return local.Open(ctx, options) },
		}
	}
	m.reranker.loader = &m.loader
	m.reranker.open = func(ctx context.Context) (embed.Reranker, error) { return local.OpenReranker(ctx, files) }
	return m, nil
}

// Close ends the loads that are under way.
func (m *Models) Close() {
	m.loader.cancel()
	m.loader.running.Wait()
}

// embedder returns a scope's embedder, or nil if it uses keywords only. Its calls wait in the scope's own line.
func (m *Models) embedder(ctx context.Context, scope *v1alpha1.MemoryScope, readKey ReadKey, spend func(int64, float64)) (embed.Embedder, error) {
	model, err := m.model(ctx, scope, readKey, spend)
	if err != nil || model == nil {
		return nil, err
	}
	return fair.Embedder(model, Name(scope)), nil
}

func (m *Models) rerankerOf(scope *v1alpha1.MemoryScope) func(context.Context) (embed.Reranker, error) {
	return func(ctx context.Context) (embed.Reranker, error) {
		model, err := loaded(ctx, &m.reranker, "the reranker")
		if err != nil {
			return nil, err
		}
		return fair.Reranker(model, Name(scope)), nil
	}
}

func (m *Models) model(ctx context.Context, scope *v1alpha1.MemoryScope, readKey ReadKey, spend func(int64, float64)) (embed.Embedder, error) {
	chosen, err := m.chooser.choose(scope)
	switch {
	case err != nil:
		return nil, fault.At(err, "scope %q", Name(scope))
	case chosen.localModel != "":
		return loaded(ctx, m.local[chosen.localModel], "the embedding model "+chosen.localModel)
	case chosen.remote == nil:
		return nil, nil
	}
	// A scope that names a key never falls back on the server's, which somebody else pays for.
	if spec := scope.Spec.Embedding; spec != nil && spec.APIKeySecretRef != nil {
		if chosen.remote.Key, err = readKey(ctx, scope, spec.APIKeySecretRef); err != nil {
			return nil, err
		}
	}
	return m.remote.Embedder(*chosen.remote, spend), nil
}

func loaded[T any](ctx context.Context, model *lazy[T], name string) (none T, err error) {
	ready, err := model.get(ctx)
	switch {
	case errors.Is(err, errLoading):
		return none, fault.New(fault.Unavailable, "%s is still loading", name)
	case err != nil:
		return none, fault.Wrap(err, fault.Unavailable, "%s cannot be loaded: the server's log says why", name)
	}
	return ready, nil
}

// Preload checks a scope's settings and loads its local models, so that a mistake stops the server's start
// and not a request. It calls no remote provider, whose outage must stop nothing.
func (m *Models) Preload(ctx context.Context, scope *v1alpha1.MemoryScope) error {
	chosen, err := m.chooser.choose(scope)
	if err == nil && scope.Spec.Chat != nil {
		_, err = m.chooser.chooseChat(scope)
	}
	if err == nil && chosen.localModel != "" {
		_, err = m.local[chosen.localModel].await(ctx)
	}
	if err == nil && reranks(scope) {
		_, err = m.reranker.await(ctx)
	}
	return err
}

// Warm starts to load the local models of a scope that arrives while the server runs. Its requests report any failure.
func (m *Models) Warm(scope *v1alpha1.MemoryScope) {
	if scope.Spec.State == v1alpha1.StateInactive {
		return
	}
	if chosen, err := m.chooser.choose(scope); err == nil && chosen.localModel != "" {
		m.local[chosen.localModel].start()
	}
	if reranks(scope) {
		m.reranker.start()
	}
}

func reranks(scope *v1alpha1.MemoryScope) bool {
	return scope.Spec.Recall != nil && scope.Spec.Recall.Rerank
}
