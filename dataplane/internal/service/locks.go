package service

import (
	"context"
	"slices"
	"sync"

	"github.com/memscope/memscope/dataplane/internal/memory"
)

// locks order one replica's writes to a session or a memory. With one replica, conflicts are thus always
// caught. Between replicas there is no lock, and docs/storage.md says how their races end.
type locks struct {
	mutex sync.Mutex
	held  map[lockKey]*lock
}

type lockKey struct {
	scope string
	kind  memory.Kind
	id    memory.ID
}

// lock is a channel, so that waiters are served in order and can give up.
type lock struct {
	token chan struct{}
	users int
}

// lock waits for all of the ids. Sorting them rules out deadlock.
func (s *Scope) lock(ctx context.Context, kind memory.Kind, ids ...memory.ID) (unlock func(), err error) {
	var releases []func()
	unlock = func() {
		for _, release := range releases {
			release()
		}
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		release, err := s.service.locks.acquire(ctx, lockKey{s.settings.Name, kind, id})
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
