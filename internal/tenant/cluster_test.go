package tenant_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/memscope/memscope/internal/tenant"
)

func TestAGatewaysPathIsCalledAsItWasWritten(t *testing.T) {
	const prefix = "/100%25/a%2Fb%3F"
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write([]byte(r.URL.EscapedPath())) }))
	defer gateway.Close()
	cluster, err := tenant.Connect(tenant.Config{URL: gateway.URL + prefix + "/", GRPC: gateway.Listener.Addr().String()})
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	reply, err := cluster.REST.RunREST(t.Context(), "/meta", http.MethodGet, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := string(reply.Body), prefix+"/v1/meta"; got != want {
		t.Errorf("called %s; want %s", got, want)
	}
}
