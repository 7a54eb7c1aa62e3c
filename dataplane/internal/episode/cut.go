// Package episode cuts a session into runs of messages on one topic. It does no I/O.
//
// Each message gets a Mark when it is written, from itself and the few before it alone. So the cost is the same
// for every message, batching changes nothing, and no stored record is ever rewritten.
package episode

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/memscope/memscope/dataplane/internal/analysis"
	"github.com/memscope/memscope/dataplane/internal/memory"
)

const (
	// Lag is how many messages may follow the first of an episode before a mark names it.
	// One message is too little to tell a new topic from an aside.
	Lag = 4
	// Lookback is how many earlier messages a mark depends on.
	Lookback = Lag + compared

	// compared is how many messages before a cut stand for the old topic.
	compared = 6
	// shortest and longest bound an episode's messages. Only a pause makes one shorter.
	shortest, longest = 4, 40
	pause             = 30 * time.Minute
)

// Mark names the latest episode that was known when a message was written. It is stored with the message.
type Mark struct {
	ID memory.ID `json:"id"`
	// Turn is that of the episode's first message.
	Turn int64 `json:"turn"`
}

// Turn is a message as far as episodes care.
type Turn struct {
	Message *memory.Message
	// Number counts the messages of a session from 1.
	Number int64
	Mark   Mark
	// Text and Vector are those of its first chunk.
	Text   string
	Vector []float32

	// index counts the turns that a cutter has seen. The rest is worked out on need.
	index          int
	terms          map[string]bool
	meaning, words likenesses
}

// keywords returns the terms of the turn's keywords.
func (t *Turn) keywords() map[string]bool {
	if t.terms == nil {
		t.terms = map[string]bool{}
		for _, keyword := range analysis.Keywords(t.Text) {
			t.terms[keyword.Term] = true
		}
	}
	return t.terms
}

// opens returns the mark of an episode that starts here.
func (t *Turn) opens() Mark {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d:%s%s", len(t.Message.SessionID), t.Message.SessionID, t.Message.ID))
	return Mark{ID: memory.ID(hex.EncodeToString(sum[:12])), Turn: t.Number}
}

// answersCall holds for a tool's result, which is never parted from its call.
func (t *Turn) answersCall() bool { return t.Message.FromTool() }

// Cutter marks the messages of one session, in order.
type Cutter struct {
	recent []*Turn
}

// Review tells the cutter of a message that has its mark already.
func (c *Cutter) Review(turn Turn) {
	if len(c.recent) > 0 {
		turn.index = c.recent[len(c.recent)-1].index + 1
	}
	c.recent = append(c.recent[max(0, len(c.recent)-Lookback):], &turn)
}

// Next returns the mark of the next message.
func (c *Cutter) Next(turn Turn) Mark {
	c.Review(turn)
	latest := c.recent[len(c.recent)-1]
	latest.Mark = c.mark(latest)
	return latest.Mark
}

func (c *Cutter) mark(latest *Turn) Mark {
	if len(c.recent) == 1 {
		return latest.opens()
	}
	previous := c.recent[len(c.recent)-2]
	current := previous.Mark
	length := latest.Number - current.Turn
	paused := latest.Message.Timestamp.Sub(previous.Message.Timestamp).Abs() >= pause
	// A full episode waits a little for the user's next turn.
	full := length >= longest-shortest && latest.Message.Role == "user"
	if (!latest.answersCall() && (paused || full)) || length >= longest {
		return latest.opens()
	}

	turns := c.recent
	for turns[0].Number < current.Turn {
		turns = turns[1:]
	}
	if at := shiftIn(turns, current); at > 0 {
		return turns[at].opens()
	}
	return current
}
