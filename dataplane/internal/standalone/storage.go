package standalone

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/memscope/memscope/api/v1alpha1"
	"github.com/memscope/memscope/dataplane/internal/scopes"
	"github.com/memscope/memscope/dataplane/internal/store"
	"github.com/memscope/memscope/dataplane/internal/store/sqlite"
	"github.com/memscope/memscope/dataplane/internal/store/weaviate"
	"github.com/memscope/memscope/internal/tenant"
)

// Storage provides the stores, as the operator does in a cluster.
type Storage interface {
	// Open returns a scope's store, which it creates if needed.
	Open(ctx context.Context, scope *v1alpha1.MemoryScope) (store.Store, error)
	// Unload releases a scope's store, if it is loaded, and keeps its data.
	Unload(ctx context.Context, scope *v1alpha1.MemoryScope) error
	Ready(ctx context.Context) error
}

// Folder keeps each scope in a SQLite file of its own, so that no query can cross scopes.
type Folder struct {
	dir  string
	lock *flock.Flock

	mutex sync.Mutex
	// stores are the open ones, by their scopes' names.
	stores map[string]*sqlite.Store
}

// ErrFolderInUse says that a data folder is another process's.
var ErrFolderInUse = errors.New("another memscope is using")

// OpenFolder takes a data folder for this process alone.
func OpenFolder(dir string) (*Folder, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("creating the data folder: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("locking the data folder: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("%w %s: stop it, or choose another --data folder", ErrFolderInUse, dir)
	}
	return &Folder{dir: dir, lock: lock, stores: map[string]*sqlite.Store{}}, nil
}

// Open returns a scope's store.
func (f *Folder) Open(ctx context.Context, scope *v1alpha1.MemoryScope) (store.Store, error) {
	opened, err := sqlite.Open(ctx, filepath.Join(f.dir, "scopes", scope.Namespace, scope.Name, "scope.db"))
	if err != nil {
		return nil, err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.stores[scopes.Name(scope)] = opened
	return opened, nil
}

// Unload closes a scope's file.
func (f *Folder) Unload(_ context.Context, scope *v1alpha1.MemoryScope) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	opened := f.stores[scopes.Name(scope)]
	if opened == nil {
		return nil
	}
	delete(f.stores, scopes.Name(scope))
	return opened.Close()
}

// Ready has no server to wait for.
func (*Folder) Ready(context.Context) error { return nil }

// Close closes every store, and lets go of the folder.
func (f *Folder) Close() (err error) {
	for _, opened := range f.stores {
		err = errors.Join(err, opened.Close())
	}
	return errors.Join(err, f.lock.Unlock())
}

// Tenants keeps each scope in the tenant that the operator would give it.
type Tenants struct {
	*weaviate.Backend
	Cluster   *tenant.Cluster
	InstallID string
}

// Open returns a scope's store.
func (t Tenants) Open(ctx context.Context, scope *v1alpha1.MemoryScope) (store.Store, error) {
	name := tenant.Name(t.InstallID, scope.Namespace, scope.Name)
	if err := t.Cluster.Create(ctx, name); err != nil {
		return nil, err
	}
	return t.Store(name), t.Cluster.SetActive(ctx, name, true)
}

// Unload makes a scope's tenant inactive.
func (t Tenants) Unload(ctx context.Context, scope *v1alpha1.MemoryScope) error {
	name := tenant.Name(t.InstallID, scope.Namespace, scope.Name)
	if state, err := t.Cluster.State(ctx, name); err != nil || state != tenant.Active {
		return err
	}
	return t.Cluster.SetActive(ctx, name, false)
}
