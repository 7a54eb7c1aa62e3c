package service

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/memscope/memscope/dataplane/internal/analysis"
	"github.com/memscope/memscope/dataplane/internal/chat"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/recall"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// extractFacts reads each of the session's messages once, so a fact that was deleted does not come back.
func (r *reading) extractFacts(ctx context.Context) error {
	if !r.settings.Chat.Facts || r.session.UserID == "" {
		return nil
	}
	last, err := r.readForFacts(ctx)
	for err == nil {
		var window []source
		if window, err = r.windowAfter(ctx, last); err != nil || len(window) == 0 {
			break
		}
		last = window[len(window)-1]
		if err = r.extractFrom(ctx, window); err == nil {
			err = r.advance(ctx, last, func(p *chatProgress) { p.FactsThroughID, p.FactsThroughTurn = last.body.ID, last.body.Turn })
		}
	}
	return err
}

func (r *reading) extractFrom(ctx context.Context, window []source) error {
	known, err := r.knownFacts(ctx, window)
	if err != nil {
		return err
	}
	texts := make([]string, len(known))
	for i, fact := range known {
		texts[i] = fact.Text
	}
	var extracted []chat.Fact
	passed, err := r.call(ctx, func() (err error) {
		extracted, err = r.model.Extract(ctx, texts, spoken(window))
		return err
	})
	if passed || err != nil {
		return err
	}
	var facts []memory.Memory
	for i, fact := range extracted {
		if !slices.ContainsFunc(texts, func(text string) bool { return strings.EqualFold(text, fact.Text) }) {
			facts, texts = append(facts, r.factOf(fact, i, window, known)), append(texts, fact.Text)
		}
	}
	if len(facts) == 0 {
		return nil
	}
	return r.keepFacts(ctx, facts, window[len(window)-1])
}

// factOf dates a fact from its sources, and derives its id, so that a call that is made again adds nothing.
// The id owes nothing to the text, since it stays in the audit log.
func (r *reading) factOf(fact chat.Fact, number int, window []source, known []memory.Memory) memory.Memory {
	draft := memory.MemoryDraft{Text: fact.Text, SessionID: r.session.ID, UserID: r.session.UserID, AgentID: r.session.AgentID}
	for _, i := range fact.Sources {
		message := window[i].body
		draft.SourceMessageIDs = append(draft.SourceMessageIDs, message.ID)
		if draft.Timestamp == nil || message.Timestamp.After(*draft.Timestamp) {
			draft.Timestamp = &message.Timestamp
		}
	}
	draft.ID = memory.ID("fact-" + digest(encode([]any{draft.UserID, draft.SessionID, draft.SourceMessageIDs, number})))
	m := draft.Memory(r.now())
	for _, i := range fact.Contradicts {
		m.Contradict(known[i])
	}
	return m
}

// knownFacts returns the user's facts that still hold: all of a few, or else the newest and the nearest to some messages.
func (r *reading) knownFacts(ctx context.Context, window []source) ([]memory.Memory, error) {
	facts := ownedBy(r.session.UserID, memory.KindMemory)
	facts.Where = store.Labelled{Labels: []string{factLabel}}
	page, err := r.store.List(ctx, store.Query{Filter: facts, Order: store.NewestFirst, Limit: chat.MaxKnown})
	if err != nil {
		return nil, err
	}
	entries := page.Entries
	if page.Next != nil {
		nearest, err := r.nearestFacts(ctx, facts, window)
		if err != nil {
			return nil, err
		}
		entries = append(nearest, entries...)
	}
	found, err := decodeAll[memory.Memory](entries)
	if err == nil {
		err = r.markSuperseded(ctx, found)
	}
	var known []memory.Memory
	for _, fact := range found {
		repeated := slices.ContainsFunc(known, func(m memory.Memory) bool { return m.ID == fact.ID })
		if fact.SupersededBy == "" && !repeated && len(known) < chat.MaxKnown {
			known = append(known, fact)
		}
	}
	return known, err
}

