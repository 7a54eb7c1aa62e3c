package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"time"
)

// growthOn sets a scope of a million messages beside one of 100,000, on one server.
func growthOn(store string) func(context.Context, *bench) ([]row, error) {
	return func(ctx context.Context, b *bench) (rows []row, _ error) {
		s, err := b.startServer(ctx, store, standIn, "small", "large")
		if err != nil {
			return nil, err
		}
		defer s.stop()
		g := growth{
			store: store, large: sized{s, corpusOf(b.size(1_000_000)), "large"}, small: sized{s, corpusOf(b.size(100_000)), "small"},
		}
		for _, stage := range []func(context.Context) ([]row, error){
			g.whole("import", sized.importAll, (*server).settle), g.requests,
			g.whole("export", sized.exportAll, (*server).rest), g.whole("prune", sized.pruneAll, (*server).settle),
		} {
			taken, err := stage(ctx)
			if err != nil {
				return nil, err
			}
			log.Print("\n", table(taken))
			rows = append(rows, taken...)
		}
		return rows, nil
	}
}

type growth struct {
	store        string
	large, small sized
}

// sized is a scope that holds a corpus.
type sized struct {
	*server
	corpus
	scope string
}

func (g growth) name(what string) string {
	return fmt.Sprintf("%s: %s, %s beside %s", g.store, what, count(g.large.messages()), count(g.small.messages()))
}

// request sends the nth of some like requests to a scope, and returns its time.
type request func(sized, context.Context, int) (time.Duration, error)

const requestsEach = 200

// repeated times a read whose files the kernel has just cached, which tells the cost of the disk from that of the work.
// It asks for other records than the plain read does.
func repeated(read request) request {
	return func(s sized, ctx context.Context, n int) (time.Duration, error) {
		if _, err := read(s, ctx, requestsEach+n); err != nil {
			return 0, err
		}
		return read(s, ctx, requestsEach+n)
	}
}

// requests times what an app does all day. Writing comes last, since it sets off work in the background.
func (g growth) requests(ctx context.Context) (rows []row, _ error) {
	flat := atMost(1.5)
	for _, r := range []struct {
		name   string
		send   request
		target *target
	}{
		{"reading the last 20", sized.readLast, flat},
		{"reading the last 20 again", repeated(sized.readLast), nil},
		{"listing 20 sessions", sized.listSessions, flat},
		{"listing one user's sessions", sized.listOwnSessions, flat},
		{"listing one user's sessions again", repeated(sized.listOwnSessions), nil},
		{"one user's recall", sized.recallOne, flat},
		{"one user's recall again", repeated(sized.recallOne), nil},
		{"appending a message", sized.appendOne, flat},
	} {
		large, small, err := inTurns(requestsEach,
			func(n int) (time.Duration, error) { return r.send(g.large, ctx, n) },
			func(n int) (time.Duration, error) { return r.send(g.small, ctx, n) })
		if err != nil {
			return nil, err
		}
		rows = append(rows, row{Measure: g.name(r.name), Ours: large.percentile(50), Baseline: small.percentile(50), Unit: "ms", Target: r.target})
	}
	return rows, nil
}

// scattered picks sessions from all over a scope.
func (s sized) scattered(n int) int { return n * 7919 % s.sessions() }

func (s sized) readLast(ctx context.Context, n int) (time.Duration, error) {
	return s.call(ctx, http.MethodGet, s.scope+"/sessions/"+sessionID(s.scattered(n))+"/messages?order=desc&limit=20", nil, "messages", 20)
}

func (s sized) listSessions(ctx context.Context, _ int) (time.Duration, error) {
	return s.call(ctx, http.MethodGet, s.scope+"/sessions?limit=20", nil, "sessions", 20)
}

func (s sized) listOwnSessions(ctx context.Context, n int) (time.Duration, error) {
	return s.call(ctx, http.MethodGet, s.scope+"/sessions?limit=20&user_id="+s.userOf(s.scattered(n)), nil, "sessions", sessionsPerUser)
}

func (s sized) recallOne(ctx context.Context, n int) (time.Duration, error) {
	query, user := s.question(n)
	return s.recall(ctx, s.scope, query, user)
}

// appendOne dates its message as the others, so that the prune takes it.
func (s sized) appendOne(ctx context.Context, n int) (time.Duration, error) {
	to := s.sessionOfLength(s.scattered(n), messagesPerSession+1)
	to.messages = to.messages[messagesPerSession:]
	to.messages[0].ID = fmt.Sprint("appended", n)
	return s.append(ctx, s.scope, to)
}
