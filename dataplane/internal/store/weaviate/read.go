package weaviate

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/weaviate/weaviate/entities/models"
	pb "github.com/weaviate/weaviate/grpc/generated/protocol/v1"
	"golang.org/x/sync/errgroup"

	"github.com/memscope/memscope/dataplane/internal/store"
	"github.com/memscope/memscope/internal/tenant"
)

// largeSlice is how many large bodies are fetched at once. It keeps a reply under gRPC's limit
// even if every byte of them needed escaping.
const largeSlice = 12

// Get reads the object itself rather than an index, so it also finds one whose rewrite a crash interrupted.
func (s *Store) Get(ctx context.Context, ref store.Ref) (store.Entry, error) {
	var objects []*models.Object
	err := s.call(ctx, func(ctx context.Context) (err error) {
		objects, err = s.data.ObjectsGetter().WithClassName(tenant.Collection).WithTenant(s.tenant).
			WithID(objectID(ref)).WithVector().Do(ctx)
		if tenant.StatusCode(err) == http.StatusNotFound {
			objects, err = nil, nil
		}
		return err
	})
	if err != nil {
		return store.Entry{}, err
	}
	if len(objects) == 0 {
		return store.Entry{}, store.ErrNotFound
	}
	var found properties
	if err := reshape(objects[0].Properties, &found); err != nil {
		return store.Entry{}, err
	}
	return found.entry(objects[0].Vectors[tenant.Vector])
}

