package faults

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/memscope/memscope/test/faults/history"
)

// readAll reads every session and list, each memory by its id, and by recall each write that had a try fail or lacked the embedder.
func (w *workload) readAll() {
	var reading errgroup.Group
	reading.SetLimit(mostApps)
	asked := map[[5]string]bool{}
	ask := func(action history.Action, of *history.Op, session string, target history.Record) {
		if key := [5]string{string(action), of.Scope, of.User, session, target.Text}; !asked[key] {
			asked[key] = true
			reading.Go(func() error {
				read := history.Op{Action: action, Scope: of.Scope, User: of.User, Session: session, Target: target.Text, Backfilled: true}
				w.do(&read, target.ID, false)
				return nil
			})
		}
	}
	for _, write := range w.writes {
		ask(history.ListSessions, write, "", history.Record{})
		ask(history.ListMemories, write, "", history.Record{})
		if write.Action == history.Append {
			ask(history.ReadHistory, write, write.Session, history.Record{})
		} else {
			for _, record := range write.Records {
				ask(history.GetMemory, write, "", record)
			}
		}
		if last := write.Records[len(write.Records)-1]; write.Lingers > 0 || write.Degraded {
			ask(history.RecallWord, write, "", last)
			ask(history.RecallVector, write, "", last)
		}
	}
	_ = reading.Wait() // None returns an error.
}

type stats struct {
	Sessions, Messages, Memories int
	PendingVectors               int `json:"pending_vectors"`
}

func (w *workload) stats(s scope) (got stats) {
	await(w.t, "the counts of "+s.name, func() bool {
		status, body, _ := send(w.t.Context(), http.MethodGet, w.urls[0]+s.path()+"stats", s.key, nil)
		return status == http.StatusOK && json.Unmarshal(body, &got) == nil
	})
	return got
}

// eraseAll expects the counts to reach zero: what a crash left half done must neither stay nor be counted.
func (w *workload) eraseAll() {
	var settled time.Duration
	for _, write := range w.writes {
		settled = max(settled, write.Settled())
	}
	for _, s := range w.scopes {
		for left := (stats{Sessions: 1}); left != (stats{}) && !w.t.Failed(); {
			last := w.now() > settled
			for _, user := range users {
				w.do(&history.Op{Action: history.Erase, Scope: s.name, User: user}, "", false)
			}
			if left = w.stats(s); last && left != (stats{}) {
				w.t.Errorf("with every user erased, scope %s counts %+v", s.name, left)
			}
		}
	}
}

// finish stops the apps, reads what they left, erases that, and reads again.
func (w *workload) finish() {
	w.stop()
	for _, s := range w.scopes {
		await(w.t, "the vectors that are owed", func() bool { return w.stats(s).PendingVectors == 0 })
	}
	w.readAll()
	w.eraseAll()
	w.readAll()
}

// report fails the test with the first violation of each write, up to a number.
func (w *workload) report() {
	w.stop()
	violations := history.Check(w.history())
	var shown []*history.Op
	for _, v := range violations {
		if cause := append(v.Because, v.Read)[0]; !slices.Contains(shown, cause) && len(shown) < 30 {
			shown = append(shown, cause)
			w.t.Error(v)
		}
	}
	w.t.Logf("%d violations in %d operations", len(violations), len(w.ops))
}
