package localstack_test

import (
	"testing"

	"github.com/memscope/memscope/internal/localstack"
)

func TestNoPortIsGivenTwice(t *testing.T) {
	seen := map[string]bool{}
	for range 500 {
		ports, err := localstack.FreePorts(t.Context(), 4)
		if err != nil || len(ports) != 4 {
			t.Fatalf("got the ports %v and %v; want 4", ports, err)
		}
		for _, port := range ports {
			if seen[port] {
				t.Fatalf("port %s was given twice", port)
			}
			seen[port] = true
		}
	}
}
