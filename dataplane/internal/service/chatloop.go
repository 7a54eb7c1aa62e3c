package service

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/memscope/memscope/dataplane/internal/backlog"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
	"github.com/memscope/memscope/internal/pause"
)

// RunChat has the chat models of the scopes in use read their sessions, until ctx ends. No scope waits for another.
func (s *Service) RunChat(ctx context.Context, log logr.Logger) {
	ctx = logr.NewContext(ctx, log)
	s.unread.Work(ctx, backlog.Unbounded, func(scope *Scope) { s.readScope(ctx, log, scope.Name()) })
}

// readScope gives stints while sessions are due, each with the scope's latest settings. A slow stint keeps only its own place.
func (s *Service) readScope(ctx context.Context, log logr.Logger, name string) {
	var stints sync.WaitGroup
	defer stints.Wait()
	var running []unread
	ended := make(chan unread, readTogether)
	for scope := s.unread.Latest(name); scope != nil && ctx.Err() == nil; scope = s.unread.Latest(name) {
		next, err := scope.nextUnread(ctx, store.Of(memory.KindUnread).OlderThan(time.Now()), running)
		if err != nil {
			// The scope may have been put to sleep or deleted since.
			log.V(1).Info("cannot look for pending work", "scope", name, "cause", err.Error())
			return
		}
		for _, mark := range next {
			running = append(running, mark.body)
			stints.Go(func() {
				scope.As(ownActor).runLoggedStint(ctx, log, mark)
				ended <- mark.body
			})
		}
		if len(running) == 0 {
			if waiting, _ := scope.store.Count(ctx, store.Of(memory.KindUnread)); waiting > 0 {
				s.unread.Keep(name)
				s.unread.DueIn(scope, quietPeriod)
			}
			return
		}
		s.unread.Keep(name)
		select {
		case mark := <-ended:
			running = slices.DeleteFunc(running, func(other unread) bool { return other == mark })
		case <-time.After(backlog.Tick):
		}
	}
}

// stint is the state of a chat model's workflow: the mark that it is for.
type stint struct {
	Mark unread    `json:"mark"`
	Due  time.Time `json:"due"`
}

func (r *run) readWithChat(ctx context.Context) (bool, error) {
	if r.settings.Chat == nil {
		return false, nil
	}
	return false, r.runStint(ctx, r.state.Stint.Mark, r.state.Stint.Due)
}

// completeStint runs a stint as its session's workflow, unless another replica is doing so.
func (s *Scope) completeStint(ctx context.Context, mark fetched[unread]) (ran bool, _ error) {
	session, err := s.findChecked(ctx, mark.body.SessionID, nil)
	if err != nil {
		return false, err
	}
	if session == nil || session.UserID != mark.body.UserID {
		return true, s.putWithSession(ctx, mark.body.dueIn(0)) // which takes an orphan back
	}
	// Temporal sees this id, so it must not be a hash that a guess at the session's would confirm.
	id := memory.ID(memory.TypeChat + "." + digest(fmt.Append(nil, session.ID, session.event, session.CreatedAt.UnixMicro())))
	if last, err := s.loadRun(ctx, id); err != nil || (last != nil && !last.ended() && last.leased()) {
		return false, err
	}
	r := s.newRun(id, memory.TypeChat, runState{Stint: &stint{mark.body, mark.entry.Time}})
	r.workflow.UserID, r.workflow.SessionIDs = mark.body.UserID, []memory.ID{mark.body.SessionID}
	err = r.complete(ctx)
	return r.workflow.Status == memory.Completed, err
}

// runLoggedStint pauses unless the stint ran, so that an outage does not rewrite every mark as fast as the store can.
func (s *Scope) runLoggedStint(ctx context.Context, log logr.Logger, mark fetched[unread]) {
	ran, err := s.completeStint(ctx, mark)
	if err != nil && ctx.Err() == nil && s.service.unread.WorthLogging(s) {
		log.Error(err, "having the chat model read a session, and will try again", "scope", s.settings.Name)
	}
	if !ran {
		_ = pause.For(ctx, backlog.Tick)
	}
}
