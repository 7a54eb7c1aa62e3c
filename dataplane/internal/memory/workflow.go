package memory

import (
	"slices"
	"strings"
	"time"

	"github.com/memscope/memscope/dataplane/internal/fault"
)

// OwnPrefix starts the id and the type of each workflow that memscope runs itself. No app may use it.
const OwnPrefix = "memscope."

// The types of memscope's own workflows. docs/workflows.md describes each.
const (
	TypeSummarise = OwnPrefix + "summarise"
	TypeChat      = OwnPrefix + "chat"
	TypeBackfill  = OwnPrefix + "backfill"
	TypeReembed   = OwnPrefix + "reembed"
	TypeErase     = OwnPrefix + "erase"
	TypePrune     = OwnPrefix + "prune"
)

// CheckNotOwn refuses an app's use of an id or a type that is memscope's.
func CheckNotOwn(field, value string) error {
	if strings.HasPrefix(value, OwnPrefix) {
		return fault.New(fault.Invalid, "%s starts with %q, which is reserved for the workflows that memscope runs itself", field, OwnPrefix)
	}
	return nil
}

// Status is where a workflow, or one of its steps, stands.
type Status string

// The statuses. The last three are ends.
const (
	Pending   Status = "pending"
	Running   Status = "running"
	Completed Status = "completed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Ended reports whether nothing more will happen.
func (s Status) Ended() bool { return s != Pending && s != Running }

// Checked returns the status that a caller means. Temporal spells one of them "canceled".
func (s Status) Checked() (Status, error) {
	switch s {
	case "canceled":
		return Cancelled, nil
	case Pending, Running, Completed, Failed, Cancelled:
		return s, nil
	}
	return s, fault.New(fault.Invalid, "status is %.40q, and must be one of pending, running, completed, failed, cancelled", s)
}

// Workflow is a durable background run: one of memscope's own, or one that an app records.
type Workflow struct {
	ID         ID         `json:"id" nullable:"false"`
	Type       string     `json:"type"`
	Status     Status     `json:"status" enum:"pending,running,completed,failed,cancelled"`
	UserID     ID         `json:"user_id"`
	AgentID    ID         `json:"agent_id"`
	ParentID   ID         `json:"parent_id" doc:"The workflow that delegated this one."`
	SessionIDs []ID       `json:"session_ids" nullable:"false" doc:"The sessions that it is linked to."`
	Steps      []Step     `json:"steps" nullable:"false"`
	Progress   *Fraction  `json:"progress,omitempty"`
	Error      string     `json:"error,omitempty" doc:"Why it failed or, while it runs, why its last try did."`
	Result     Metadata   `json:"result,omitempty" doc:"What it came to, as any JSON object."`
	Metadata   Metadata   `json:"metadata"`
	CreatedAt  time.Time  `json:"created_at"`
	UpdatedAt  time.Time  `json:"updated_at"`
	EndedAt    *time.Time `json:"ended_at,omitempty"`
}

// IsOwn reports whether memscope runs the workflow itself.
func (w Workflow) IsOwn() bool { return strings.HasPrefix(w.Type, OwnPrefix) }

// SwitchStep is the step after which a re-embedding cannot be taken back.
const SwitchStep = "switch"

// FollowsWrites reports whether the workflow is one of memscope's own that nobody asks for, and that would only start again.
func (w Workflow) FollowsWrites() bool {
	return w.Type == TypeSummarise || w.Type == TypeChat || w.Type == TypeBackfill
}

// HasSwitched reports whether the workflow is a re-embedding whose model is in use by now.
func (w Workflow) HasSwitched() bool {
	return w.Type == TypeReembed && slices.ContainsFunc(w.Steps, func(step Step) bool { return step.Name == SwitchStep && step.Status == Completed })
}

// Cancellable reports whether memscope can be told to stop the workflow.
func (w Workflow) Cancellable() bool { return w.CheckCancellable() == nil }

// CheckCancellable says why not.
func (w Workflow) CheckCancellable() error {
	switch {
	case !w.IsOwn():
		return fault.New(fault.Conflict, "workflow %q is run by an app: stop it there, and record that with a PATCH of its status", w.ID)
	case w.Status.Ended():
		return fault.New(fault.Conflict, "workflow %q has %s already", w.ID, w.Status)
	case w.ParentID != "":
		return fault.New(fault.Conflict, "workflow %q is part of %q: cancel that one", w.ID, w.ParentID)
	case w.HasSwitched():
		return fault.New(fault.Conflict, "workflow %q has switched over, and is only finishing: set the model back to undo it", w.ID)
	case w.FollowsWrites():
		return fault.New(fault.Conflict, "workflow %q follows from writes, and would start again: change the scope's spec instead", w.ID)
	}
	return nil
}

// Step is one stage of a workflow.
type Step struct {
	Name      string     `json:"name"`
	Status    Status     `json:"status" enum:"pending,running,completed,failed,cancelled"`
	StartedAt *time.Time `json:"started_at,omitempty"`
	EndedAt   *time.Time `json:"ended_at,omitempty"`
}

// Fraction is how much of its work a workflow has done, in units of its own.
type Fraction struct {
	Done  int64 `json:"done"`
	Total int64 `json:"total" doc:"Zero if it is not known."`
}
