package cluster

import (
	"context"
	"time"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/internal/providerkey"
)

const (
	// keyLife is how long a rotation may go unnoticed.
	keyLife = 10 * time.Second
	// missingKeyLife is short, as the operator's grant may be a moment away.
	missingKeyLife = time.Second
	keyTimeout     = time.Second

	maxKeys = 4096
	// keyKeptFor is how long after its last use a key is kept for when the API server is away.
	keyKeptFor = 24 * time.Hour
)

// providerKeys reads the Secrets that the operator has granted, one at a time: there is no right to list or watch.
type providerKeys struct {
	live    client.Reader
	reads   singleflight.Group
	entries *cache.LRUExpireCache
}

type keyEntry struct {
	key string
	err error
	// version is the scope's. Its status changes when its Secret comes or goes, which is worth a look at once.
	version string
	expires time.Time
}

func newProviderKeys(live client.Reader) *providerKeys {
	return &providerKeys{live: live, entries: cache.NewLRUExpireCache(maxKeys)}
}

func (p *providerKeys) read(ctx context.Context, scope *v1alpha1.MemoryScope, ref *v1alpha1.SecretKeyReference) (string, error) {
	id := string(scope.UID) + "/" + ref.Name + "/" + ref.Key
	found, _ := p.entries.Get(id)
	entry, _ := found.(keyEntry)
	if entry.version != scope.ResourceVersion || !time.Now().Before(entry.expires) {
		found, _, _ = p.reads.Do(id, func() (any, error) {
			fresh := p.fetch(context.WithoutCancel(ctx), scope, ref, entry)
			p.entries.Add(id, fresh, keyKeptFor)
			return fresh, nil
		})
		entry = found.(keyEntry)
	}
	return entry.key, entry.err
}

func (p *providerKeys) fetch(ctx context.Context, scope *v1alpha1.MemoryScope, ref *v1alpha1.SecretKeyReference, last keyEntry) keyEntry {
	ctx, cancel := context.WithTimeout(ctx, keyTimeout)
	defer cancel()
	secret := &corev1.Secret{}
	err := p.live.Get(ctx, client.ObjectKey{Namespace: scope.Namespace, Name: ref.Name}, secret)

	entry := keyEntry{version: scope.ResourceVersion, expires: time.Now().Add(keyLife)}
	switch {
	case err == nil || apierrors.IsNotFound(err):
		if entry.key, err = providerkey.From(secret, ref); err != nil {
			entry.err, entry.expires = fault.New(fault.Unavailable, "%v", err), time.Now().Add(missingKeyLife)
		}
	case apierrors.IsForbidden(err):
		entry.err = fault.Wrap(err, fault.Unavailable, "the operator has not granted Secret %q: the scope's conditions say why", ref.Name)
		entry.expires = time.Now().Add(missingKeyLife)
	case last.key != "":
		entry.key = last.key
	default:
		entry.err = fault.Wrap(err, fault.Unavailable, "Secret %q cannot be read from Kubernetes", ref.Name)
	}
	return entry
}
