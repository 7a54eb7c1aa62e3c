package memory

import (
	"time"

	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/internal/age"
)

// Retention says what a prune removes.
type Retention struct {
	Sessions *AgeRule `json:"sessions,omitempty" doc:"Counted from a session's last activity."`
	Memories *AgeRule `json:"memories,omitempty" doc:"Counted from a memory's timestamp."`
	DryRun   bool     `json:"dry_run,omitempty" doc:"Count, and delete nothing."`
}

// AgeRule removes what is older than an age.
type AgeRule struct {
	MaxAge string `json:"max_age" pattern:"^[0-9]+[hdwy]$" example:"30d"`
}

// Cutoffs are the moments before which records go. The zero time keeps all.
type Cutoffs struct {
	Sessions, Memories time.Time
}

// Cutoffs checks every rule before any is used, so that a bad one deletes nothing.
func (r Retention) Cutoffs(now time.Time) (cutoffs Cutoffs, err error) {
	if r.Sessions == nil && r.Memories == nil {
		return Cutoffs{}, fault.New(fault.Invalid, "nothing to prune: give sessions.max_age, memories.max_age or both")
	}
	if cutoffs.Sessions, err = r.Sessions.cutoff(now); err != nil {
		return Cutoffs{}, fault.At(err, "sessions.max_age")
	}
	if cutoffs.Memories, err = r.Memories.cutoff(now); err != nil {
		return Cutoffs{}, fault.At(err, "memories.max_age")
	}
	return cutoffs, nil
}

func (r *AgeRule) cutoff(now time.Time) (time.Time, error) {
	if r == nil {
		return time.Time{}, nil
	}
	maxAge, err := age.Parse(r.MaxAge)
	if err != nil {
		return time.Time{}, fault.New(fault.Invalid, "%v", err)
	}
	return now.Add(-maxAge), nil
}

// Pruned counts what a prune removed, or would remove.
type Pruned struct {
	SessionsDeleted int64 `json:"sessions_deleted"`
	MemoriesDeleted int64 `json:"memories_deleted"`
	BytesFreed      int64 `json:"bytes_freed" doc:"The size of the records as JSON, without their indexes."`
}

// Add counts another prune in.
func (p *Pruned) Add(other Pruned) {
	p.SessionsDeleted += other.SessionsDeleted
	p.MemoriesDeleted += other.MemoriesDeleted
	p.BytesFreed += other.BytesFreed
}
