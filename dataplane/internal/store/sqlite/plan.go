package sqlite

import (
	"context"
	"slices"

	"github.com/memscope/memscope/dataplane/internal/memory"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// fewRows is how many records may have a label before a walk in time order, which stops at its limit, is the better start.
const fewRows = 10_000

// handful is the same where a user or a session already narrows the walk.
const handful = 100

// plan returns a filter's selection, started from labels where those lead to fewer rows than its index does.
func (s *Store) plan(ctx context.Context, filter store.Filter) (selection, error) {
	matching := selectionOf(filter)
	if matching.index == "by_ref" {
		return matching, nil
	}
	if rare := rareIn(filter); rare.Rare {
		return matching.among(candidates(rare, filter.Kinds)), nil
	}
	best, fewest := matching, fewRows
	if matching.index == "by_user" || matching.index == "by_session" {
		fewest = handful
	}
	for _, conjunct := range store.Conjuncts(filter.Where) {
		query, args := candidates(conjunct, filter.Kinds)
		if query == "" {
			continue
		}
		rows, err := s.countUpTo(ctx, fewest, query, args)
		if err != nil {
			return matching, err
		}
		if rows < fewest {
			best, fewest = matching.among(query, args), rows
		}
	}
	return best, nil
}

// planInOrder is plan, but with an index in the query's order where that saves sorting many rows.
func (s *Store) planInOrder(ctx context.Context, query store.Query) (selection, error) {
	if rare := rareIn(query.Filter); len(rare.Labels) == 1 && len(query.Filter.Refs) == 0 && query.Order == store.Unordered {
		return selectionOf(query.Filter).along(rare.Labels[0]), nil
	}
	matching, err := s.plan(ctx, query.Filter)
	switch {
	case err != nil, matching.index == "", matching.index == "by_ref", query.Order == store.Unordered:
	case matching.index == "by_session":
		if query.Order == store.NewestFirst && !slices.Contains(query.Filter.Kinds, memory.KindMessage) {
			matching.index = "by_session_time"
			matching.and(noMessage)
		}
	case query.Order != store.NewestFirst:
		fields := query.Filter.Tightened()
		fields.Where = nil // which no index holds
		indexed := selectionOf(fields)
		var rows int
		if rows, err = s.countUpTo(ctx, fewRows, "SELECT n"+indexed.from(), indexed.args); rows == fewRows {
			matching.index = "by_position"
		}
	}
	return matching, err
}

// rareIn returns the first rare labels that a filter requires, or the zero value.
func rareIn(filter store.Filter) store.Labelled {
	for _, conjunct := range store.Conjuncts(filter.Where) {
		if c, ok := conjunct.(store.Labelled); ok && c.Rare {
			return c
		}
	}
	return store.Labelled{}
}

// along returns the selection that follows a label's rows one by one. So it can stop at a limit, where among first lists them all.
func (s selection) along(label string) selection {
	s.index, s.before = "", "(SELECT n AS labelled, label AS followed FROM labels) CROSS JOIN "
	s.and("n = labelled AND followed = ?", label)
	return s
}

func (s *Store) countUpTo(ctx context.Context, limit int, query string, args []any) (rows int, err error) {
	err = s.reader.QueryRowContext(ctx, "SELECT count(*) FROM ("+query+" LIMIT ?)", append(args, limit)...).Scan(&rows)
	return rows, explain(err)
}

// candidates returns a query for the numbers of all the rows that may meet a condition, if its labels tell.
func candidates(condition store.Condition, kinds []memory.Kind) (query string, args []any) {
	switch c := condition.(type) {
	case store.Labelled:
		return "SELECT n FROM labels WHERE label" + inList, []any{list(c.Labels)}
	case store.Inherited:
		if query, args = candidates(c.Where, kinds); query == "" {
			return "", nil
		}
		heirs := selection{where: "parent.kind = ?", args: []any{string(memory.KindSession)}}
		in(&heirs, "heir.kind", kinds, func(kind memory.Kind) any { return string(kind) })
		return query + " UNION ALL SELECT heir.n FROM (" + query + ") AS own CROSS JOIN records AS parent ON parent.n = own.n" +
				" CROSS JOIN records AS heir INDEXED BY by_session ON heir.session = parent.session WHERE " + heirs.where,
			slices.Concat(args, args, heirs.args)
	}
	return "", nil
}

// among returns the selection started from the rows whose numbers a query gives.
func (s selection) among(query string, args []any) selection {
	s.index, s.args = "", slices.Clip(s.args)
	s.and("n IN ("+query+")", args...)
	return s
}
