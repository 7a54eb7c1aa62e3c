package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/memscope/memscope/dataplane/internal/embed"
	"github.com/memscope/memscope/dataplane/internal/store"
)

// Search returns the best matches by terms and the best by vector.
func (s *Store) Search(ctx context.Context, search store.Search) (entries []store.Entry, err error) {
	err = transact(ctx, s.reader, func(tx *sql.Tx) error {
		byTerms, err := matchTerms(ctx, tx, search)
		if err != nil {
			return err
		}
		byVector, err := matchVector(ctx, tx, search)
		if err != nil {
			return err
		}
		rows := slices.Concat(byTerms, byVector)
		slices.Sort(rows)
		entries, err = read(ctx, tx, slices.Compact(rows), true)
		return err
	})
	return entries, err
}

func matchTerms(ctx context.Context, tx *sql.Tx, search store.Search) (rows []int64, err error) {
	if len(search.Terms) == 0 {
		return nil, nil
	}
	matching := selectionOf(search.Filter)
	// Quoted, a term such as "near" is no operator. Terms hold no quotes of their own.
	matching.and("terms MATCH ?", `"`+strings.Join(search.Terms, `" OR "`)+`"`)
	query := "SELECT n FROM terms CROSS JOIN records ON n = terms.rowid WHERE " + matching.where + " ORDER BY bm25(terms), time DESC LIMIT ?"
	err = each(ctx, tx, query, append(matching.args, search.Limit), func(row *sql.Rows) error {
		rows = append(rows, 0)
		return row.Scan(&rows[len(rows)-1])
	})
	return rows, err
}

// matchVector scans every vector that the filter lets through, and holds only the best so far.
func matchVector(ctx context.Context, tx *sql.Tx, search store.Search) ([]int64, error) {
	if len(search.Vector) == 0 {
		return nil, nil
	}
	type match struct {
		row        int64
		similarity float64
	}
	var (
		best   []match
		vector []float32
	)
	trim := func() {
		slices.SortFunc(best, func(a, b match) int { return cmp.Compare(b.similarity, a.similarity) })
		best = best[:min(len(best), search.Limit)]
	}
	matching := selectionOf(search.Filter)
	query := "SELECT n, (SELECT vector FROM vectors WHERE vectors.n = records.n)" + matching.from()
	err := each(ctx, tx, query, matching.args, func(row *sql.Rows) error {
		var n int64
		var data sql.RawBytes
		if err := row.Scan(&n, &data); err != nil || len(data) == 0 {
			return err
		}
		vector = store.DecodeVector(vector[:0], data)
		if best = append(best, match{n, embed.Similarity(search.Vector, vector)}); len(best) >= 4*search.Limit {
			trim()
		}
		return nil
	})
	trim()
	rows := make([]int64, len(best))
	for i, found := range best {
		rows[i] = found.row
	}
	return rows, err
}
