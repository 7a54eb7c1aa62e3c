package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/keyed"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
	"github.com/memscope/memscope/internal/pause"
)

const (
	// lease is how long other replicas leave a run to the one that last stored it. It only saves them doing the work twice.
	lease = 6 * time.Second
	// heartbeat is how often a long slice renews its lease, and looks whether it was cancelled.
	heartbeat   = lease / 3
	saveTimeout = 4 * time.Second
)

// errRunOver stops a run whose record has been ended, deleted or used again by another.
var errRunOver = errors.New("the run is over")

// runState is all that a run needs in order to go on, on any replica. Each type has one of the pointers.
type runState struct {
	ID     string    `json:"id"`
	Actor  string    `json:"actor"`
	Holder string    `json:"holder,omitempty"`
	Until  time.Time `json:"until,omitzero"`
	// Code is that of the workflow's error.
	Code fault.Code `json:"code,omitempty"`

	Stint       *stint       `json:"stint,omitempty"`
	Reembedding *reembedding `json:"reembedding,omitempty"`
	Erasure     *erasure     `json:"erasure,omitempty"`
	Pruning     *pruning     `json:"pruning,omitempty"`
	Sweep       *sweep       `json:"sweep,omitempty"`
	// Parent is the run of the workflow's parent.
	Parent string `json:"parent,omitempty"`
}

// loadRun returns nil if there is no such workflow of memscope's own.
func (s *Scope) loadRun(ctx context.Context, id memory.ID) (*run, error) {
	body, err := s.storedWorkflow(ctx, id)
	if err != nil || !body.IsOwn() {
		return nil, err
	}
	return s.runOf(body)
}

func (s *Scope) runOf(body workflowBody) (*run, error) {
	r := &run{workflow: body.Workflow}
	if err := json.Unmarshal(body.Run, &r.state); err != nil {
		return nil, fmt.Errorf("decoding the run of workflow %s: %w", body.ID, err)
	}
	r.Scope = s.As(r.state.Actor)
	return r, nil
}

// runsUnderWay returns some of those that meet a condition.
func (s *Scope) runsUnderWay(ctx context.Context, where store.Condition) (runs []*run, _ error) {
	matching := store.Of(memory.KindWorkflow)
	matching.Where = store.And(store.Has(statusLabel(memory.Running)), ownUnderWay(), where)
	page, err := list[workflowBody](ctx, s, store.Query{Filter: matching, Limit: memory.MaxBatch})
	for _, body := range page.Items {
		r, err := s.runOf(body)
		if err != nil {
			return nil, err
		}
		runs = append(runs, r)
	}
	return runs, err
}

func (r *run) shown() memory.Workflow { return workflowBody{Workflow: r.workflow}.shown() }

func (r *run) leased() bool { return time.Now().Before(r.state.Until) }

// write stores the run whatever its record holds.
func (r *run) write(ctx context.Context) error {
	r.workflow.UpdatedAt = r.now()
	kept := r.state
	if r.ended() {
		kept = kept.withoutInput()
	}
	record := workflowRecord(workflowBody{Workflow: r.workflow, Run: encode(kept)})
	if record.Session != "" {
		return r.putWithSession(ctx, record)
	}
	release, err := r.guardRewrites(ctx, memory.KindWorkflow, keyed.Whole)
	if err != nil {
		return err
	}
	defer release()
	return r.putRecords(ctx, record)
}

// withoutInput drops what callers gave, such as the id of an erased user, which a run that has ended does not need.
func (state runState) withoutInput() runState {
	if state.Erasure != nil {
		state.Erasure = &erasure{Erased: state.Erasure.Erased}
	}
	if state.Pruning != nil {
		state.Pruning = &pruning{Pruned: state.Pruning.Pruned}
	}
	return state
}

// editRun changes a run's record under this replica's lock. If the run is over, it returns errRunOver, with the status.
func (s *Scope) editRun(ctx context.Context, workflow memory.ID, id string, edit func(stored *run)) (memory.Status, error) {
	unlock, err := s.lock(ctx, workflowRef(workflow))
	if err != nil {
		return "", err
	}
	defer unlock()
	stored, err := s.loadRun(ctx, workflow)
	switch {
	case err != nil:
		return "", err
	case stored == nil || stored.state.ID != id:
		return memory.Cancelled, errRunOver
	case stored.ended():
		return stored.workflow.Status, errRunOver
	}
	edit(stored)
	if err = stored.write(ctx); err == nil && stored.ended() && s.settings.Ended != nil {
		s.settings.Ended(stored.workflow.Type, stored.workflow.Status)
	}
	return stored.workflow.Status, err
}

// save stores the run with a lease, unless it is over. A child shows its progress on its parent too, and ends with it.
func (r *run) save(ctx context.Context, until time.Time) error {
	r.state.Holder, r.state.Until = r.service.replicaName(), until
	if r.workflow.ParentID != "" {
		_, err := r.editRun(ctx, r.workflow.ParentID, r.state.Parent, func(parent *run) {
			parent.workflow.Progress, parent.workflow.Error = r.workflow.Progress, r.workflow.Error
			parent.state.Holder, parent.state.Until = r.state.Holder, until
		})
		if errors.Is(err, errRunOver) {
			r.end(memory.Cancelled, "")
		} else if err != nil {
			return err
		}
	}
	status, err := r.editRun(ctx, r.workflow.ID, r.state.ID, func(stored *run) { stored.workflow, stored.state = r.workflow, r.state })
	if errors.Is(err, errRunOver) {
		r.workflow.Status = status
	}
	return err
}

// checkpoint saves the run, and keeps its lease.
func (r *run) checkpoint(ctx context.Context) error { return r.save(ctx, time.Now().Add(lease)) }

// beat keeps a run's lease during a slice, and ends the context that it returns once the run is over.
func (r *run) beat(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	runs := map[memory.ID]string{r.workflow.ID: r.state.ID}
	if r.workflow.ParentID != "" {
		runs[r.workflow.ParentID] = r.state.Parent
	}
	stopBeating := pause.Every(ctx, heartbeat, func(ctx context.Context) {
		for workflow, id := range runs {
			_, err := r.editRun(ctx, workflow, id, func(stored *run) { stored.state.Until = time.Now().Add(lease) })
			if errors.Is(err, errRunOver) {
				cancel(err)
			}
		}
	})
	return ctx, func() { cancel(nil); stopBeating() }
}