// reshape reads one of the client's untyped replies into a struct.
func reshape(reply, into any) error {
	data, err := json.Marshal(reply)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// List pages by a sort key, since Weaviate's offsets stop at 10,000 and its own cursor takes no filter.
func (s *Store) List(ctx context.Context, query store.Query) (store.Page, error) {
	sortProp, beyond := tenant.PropPosition, pb.Filters_OPERATOR_LESS_THAN
	switch query.Order {
	case store.FirstToLast:
		beyond = pb.Filters_OPERATOR_GREATER_THAN
	case store.NewestFirst:
		sortProp = tenant.PropTime
	case store.LastToFirst, store.Unordered:
	}
	var after []*pb.Filters
	if query.After != nil {
		after = append(after, join(pb.Filters_OPERATOR_OR,
			compare(sortProp, beyond, query.After.Key),
			join(pb.Filters_OPERATOR_AND,
				compare(sortProp, pb.Filters_OPERATOR_EQUAL, query.After.Key),
				compare(tenant.PropTie, beyond, query.After.Tie))))
	}
	request := withEntries(s.request(filterOf(query.Filter, after...), query.Limit+1), query.Vectors)
	if query.Order != store.Unordered {
		ascending := query.Order == store.FirstToLast
		request.SortBy = []*pb.SortBy{{Path: []string{sortProp}, Ascending: ascending}, {Path: []string{tenant.PropTie}, Ascending: ascending}}
	}

	results, err := s.search(ctx, request)
	if err != nil {
		return store.Page{}, err
	}
	sizes := make([]int, len(results))
	for i, result := range results {
		sizes[i] = sizeOf(result)
	}
	fits := query.Fits(sizes)
	entries, err := s.entries(ctx, results[:fits], query.Vectors)
	if err == nil && fits > 0 && len(entries) == 0 {
		// The whole page was deleted between the two reads, and an empty page would end the list.
		return s.List(ctx, query)
	}
	return query.Page(entries, fits < len(results)), err
}

// Search asks by terms and by vector at once. Weaviate's hybrid search would fuse the two by its own rule,
// and the stores must rank alike.
func (s *Store) Search(ctx context.Context, search store.Search) ([]store.Entry, error) {
	var byTerms, byVector []*pb.SearchResult
	group, groupCtx := errgroup.WithContext(ctx)
	if len(search.Terms) > 0 {
		group.Go(func() (err error) {
			request := s.request(filterOf(search.Filter), search.Limit)
			byTerms, err = s.search(groupCtx, withEntries(withTerms(request, search.Terms), true))
			return err
		})
	}
	if len(search.Vector) > 0 {
		group.Go(func() (err error) {
			request := s.request(filterOf(search.Filter, hasKey(vectorKey)), search.Limit)
			byVector, err = s.search(groupCtx, withEntries(withVector(request, search.Vector), true))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return s.entries(ctx, distinct(slices.Concat(byTerms, byVector)), true)
}

func idOf(result *pb.SearchResult) string {
	return result.GetMetadata().GetId()
}

func distinct(results []*pb.SearchResult) []*pb.SearchResult {
	seen := make(map[string]bool, len(results))
	return slices.DeleteFunc(results, func(result *pb.SearchResult) bool {
		repeated := seen[idOf(result)]
		seen[idOf(result)] = true
		return repeated
	})
}

// entries decodes results, and fetches the large bodies that they came without.
func (s *Store) entries(ctx context.Context, results []*pb.SearchResult, vectors bool) ([]store.Entry, error) {
	large := slices.DeleteFunc(slices.Clone(results), func(result *pb.SearchResult) bool { return sizeOf(result) <= largeBody })
	whole := make(map[string]*pb.SearchResult, len(large))
	for slice := range slices.Chunk(large, largeSlice) {
		request := withEntries(s.request(anyOf(idProp, slice, idOf), len(slice)), vectors)
		request.Properties.NonRefProperties = append(request.Properties.NonRefProperties, tenant.PropLarge)
		fetched, err := s.search(ctx, request)
		if err != nil {
			return nil, err
		}
		for _, result := range fetched {
			whole[idOf(result)] = result
		}
	}

	var entries []store.Entry
	for _, result := range results {
		if sizeOf(result) > largeBody {
			if result = whole[idOf(result)]; result == nil {
				continue // deleted meanwhile
			}
		}
		entry, err := entryOf(result)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// request returns a search for the ids of the objects that match.
func (s *Store) request(filter *pb.Filters, limit int) *pb.SearchRequest {
	return &pb.SearchRequest{
		Collection: tenant.Collection, Tenant: s.tenant, Filters: filter, Limit: uint32(limit),
		Properties: &pb.PropertiesRequest{NonRefProperties: []string{tenant.PropKind}},
		Metadata:   &pb.MetadataRequest{Uuid: true},
		// Without these, values come back in forms that lose an integer's digits.
		Uses_123Api: true, Uses_125Api: true, Uses_127Api: true,
	}
}

func withEntries(request *pb.SearchRequest, vectors bool) *pb.SearchRequest {
	request.Properties.NonRefProperties = append(request.Properties.NonRefProperties,
		tenant.PropTime, tenant.PropPosition, tenant.PropTie, tenant.PropSize, tenant.PropBody, tenant.PropTally)
	if vectors {
		request.Metadata.Vectors = []string{tenant.Vector}
	}
	return request
}

func withTerms(request *pb.SearchRequest, terms []string) *pb.SearchRequest {
	request.Bm25Search = &pb.BM25{Query: strings.Join(terms, " "), Properties: []string{tenant.PropTerms}}
	return request
}

func withVector(request *pb.SearchRequest, vector []float32) *pb.SearchRequest {
	request.NearVector = &pb.NearVector{
		VectorBytes: store.EncodeVector(vector),
		Targets:     &pb.Targets{TargetVectors: []string{tenant.Vector}},
	}
	return request
}

func (s *Store) search(ctx context.Context, request *pb.SearchRequest) (results []*pb.SearchResult, err error) {
	err = s.call(ctx, func(ctx context.Context) error {
		reply, err := s.cluster.GRPC.Search(ctx, request)
		if err != nil && strings.Contains(err.Error(), "quantizer not initialized") {
			return nil // the answer of a tenant that holds no vector yet
		}
		results = reply.GetResults()
		return err
	})
	return distinct(results), err
}
