package admission

import (
	"context"
	"errors"
	"sync"

	"github.com/memscope/memscope/dataplane/internal/fault"
)

// Up to these amounts nothing is counted, since the number of requests bounds what they add up to.
const (
	SmallBody = 32 << 10
	smallPage = 1 << 20
	fewValues = 4096
)

// leastPage is the least that a larger page counts for. It bounds how many requests can go on to read larger ones without waiting.
const leastPage = 4 << 20

// Ticket is what one request holds. A nil one admits everything, so work that no request asked for is never refused.
type Ticket struct {
	control    *Control
	connection *connection
	scope      string

	// These are the handler's alone.
	body, values, stream, request int64

	// A request may read from several goroutines, and some outlive it.
	mutex  sync.Mutex
	page   int64
	closed bool
}

type ticketKey struct{}

// Issue returns a context with a ticket that holds nothing yet, for a request with few header fields. Close it when the reply is written.
func (c *Control) Issue(ctx context.Context) (context.Context, *Ticket) {
	ticket := &Ticket{control: c}
	if ticket.connection, _ = ctx.Value(connectionKey{}).(*connection); ticket.connection != nil {
		ticket.connection.parsed()
	}
	return context.WithValue(ctx, ticketKey{}, ticket), ticket
}

// Of returns a request's ticket, or nil.
func Of(ctx context.Context) *Ticket {
	ticket, _ := ctx.Value(ticketKey{}).(*Ticket)
	return ticket
}

// For names the scope that the request's key has opened. It comes before the other steps, so a stranger can hold nothing.
func (t *Ticket) For(scope string) {
	if t != nil {
		t.scope = scope
	}
}

// Stream waits for room to send or take any amount of records, for any time. It stands for every other step,
// so that a stream is not broken off halfway.
func (t *Ticket) Stream(ctx context.Context) error {
	if t == nil {
		return nil
	}
	return t.enter(ctx, t.control.streams, &t.stream, 1, "exports and imports")
}

// Body waits for room to read a body.
func (t *Ticket) Body(ctx context.Context, bytes int64) error {
	if t == nil || bytes <= SmallBody {
		return nil
	}
	return t.enter(ctx, t.control.bodies, &t.body, bytes, "large requests")
}

// BodyWas gives back the room that a body turned out not to need.
func (t *Ticket) BodyWas(bytes int64) {
	if t != nil && bytes < t.body {
		t.control.bodies.adjust(t.scope, bytes-t.body)
		t.body = bytes
	}
}

// Values waits for room to decode and index a body that has so many names and values.
func (t *Ticket) Values(ctx context.Context, count int64) error {
	if t == nil || count <= fewValues {
		return nil
	}
	return t.enter(ctx, t.control.values, &t.values, count, "requests with thousands of values")
}

// Work waits for the request's turn. It comes after the body is read, so a slow caller takes no turn from others.
func (t *Ticket) Work(ctx context.Context) error {
	if t == nil {
		return nil
	}
	return t.enter(ctx, t.control.requests, &t.request, 1, "requests")
}

// enter refuses with Throttled, which tells a client that nothing was done.
func (t *Ticket) enter(ctx context.Context, g *gate, held *int64, amount int64, what string) error {
	t.KeepConnection()
	err := g.take(ctx, t.scope, amount)
	if errors.Is(err, ErrFull) {
		return fault.New(fault.Throttled, "this server has no room for more %s of scope %q: send fewer at once, or add replicas", what, t.scope)
	}
	if err == nil {
		*held += amount
	}
	return err
}

// KeepConnection keeps the request's connection from being closed to make room for others. Each step does so itself.
func (t *Ticket) KeepConnection() {
	if t != nil && t.connection != nil {
		t.connection.keep()
	}
}

// TryPage reports whether the request may read some bytes of records without waiting.
func (t *Ticket) TryPage(bytes int64) bool {
	if t == nil || bytes <= smallPage || t.stream > 0 || t.request == 0 {
		return true
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	switch {
	case t.closed:
	case t.page > 0:
		// It counts for its largest page. Two that waited for more with some in hand would wait for each other.
		t.control.pages.adjust(t.scope, max(0, bytes-t.page))
		t.page = max(t.page, bytes)
	case t.control.pages.try(t.scope, max(bytes, leastPage)):
		t.page = max(bytes, leastPage)
	default:
		return false
	}
	return true
}

// Page waits until the request may read some bytes of records. It may have begun to write, so a refusal is Unavailable.
func (t *Ticket) Page(ctx context.Context, bytes int64) error {
	if t.TryPage(bytes) {
		return nil
	}
	bytes = max(bytes, leastPage)
	if err := t.control.pages.take(ctx, t.scope, bytes); err != nil {
		return fault.Wrap(err, fault.Unavailable, "this server has no room for more large reads of scope %q: send fewer at once, or lower their limit", t.scope)
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.closed {
		t.control.pages.adjust(t.scope, -bytes)
	} else {
		t.page += bytes
	}
	return nil
}

// Close gives back all that the request holds.
func (t *Ticket) Close() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.closed = true
	t.control.pages.adjust(t.scope, -t.page)
	t.control.requests.adjust(t.scope, -t.request)
	t.control.values.adjust(t.scope, -t.values)
	t.control.bodies.adjust(t.scope, -t.body)
	t.control.streams.adjust(t.scope, -t.stream)
	if t.connection != nil {
		t.connection.rest()
	}
}
