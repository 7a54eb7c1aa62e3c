package service

import (
	"cmp"
	"context"
	"math"

	"github.com/memscope/memscope/dataplane/internal/analysis"
	"github.com/memscope/memscope/dataplane/internal/compression"
	"github.com/memscope/memscope/dataplane/internal/embed"
	"github.com/memscope/memscope/dataplane/internal/filter"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
	"github.com/memscope/memscope/dataplane/internal/summary"
)

const (
	sessionSummaryBytes = 400
	// summarySample is about how many messages, evenly spread, the summary of a long session is drawn from.
	summarySample = 200
	// describedMessages bounds what one list reads for the summaries that are not stored yet.
	describedMessages = 3000
)

// extractRef is that of a session's extractive summary. An episode's is not stored.
func extractRef(session memory.ID) store.Ref {
	return store.Ref{Kind: memory.KindSummary, Parent: session}
}

// writtenRef is that of a chat model's summary of an episode, or with none, of the session.
func writtenRef(session, episode memory.ID) store.Ref {
	return store.Ref{Kind: memory.KindSummary, Parent: session, ID: "w" + episode}
}

// summaryRecord has no metadata of its own, so filters judge it by its session's.
func summaryRecord(body memory.Summary, meaning embedded) store.Record {
	labels := filter.Labels(filter.Fields{ID: cmp.Or(body.EpisodeID, body.SessionID), Kind: memory.KindSummary})
	ref, labels := writtenRef(body.SessionID, body.EpisodeID), append(labels, sourceLabel(messageRef(body.SessionID, body.LastMessageID)))
	if body.Model == "" {
		ref, labels = extractRef(body.SessionID), append(labels, extractiveLabel)
	} else if len(meaning.vector) == 0 && body.Text != "" {
		labels = append(labels, pendingLabel)
	}
	return store.Record{
		Ref: ref, Session: body.SessionID, User: body.UserID, Agent: body.AgentID,
		Time: body.Timestamp, Body: encode(body), Terms: analysis.Terms(body.Text), Vector: meaning.vector, Space: meaning.space, Labels: labels,
	}
}

// sampleOf selects messages from all over a session's first turns. The step is odd, or in a dialogue it would hear only one side.
func sampleOf(session memory.Session, turns int64) store.Filter {
	return turnsOf(session, 1, turns, turns/summarySample|1)
}

func (s *Scope) describeOne(ctx context.Context, session tallied) (memory.Session, error) {
	described, err := s.describe(ctx, []tallied{session})
	if err != nil {
		return memory.Session{}, err
	}
	return described[0], nil
}

