package scopes

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/dataplane/internal/embed"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/filter"
	"github.com/memscope/memscope/dataplane/internal/service"
	"github.com/memscope/memscope/dataplane/internal/upstream"
)

// recipe is how a remote model was reached, whatever the server's defaults are later. A local one needs only its name.
type recipe struct {
	Spec v1alpha1.Embedding `json:"spec,omitzero"`
	// Endpoint is a hash, since some gateways have a token in the path.
	Endpoint string `json:"endpoint,omitempty"`
}

func hashOf(endpoint upstream.Endpoint) string { return filter.Digest(endpoint.String()) }

// recipeOf returns a scope's as JSON.
func (c chooser) recipeOf(scope *v1alpha1.MemoryScope) []byte {
	var r recipe
	if chosen, err := c.choose(scope); err == nil && chosen.remote != nil {
		config := chosen.remote
		r = recipe{Endpoint: hashOf(config.Endpoint), Spec: v1alpha1.Embedding{
			Provider: config.Provider.Name, Model: config.Model, Dimensions: int32(config.Dimensions),
			QueryPrefix: config.QueryPrefix, DocumentPrefix: config.DocumentPrefix, PricePerMillionTokens: &config.Price,
		}}
		if scope.Spec.Embedding != nil {
			r.Spec.APIKeySecretRef = scope.Spec.Embedding.APIKeySecretRef
		}
	}
	data, _ := json.Marshal(r)
	return data
}

// specOf turns a recipe back into a spec, if the server still allows its endpoint.
func (c chooser) specOf(model string, data []byte) (v1alpha1.Embedding, error) {
	if repo, isLocal := strings.CutPrefix(model, providerLocal+"/"); isLocal {
		return v1alpha1.Embedding{Provider: providerLocal, Model: repo}, nil
	}
	var r recipe
	_ = json.Unmarshal(data, &r) // a missing one matches no endpoint
	endpoints := slices.Clone(c.allowed)
	for own := range maps.Values(c.accounts) {
		endpoints = append(endpoints, own.endpoint)
	}
	i := slices.IndexFunc(endpoints, func(endpoint upstream.Endpoint) bool { return hashOf(endpoint) == r.Endpoint })
	if i < 0 {
		return r.Spec, fault.New(fault.Unavailable, "its endpoint is neither the server's own nor among --embedding-allowed-endpoints")
	}
	r.Spec.Endpoint = endpoints[i].String()
	return r.Spec, nil
}

// former opens the model that a scope is leaving, by the same rules as one that its spec names.
func (m *Models) former(scope *v1alpha1.MemoryScope, readKey ReadKey) func(context.Context, string, []byte, service.Spend) (embed.Embedder, error) {
	return func(ctx context.Context, model string, recipe []byte, spend service.Spend) (embed.Embedder, error) {
		spec, err := m.chooser.specOf(model, recipe)
		if err != nil {
			return nil, err
		}
		before := *scope
		before.Spec.Embedding = &spec
		return m.embedder(ctx, &before, readKey, spend)
	}
}
