// Package standalone serves the scopes that manifest files declare, with no Kubernetes.
package standalone

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/scopes"
	"github.com/memscope/memscope/dataplane/internal/service"
	"github.com/memscope/memscope/dataplane/internal/store"
	"github.com/memscope/memscope/internal/manifest"
	"github.com/memscope/memscope/internal/providerkey"
)

const defaultName = "default"

// Options configure a Directory.
type Options struct {
	Manifests manifest.Set
	Storage   Storage
	Opener    *scopes.Opener
	// KeysDir holds the scopes' keys. If it is empty, requests need none.
	KeysDir string
	// SecretsDir holds the providers' keys that the manifests do not.
	SecretsDir string
	Log        logr.Logger
}

// Directory holds the declared scopes, and default/default.
type Directory struct {
	options Options
	scopes  []v1alpha1.MemoryScope
	byName  map[string]*served
}

type served struct {
	scope *v1alpha1.MemoryScope
	store store.Store
	keys  *keyring
	// waking is held by the run that has a hibernating scope's store open.
	waking sync.Mutex
	// woken is that store meanwhile.
	woken atomic.Pointer[store.Store]
}

// Open checks the manifests, and then opens every scope's keys, embedder and store.
func Open(ctx context.Context, options Options) (*Directory, error) {
	d := &Directory{options: options, scopes: slices.Clone(options.Manifests.Scopes), byName: map[string]*served{}}
	if !d.declares(defaultName, defaultName) {
		d.scopes = append(d.scopes, v1alpha1.MemoryScope{ObjectMeta: metav1.ObjectMeta{Namespace: defaultName, Name: defaultName}})
	}
	if err := d.checkPolicies(); err != nil {
		return nil, err
	}
	for i := range d.scopes {
		scope := &d.scopes[i]
		entry, err := d.serve(ctx, scope)
		if err != nil {
			return nil, fmt.Errorf("scope %q: %w", scopes.Name(scope), err)
		}
		d.byName[scopes.Name(scope)] = entry
	}
	return d, nil
}

func (d *Directory) declares(namespace, name string) bool {
	return slices.ContainsFunc(d.scopes, func(scope v1alpha1.MemoryScope) bool {
		return scope.Namespace == namespace && scope.Name == name
	})
}

// checkPolicies refuses what a cluster would show as a condition: here no scope can arrive later.
func (d *Directory) checkPolicies() error {
	var mistakes []error
	for _, policy := range d.options.Manifests.Policies {
		mistakes = append(mistakes, scopes.CheckPolicy(&policy))
		for _, ref := range policy.Spec.ScopeRefs {
			if !d.declares(policy.Namespace, ref.Name) {
				mistakes = append(mistakes, fmt.Errorf("policy \"%s/%s\" names scope %q, which no manifest declares in its namespace",
					policy.Namespace, policy.Name, ref.Name))
			}
		}
	}
	return errors.Join(mistakes...)
}

func (d *Directory) serve(ctx context.Context, scope *v1alpha1.MemoryScope) (entry *served, err error) {
	entry = &served{scope: scope}
	if d.options.KeysDir != "" {
		if entry.keys, err = openKeyring(d.options.KeysDir, scope, d.options.Log); err != nil {
			return nil, err
		}
	} else if scope.Spec.Access != nil {
		d.options.Log.Info("spec.access has no effect, and every request is an admin's: start the server with --keys", "scope", scopes.Name(scope))
	}
	if scope.Spec.State == v1alpha1.StateInactive {
		// The last server may have had it active, or died while pruning it.
		return entry, d.options.Storage.Unload(ctx, scope)
	}
	if err := d.options.Opener.Models.Preload(ctx, scope); err != nil {
		return nil, err
	}
	for _, key := range providerkey.Of(scope) {
		if _, err := d.providerKey(ctx, scope, key.Ref); err != nil {
			return nil, err
		}
	}
	if entry.store, err = d.options.Storage.Open(ctx, scope); err == nil {
		d.options.Opener.Attend(scope, entry.store, d.providerKey)
	}
	return entry, err
}

// Scope returns the scope that a key opens.
func (d *Directory) Scope(_ context.Context, namespace, name, key string) (*service.Scope, error) {
	entry := d.byName[namespace+"/"+name]
	caller, known := service.Caller{Actor: "local", Role: service.Admin}, d.options.KeysDir == ""
	if !known && entry != nil {
		caller, known = entry.keys.holder(key)
	}
	switch {
	case !known:
		return nil, scopes.Refusal()
	case entry == nil:
		return nil, fault.New(fault.NotFound, "scope %q does not exist: declare it in a manifest given to -f", namespace+"/"+name)
	}
	if err := d.options.Opener.Admit(entry.scope); err != nil {
		return nil, err
	}
	opened, err := d.options.Opener.Open(entry.scope, entry.store, d.providerKey)
	if err != nil {
		return nil, err
	}
	return opened.For(caller), nil
}

// Ready reports whether the storage can serve.
func (d *Directory) Ready(ctx context.Context) error {
	return d.options.Storage.Ready(ctx)
}