// nearestFacts returns those of some facts that are nearest to what the user said in a window.
func (r *reading) nearestFacts(ctx context.Context, facts store.Filter, window []source) ([]store.Entry, error) {
	held, err := r.pinned(ctx)
	if err != nil {
		return nil, err
	}
	window = slices.DeleteFunc(slices.Clone(window), func(message source) bool { return message.body.Role != "user" })
	entries := make([]store.Entry, len(window))
	for i, message := range window {
		entries[i] = message.entry
	}
	vectors, err := r.vectorsOf(ctx, held, entries)
	if err != nil {
		return nil, err
	}
	var said extract
	var text strings.Builder
	for i, message := range window {
		said.read(message.body, vectors[i])
		text.WriteString(turnOf(message.body, nil).Text + "\n")
	}
	facts.Kinds = []memory.Kind{memory.KindMemory, memory.KindMemoryChunk}
	search := store.Search{
		Filter: facts, Terms: analysis.QueryTerms(text.String()), Vector: said.meaning().vector, Space: held.inUse().Space, Limit: chat.MaxKnown * 2 / 5,
	}
	if len(search.Terms)+len(search.Vector) == 0 {
		return nil, nil
	}
	if entries, err = r.store.Search(ctx, search); err != nil {
		return nil, err
	}
	return r.withParents(ctx, entries)
}

// withParents puts the memories of the chunks among some entries in their place, at the end.
func (s *Scope) withParents(ctx context.Context, entries []store.Entry) ([]store.Entry, error) {
	chunks, err := chunksAmong(entries)
	if err != nil || len(chunks) == 0 {
		return entries, err
	}
	refs := make([]store.Ref, len(chunks))
	for i, chunk := range chunks {
		refs[i] = chunk.parent()
	}
	entries = slices.DeleteFunc(entries, isChunk)
	err = s.each(ctx, store.Only(refs...), func(parent store.Entry) error {
		entries = append(entries, parent)
		return nil
	})
	return entries, err
}

// keepFacts stores those of the facts that are not stored yet, with their audit events.
func (r *reading) keepFacts(ctx context.Context, facts []memory.Memory, last source) error {
	documents, refs, chunks := make([]*document, len(facts)), make([]store.Ref, len(facts)), make([]string, len(facts))
	for i, fact := range facts {
		documents[i], refs[i], chunks[i] = documentOf(recall.OfMemory(fact)), memoryRef(fact.ID), parentLabel(memoryRef(fact.ID))
	}
	if _, err := r.embedDocuments(ctx, documents); err != nil {
		return err
	}
	put := func() error {
		err := lookUp(ctx, r.Scope, refs, func(stored memory.Memory, _ store.Entry) error {
			documents[slices.Index(refs, memoryRef(stored.ID))] = nil
			return nil
		})
		if err != nil || !slices.ContainsFunc(documents, func(d *document) bool { return d != nil }) {
			return err
		}
		return r.putMemories(ctx, facts, documents, make([]memory.ID, len(facts)))
	}
	undo := func() error {
		return errors.Join(r.deleteInOrder(ctx, store.Only(refs...), chunksWith(chunks...)), r.dropKeyIfErased(ctx))
	}
	return r.keep(ctx, derived{last: last, base: r.progress.check, locks: slices.Clone(refs), put: put, undo: undo})
}

// dropKeyIfErased removes the key that the facts' audit events made for a user whom another replica has just erased.
func (r *reading) dropKeyIfErased(ctx context.Context) error {
	left, err := r.store.Count(ctx, ownedBy(r.session.UserID, memory.KindSession, memory.KindMemory))
	if err != nil || left > 0 {
		return err
	}
	return r.deleteInOrder(ctx, ownedBy(r.session.UserID, memory.KindHashKey))
}
