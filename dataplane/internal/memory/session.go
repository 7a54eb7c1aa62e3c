package memory

import (
	"cmp"
	"time"

	"github.com/memscope/memscope/dataplane/internal/fault"
)

// Session is one conversation.
type Session struct {
	ID           ID        `json:"id" nullable:"false"`
	UserID       ID        `json:"user_id"`
	AgentID      ID        `json:"agent_id"`
	Metadata     Metadata  `json:"metadata"`
	CreatedAt    time.Time `json:"created_at"`
	UpdatedAt    time.Time `json:"updated_at" doc:"The last activity: the newest message's timestamp, or the creation of an empty session."`
	MessageCount int64     `json:"message_count"`
	Summary      string    `json:"summary" doc:"What the session is about."`
	SummaryModel string    `json:"summary_model,omitempty" doc:"The chat model that wrote the summary and the topics. Extractive ones have none."`
	Topics       []string  `json:"topics" nullable:"false"`
	Usage        Usage     `json:"usage" doc:"The sum of what its messages report."`
}

// SessionDraft is what a caller says about a session.
type SessionDraft struct {
	UserID   ID       `json:"user_id,omitempty"`
	AgentID  ID       `json:"agent_id,omitempty"`
	Metadata Metadata `json:"metadata,omitempty"`
}

// Validate checks the draft against the limits.
func (d SessionDraft) Validate() error {
	return checkSize("the session's metadata", len(d.Metadata))
}

// Session returns the session that the draft describes.
func (d SessionDraft) Session(id ID, created time.Time) Session {
	return Session{
		ID: id, UserID: d.UserID, AgentID: d.AgentID, Metadata: cmp.Or(d.Metadata, noMetadata), CreatedAt: created, UpdatedAt: created,
	}
}

// Unclaimed reports whether the session has neither a user nor messages, so that the first user to write becomes its own.
func (s Session) Unclaimed() bool {
	return s.UserID == "" && s.MessageCount == 0
}

// ClaimedBy returns an unclaimed session with the claim's user, and whatever else of the claim it lacks.
func (s Session) ClaimedBy(claim Session) Session {
	s.UserID, s.AgentID = claim.UserID, cmp.Or(s.AgentID, claim.AgentID)
	if s.Metadata == noMetadata {
		s.Metadata = claim.Metadata
	}
	return s
}

// Adopt returns a memory that names the session, with the session's user. A session with no user takes anyone's.
func (s Session) Adopt(m Memory) (Memory, error) {
	if s.UserID != "" && m.UserID != "" && m.UserID != s.UserID {
		return m, fault.New(fault.Conflict, "session %q and a memory that names it would belong to different users", s.ID)
	}
	m.UserID = cmp.Or(m.UserID, s.UserID)
	return m, nil
}

// Admit refuses a write by any user but the session's own. A write that names no user is made as the session's.
// The message does not name the owner, who is none of the writer's business.
func (s Session) Admit(user ID) error {
	switch {
	case user == "" || user == s.UserID || s.Unclaimed():
		return nil
	case s.UserID == "":
		return fault.New(fault.Conflict, "session %q was written with no user, so user %q cannot write to it", s.ID, user)
	}
	return fault.New(fault.Conflict, "session %q belongs to another user than %q", s.ID, user)
}

// Tally sums up a set of records.
//
// A session's record caches the tally of its messages. Writers on two replicas can overwrite each other's,
// and a crash can leave one behind. But a write either adds messages or removes some, so a tally whose Count
// equals the number of stored messages covers them all.
type Tally struct {
	Count  int64     `json:"count"`
	Bytes  int64     `json:"bytes"`
	Last   Position  `json:"last"`
	Newest time.Time `json:"newest"`
	// Usage is summed by the service. A store only keeps it.
	Usage Usage `json:"usage,omitzero"`
}

// Same reports whether two tallies are of the same records.
func (t Tally) Same(other Tally) bool {
	return t.Count == other.Count && t.Bytes == other.Bytes && t.Last == other.Last && t.Newest.Equal(other.Newest)
}

// Add returns the tally with one more record in it.
func (t Tally) Add(bytes int, position Position, timestamp time.Time) Tally {
	timestamp = timestamp.Truncate(time.Microsecond)
	if t.Count == 0 || timestamp.After(t.Newest) {
		t.Newest = timestamp
	}
	t.Count++
	t.Bytes += int64(bytes)
	t.Last = max(t.Last, position)
	return t
}
