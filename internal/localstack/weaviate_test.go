package localstack_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/memscope/memscope/internal/localstack"
)

func TestWeaviateNeedsItsKeyAndKeepsItsDataAcrossAKill(t *testing.T) {
	weaviate, err := localstack.StartWeaviate(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer weaviate.Stop()
	expect := func(want int, method, path, key, body string) {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), method, weaviate.URL+path, strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		request.Header.Set("Authorization", "Bearer "+key)
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if response.StatusCode != want {
			t.Fatalf("%s %s: got %s, want %d", method, path, response.Status, want)
		}
	}

	expect(http.StatusUnauthorized, http.MethodGet, "/v1/schema", "wrong", "")
	expect(http.StatusOK, http.MethodPost, "/v1/schema", weaviate.APIKey, `{"class": "Kept"}`)
	weaviate.Kill()
	if err := weaviate.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	expect(http.StatusOK, http.MethodGet, "/v1/schema/Kept", weaviate.APIKey, "")
}

func TestAMissingBinaryNamesItsMakeTarget(t *testing.T) {
	_, err := localstack.Binary("absent")
	if err == nil || !strings.Contains(err.Error(), "make bin/absent") {
		t.Fatalf("got %v", err)
	}
}
