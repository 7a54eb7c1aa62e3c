package service

import (
	"cmp"
	"context"
	"strings"

	"github.com/memscope/memscope/dataplane/internal/fault"
	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// WorkflowQuery selects the workflows that meet all of its fields. The zero value selects all.
type WorkflowQuery struct {
	Session, Parent, User, Agent memory.ID
	Status                       memory.Status
	Type                         string
	// Roots selects those that name no parent.
	Roots bool
	// Own selects memscope's own. Under PerUser it needs no user, and then selects those that have none.
	Own bool
}

func (q WorkflowQuery) matching() (store.Filter, error) {
	if q.Roots && q.Parent != "" {
		return store.Filter{}, fault.New(fault.Invalid, "give parent_id or roots, not both")
	}
	var all []store.Condition
	if q.Parent != "" {
		all = append(all, store.Has(childLabel(q.Parent)))
	}
	if q.Session != "" {
		all = append(all, store.Has(linkLabel(q.Session)))
	}
	if q.Status != "" {
		status, err := q.Status.Checked()
		if err != nil {
			return store.Filter{}, err
		}
		all = append(all, store.Labelled{Labels: []string{statusLabel(status)}})
	}
	if q.Type != "" {
		all = append(all, store.Labelled{Labels: []string{typeLabel(q.Type)}})
	}
	if q.Roots {
		all = append(all, store.Labelled{Labels: []string{rootLabel}})
	}
	if q.Own {
		all = append(all, store.Labelled{Labels: []string{ownLabel}})
	}
	return store.Filter{Kinds: []memory.Kind{memory.KindWorkflow}, User: q.User, Agent: q.Agent, Where: store.And(all...)}, nil
}

// permitWorkflows is permitNamed, but lets the workflows that work on the whole scope be read under PerUser too.
func (s *Scope) permitWorkflows(named memory.ID, scopeWide bool) (memory.ID, error) {
	if scopeWide {
		return s.permit(Reader, named)
	}
	return s.permitNamed(Reader, named)
}

// isScopeWide holds for memscope's own workflows, but for those of one session.
func isScopeWide(id memory.ID) bool {
	return strings.HasPrefix(string(id), memory.OwnPrefix) && !strings.HasPrefix(string(id), memory.TypeChat)
}

// Workflows returns a page of workflows, the apps' and memscope's own, newest first.
func (s *Scope) Workflows(ctx context.Context, request WorkflowQuery, paging Paging) (page Page[memory.Workflow], err error) {
	if request.User, err = s.permitWorkflows(request.User, request.Own); err != nil {
		return page, err
	}
	if paging.Filter != "" {
		return page, fault.New(fault.Invalid, "workflows take no filter: select them by session, status, parent, type, user or agent")
	}
	matching, err := request.matching()
	if err != nil {
		return page, err
	}
	if request.User == "" && s.settings.PerUser {
		matching.Where = store.And(matching.Where, store.Owned{By: store.ByUser, IDs: []memory.ID{""}})
	}
	query, err := paging.query(matching, store.LastToFirst)
	if err != nil {
		return page, err
	}
	found, err := list[workflowBody](ctx, s, query)
	page = Page[memory.Workflow]{Items: make([]memory.Workflow, len(found.Items)), Next: found.Next}
	for i, body := range found.Items {
		page.Items[i] = body.shown()
	}
	return page, err
}

// Workflow returns a workflow. A reader who names a user sees only that user's.
func (s *Scope) Workflow(ctx context.Context, id, reader memory.ID) (memory.Workflow, error) {
	reader, err := s.permitWorkflows(reader, isScopeWide(id))
	if err != nil {
		return memory.Workflow{}, err
	}
	found, err := s.workflowOf(ctx, id, reader)
	return found.shown(), err
}

// workflowOf returns a workflow that exists, and that is the user's if one is named.
func (s *Scope) workflowOf(ctx context.Context, id, user memory.ID) (workflowBody, error) {
	found, err := s.storedWorkflow(ctx, id)
	if err := cmp.Or(err, found.checkSeen(id, user)); err != nil {
		return workflowBody{}, err
	}
	return found, nil
}

// checkSeen refuses what storedWorkflow found, if that is nothing or another user's.
func (b workflowBody) checkSeen(id, reader memory.ID) error {
	if b.ID == "" || (reader != "" && reader != b.UserID) {
		return fault.New(fault.NotFound, "workflow %q does not exist", id)
	}
	return nil
}

// storedWorkflow returns the zero body if there is none.
func (s *Scope) storedWorkflow(ctx context.Context, id memory.ID) (workflowBody, error) {
	found, err := fetch[workflowBody](ctx, s, workflowRef(id))
	return found.body, err
}
