package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/google/uuid"
	"github.com/weaviate/weaviate-go-client/v4/weaviate/except"
	pb "github.com/weaviate/weaviate/grpc/generated/protocol/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/memscope/memscope/internal/localstack"
	"github.com/memscope/memscope/internal/tenant"
)

const bareCollection = "Bare"

// bare is Weaviate as an app would use it without memscope: an object for each message, with memscope's vector index.
type bare struct {
	*tenant.Cluster
	tenant string
}

// openBare creates the collection and its tenants. Creating those on demand would cost every batch a Raft write.
func openBare(ctx context.Context, server *localstack.Weaviate, tenants []string) (*tenant.Cluster, error) {
	cluster, err := tenant.Connect(tenant.Config{URL: server.URL, GRPC: server.GRPC, APIKey: server.APIKey})
	if err != nil {
		return nil, err
	}
	type object = map[string]any
	id := func(name string) object {
		return object{"name": name, "dataType": []string{"text"}, "tokenization": "field", "indexSearchable": false}
	}
	collection := object{
		"class": bareCollection, "multiTenancyConfig": object{"enabled": true},
		"vectorConfig": object{tenant.Vector: tenant.VectorIndex()},
		"properties": []object{
			{"name": "content", "dataType": []string{"text"}, "indexFilterable": false},
			{"name": "timestamp", "dataType": []string{"date"}, "indexFilterable": false, "indexRangeFilters": true},
			id("message_id"), id("session_id"), id("user_id"), id("role"),
		},
	}
	create := func(path string, body any) error {
		reply, err := cluster.REST.RunREST(ctx, path, http.MethodPost, body)
		return except.CheckResponseDataErrorAndStatusCode(reply, err, http.StatusOK)
	}
	err = create("/schema", collection)
	for _, name := range tenants {
		err = errors.Join(err, create("/schema/"+bareCollection+"/tenants", []object{{"name": name}}))
	}
	if err != nil {
		return nil, errors.Join(err, cluster.Close())
	}
	return cluster, nil
}

// append times one batch, with its vectors made beforehand.
func (b bare) append(ctx context.Context, to session) (time.Duration, error) {
	vectors := make([][]byte, len(to.messages))
	for i, m := range to.messages {
		vectors[i] = encodedVectorOf(m.Content)
	}
	began, text := time.Now(), structpb.NewStringValue
	request := &pb.BatchObjectsRequest{}
	for i, m := range to.messages {
		request.Objects = append(request.Objects, &pb.BatchObject{
			Collection: bareCollection, Tenant: b.tenant, Uuid: uuid.NewSHA1(uuid.Nil, []byte(to.id+" "+m.ID)).String(),
			Vectors: []*pb.Vectors{{Name: tenant.Vector, VectorBytes: vectors[i]}},
			Properties: &pb.BatchObject_Properties{NonRefProperties: &structpb.Struct{Fields: map[string]*structpb.Value{
				"content": text(m.Content), "timestamp": text(m.Timestamp.Format(time.RFC3339Nano)),
				"message_id": text(m.ID), "session_id": text(to.id), "user_id": text(to.user), "role": text(m.Role),
			}}},
		})
	}
	reply, err := b.GRPC.BatchObjects(ctx, request)
	if failures := reply.GetErrors(); len(failures) > 0 {
		err = errors.New(failures[0].GetError())
	}
	return time.Since(began), err
}

// recall times one hybrid query for a user's messages, with its vector made beforehand.
func (b bare) recall(ctx context.Context, query, user string) (time.Duration, error) {
	vector := encodedVectorOf(query)
	began := time.Now()
	reply, err := b.GRPC.Search(ctx, &pb.SearchRequest{
		Collection: bareCollection, Tenant: b.tenant, Limit: recallLimit,
		HybridSearch: &pb.Hybrid{
			Query: query, Properties: []string{"content"}, Alpha: 0.5, VectorBytes: vector, Targets: &pb.Targets{TargetVectors: []string{tenant.Vector}},
		},
		Filters: &pb.Filters{
			Operator: pb.Filters_OPERATOR_EQUAL, Target: &pb.FilterTarget{Target: &pb.FilterTarget_Property{Property: "user_id"}},
			TestValue: &pb.Filters_ValueText{ValueText: user},
		},
		Properties:  &pb.PropertiesRequest{ReturnAllNonrefProperties: true},
		Metadata:    &pb.MetadataRequest{Uuid: true, Score: true},
		Uses_123Api: true, Uses_125Api: true, Uses_127Api: true,
	})
	if err == nil && len(reply.GetResults()) != recallLimit {
		err = fmt.Errorf("the bare query gave %d results", len(reply.GetResults()))
	}
	return time.Since(began), err
}

func encodedVectorOf(text string) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, vectorOf(text)) // Floats have a fixed size.
	return data
}
