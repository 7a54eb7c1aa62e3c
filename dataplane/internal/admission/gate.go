package admission

import (
	"container/list"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// standing is how long a line may stand before it is taken for a flood and not a burst.
const standing = time.Second

// ErrFull is the cause of a refusal for lack of room.
var ErrFull = errors.New("no room")

// gate shares out an amount between scopes. A scope gets more only while it holds less than is free, so one alone
// gets about half, two a third each, and however long they hold it, there is room for another.
type gate struct {
	size       int64
	patience   time.Duration
	maxWaiting int
	refusals   prometheus.Counter

	mutex   sync.Mutex
	held    int64
	waiting int
	// lines has the scopes that hold or wait, and round those that wait, with the next to be served in front.
	lines map[string]*line
	round list.List
}

// line is one scope's part of a gate.
type line struct {
	scope   string
	held    int64
	waiters list.List
	turn    *list.Element
}

type waiter struct {
	amount int64
	since  time.Time
	given  chan struct{}
}

// try takes an amount if that needs no waiting.
func (g *gate) try(scope string, amount int64) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	own := g.lineOf(scope)
	defer g.forgetIfIdle(own)
	return g.grant(own, amount)
}

// take waits for an amount, which the caller must give back. It fails with ErrFull, or when ctx ends.
func (g *gate) take(ctx context.Context, scope string, amount int64) error {
	own, place, err := g.join(scope, amount)
	if place == nil {
		return err
	}
	given := place.Value.(*waiter).given
	select {
	case <-given:
		return nil
	case <-time.After(g.patience):
	case <-ctx.Done():
	}

	g.mutex.Lock()
	defer g.mutex.Unlock()
	select {
	case <-given: // It came at the last moment.
		return nil
	default:
	}
	g.leave(own, place)
	g.forgetIfIdle(own)
	g.serve() // A smaller amount may have waited behind this one.
	if ctx.Err() != nil {
		return ctx.Err()
	}
	g.refusals.Inc()
	return ErrFull
}

// join returns a place in line, or none if it has taken the amount or refused it.
func (g *gate) join(scope string, amount int64) (*line, *list.Element, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	own := g.lineOf(scope)
	defer g.forgetIfIdle(own)
	switch {
	case g.grant(own, amount):
		return nil, nil, nil
	case own.waiters.Len() >= g.maxWaiting-g.waiting:
		g.refusals.Inc()
		return nil, nil, ErrFull
	case own.waiters.Len() == 0:
		own.turn = g.round.PushBack(own)
	}
	g.waiting++
	return own, own.waiters.PushBack(&waiter{amount, time.Now(), make(chan struct{})}), nil
}

// adjust gives back a negative amount. It takes a positive one at once, even past the gate's size.
func (g *gate) adjust(scope string, amount int64) {
	if amount == 0 {
		return
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	own := g.lineOf(scope)
	own.held, g.held = own.held+amount, g.held+amount
	g.forgetIfIdle(own)
	g.serve()
}

// grant lets an amount that is larger than half of the gate in once half is free, or it might never get in.
func (g *gate) grant(own *line, amount int64) bool {
	if free := g.size - g.held; own.held >= free || min(amount, g.size/2) > free {
		return false
	}
	own.held, g.held = own.held+amount, g.held+amount
	return true
}

// serve goes round the scopes that wait until none can be given anything.
func (g *gate) serve() {
	for passed := 0; passed < g.round.Len() && g.held < g.size; {
		own := g.round.Front().Value.(*line)
		g.round.MoveToBack(own.turn)
		place := own.next()
		if next := place.Value.(*waiter); g.grant(own, next.amount) {
			close(next.given)
			g.leave(own, place)
			passed = 0
		} else {
			passed++
		}
	}
}

// next is the newest once the line stands. In order of arrival, a flood would have each request served just as its caller gave up.
func (l *line) next() *list.Element {
	if time.Since(l.waiters.Front().Value.(*waiter).since) > standing {
		return l.waiters.Back()
	}
	return l.waiters.Front()
}

func (g *gate) leave(own *line, place *list.Element) {
	g.waiting--
	if own.waiters.Remove(place); own.waiters.Len() == 0 {
		g.round.Remove(own.turn)
	}
}

func (g *gate) lineOf(scope string) *line {
	own := g.lines[scope]
	if own == nil {
		own = &line{scope: scope}
		g.lines[scope] = own
	}
	return own
}

func (g *gate) forgetIfIdle(own *line) {
	if own.held == 0 && own.waiters.Len() == 0 {
		delete(g.lines, own.scope)
	}
}
