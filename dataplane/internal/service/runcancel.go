package service

import (
	"context"
	"errors"

	"github.com/go-logr/logr"

	"github.com/memscope/memscope/dataplane/internal/audit"
	"github.com/memscope/memscope/dataplane/internal/memory"
)

// CancelWorkflow stops a re-embedding, an erasure or a prune. What it has deleted stays deleted. Doing so again changes nothing.
func (s *Scope) CancelWorkflow(ctx context.Context, id memory.ID) (memory.Workflow, error) {
	if err := s.permitWhole(); err != nil {
		return memory.Workflow{}, err
	}
	found, err := s.workflowOf(ctx, id, "")
	if err == nil && found.Status != memory.Cancelled {
		err = found.CheckCancellable()
	}
	if err != nil || found.Status == memory.Cancelled {
		return found.shown(), err
	}
	r, err := s.runOf(found)
	if err == nil {
		err = s.CancelRun(ctx, r.name())
	}
	if err != nil {
		return memory.Workflow{}, err
	}
	if runner := s.service.Runner; runner != nil {
		if err := runner.Cancel(ctx, r.name()); err != nil {
			// The run ends anyway, when it next reads its record.
			logr.FromContextOrDiscard(ctx).V(1).Info("the runner was not told of a cancellation", "cause", err.Error())
		}
	}
	found, err = s.workflowOf(ctx, id, "")
	return found.shown(), err
}

// CancelRun records that a run is cancelled, unless it is over, and takes back what it had only prepared.
func (s *Scope) CancelRun(ctx context.Context, name Run) error {
	r, err := s.loadRun(ctx, name.Workflow)
	if err != nil || r == nil || r.state.ID != name.ID || r.ended() || r.workflow.HasSwitched() {
		return err
	}
	err = s.audit(ctx, s.operation("", "", audit.WorkflowUpdated.With(audit.Data{"workflow_id": name.Workflow, "status": memory.Cancelled})))
	if err == nil && r.state.Reembedding != nil {
		// First, or another would begin as soon as this one has ended.
		err = s.withhold(ctx, r.state.Reembedding.To.Name)
	}
	if err != nil {
		return err
	}
	return r.abandon(ctx, "")
}

// abandon ends a run as cancelled, with its child.
func (r *run) abandon(ctx context.Context, why string) error {
	cancel := func(stored *run) { stored.end(memory.Cancelled, why) }
	_, err := r.editRun(ctx, r.workflow.ID, r.state.ID, cancel)
	if err != nil || r.state.Reembedding == nil {
		return ignoreOver(err)
	}
	child, err := r.loadRun(ctx, fillID)
	if child != nil {
		_, err = r.editRun(ctx, fillID, child.state.ID, cancel)
	}
	return errors.Join(ignoreOver(err), r.dropNext(ctx))
}
