package service

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/memscope/memscope/dataplane/internal/store"
)

// locks order one replica's writes to a session or a memory. With one replica, conflicts are thus always
// caught. Between replicas there is no lock, and docs/storage.md says how their races end.
type locks struct {
	mutex sync.Mutex
	held  map[lockKey]*lock
}

type lockKey struct {
	scope string
	ref   store.Ref
}

// lock is a channel, so that waiters are served in order and can give up.
type lock struct {
	token chan struct{}
	users int
}

// lock waits for all of the records that have an id. Taking them in one order rules out deadlock.
func (s *Scope) lock(ctx context.Context, refs ...store.Ref) (unlock func(), err error) {
	refs = slices.DeleteFunc(slices.Clone(refs), func(ref store.Ref) bool { return ref.ID == "" })
	slices.SortFunc(refs, func(a, b store.Ref) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.ID, b.ID)) })

	var releases []func()
	unlock = func() {
		for _, release := range releases {
			release()
		}
	}
	for _, ref := range slices.Compact(refs) {
		release, err := s.service.locks.acquire(ctx, lockKey{s.settings.Name, ref})
		if err != nil {
			unlock()
			return nil, err
		}
		releases = append(releases, release)
	}
	return unlock, nil
}

func (l *locks) acquire(ctx context.Context, key lockKey) (release func(), err error) {
	l.mutex.Lock()
	if l.held == nil {
		l.held = map[lockKey]*lock{}
	}
	wanted := l.held[key]
	if wanted == nil {
		wanted = &lock{token: make(chan struct{}, 1)}
		l.held[key] = wanted
	}
	wanted.users++
	l.mutex.Unlock()

	leave := func() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		if wanted.users--; wanted.users == 0 {
			delete(l.held, key)
		}
	}
	select {
	case wanted.token <- struct{}{}:
		return func() { <-wanted.token; leave() }, nil
	case <-ctx.Done():
		leave()
		return nil, ctx.Err()
	}
}