// describe returns sessions with their summaries. One that is behind its session is made on the spot, and not stored.
func (s *Scope) describe(ctx context.Context, sessions []tallied) ([]memory.Session, error) {
	summaries, written := map[memory.ID]memory.Summary{}, map[memory.ID]memory.Summary{}
	var refs []store.Ref
	for _, session := range sessions {
		if session.MessageCount > 0 {
			refs = append(refs, extractRef(session.ID), writtenRef(session.ID, ""))
		}
	}
	err := lookUp(ctx, s, refs, func(stored memory.Summary, _ store.Entry) error {
		if stored.Model == "" {
			summaries[stored.SessionID] = stored
		} else if stored.Text != "" {
			written[stored.SessionID] = stored
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var behind []tallied
	room := int64(describedMessages)
	for _, session := range sessions {
		if stored, found := written[session.ID]; found && (stored.MessageCount == session.MessageCount || summaries[session.ID].Text == "") {
			summaries[session.ID] = stored
		}
		if stored := summaries[session.ID]; stored.UserID != session.UserID {
			delete(summaries, session.ID) // of the loser of a race for the session
		}
		if summaries[session.ID].MessageCount != session.MessageCount && room > 0 {
			behind, room = append(behind, session), room-min(session.MessageCount, 2*summarySample)
		}
	}
	extracts, err := s.extracts(ctx, pin{}, behind)
	described := make([]memory.Session, len(sessions))
	for i, session := range sessions {
		shown := summaries[session.ID]
		if fresh := extracts[session.ID]; fresh != nil {
			shown = fresh.summary()
		}
		described[i] = session.Session
		described[i].Summary, described[i].SummaryModel, described[i].Topics = shown.Text, shown.Model, append([]string{}, shown.Topics...)
	}
	return described, err
}

// writtenOf returns the chat model's summary of a session, and the last message that it covers. Without one, both are zero.
func (s *Scope) writtenOf(ctx context.Context, session memory.Session) (_ memory.Summary, last source, _ error) {
	if session.MessageCount == 0 {
		return memory.Summary{}, last, nil
	}
	written, err := fetch[memory.Summary](ctx, s, writtenRef(session.ID, ""))
	if err == nil && written.body.Text != "" && written.body.UserID == session.UserID {
		last, err = fetch[messageBody](ctx, s, messageRef(session.ID, written.body.LastMessageID))
	}
	if !last.exists() {
		return memory.Summary{}, last, err
	}
	return written.body, last, err
}

// asWritten returns a compression with the chat model's summary, if that has read all that is folded and is shorter.
// It is never stored so: the model may have read later messages too, which a removal can take.
func (s *Scope) asWritten(ctx context.Context, session memory.Session, state compression.State) (compression.State, error) {
	if state.ThroughID == "" {
		return state, nil
	}
	written, last, err := s.writtenOf(ctx, session)
	if err != nil || !last.exists() || int64(len(written.Text)) >= state.Folded.Bytes {
		return state, err
	}
	through, err := s.store.Get(ctx, messageRef(session.ID, state.ThroughID))
	if err == nil && compareCursors(cursorOf(last.entry), cursorOf(through)) >= 0 {
		state.Summary, state.Model = written.Text, written.Model
	}
	return state, ignoreMissing(err)
}

// extract gathers the extractive summary of one session.
type extract struct {
	summary.Extract
	session tallied
	// centre sums the messages' vectors. It stands for the summary's own, so that one costs no call to an embedder.
	centre []float32
	space  store.Space
}

// extracts reads a sample of each session. The short ones are read together. The pin matters only to their vectors.
func (s *Scope) extracts(ctx context.Context, held pin, sessions []tallied) (map[memory.ID]*extract, error) {
	extracts := map[memory.ID]*extract{}
	var samples []store.Filter
	var short []memory.ID
	for _, session := range sessions {
		if extracts[session.ID] = (&extract{session: session, space: held.inUse().Space}); session.MessageCount > summarySample {
			samples = append(samples, sampleOf(session.Session, session.MessageCount))
		} else {
			short = append(short, session.ID)
		}
	}
	if len(short) > 0 {
		samples = append(samples, store.Of(memory.KindMessage).In(short...))
	}
	for _, sample := range samples {
		err := s.eachMessage(ctx, held, sample, func(body messageBody, vector []float32) {
			if e := extracts[body.SessionID]; body.UserID == e.session.UserID {
				e.read(body, vector)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return extracts, nil
}

func (e *extract) read(body messageBody, vector []float32) {
	e.Read(body.Role, body.Name, turnOf(body, nil).Text)
	if len(e.centre) == 0 {
		e.centre = vector
	} else if len(vector) == len(e.centre) {
		for i, value := range vector {
			e.centre[i] += value
		}
	}
}

func (e *extract) summary() memory.Summary {
	return memory.Summary{
		SessionID: e.session.ID, UserID: e.session.UserID, AgentID: e.session.AgentID, Text: e.Summary(sessionSummaryBytes), Topics: e.Topics(),
		MessageCount: e.session.MessageCount, Timestamp: e.session.UpdatedAt,
	}
}

func (e *extract) meaning() embedded {
	length := float32(math.Sqrt(embed.Similarity(e.centre, e.centre)))
	if length == 0 {
		return embedded{}
	}
	vector := make([]float32, len(e.centre))
	for i, value := range e.centre {
		vector[i] = value / length
	}
	return embedded{vector, e.space}
}
