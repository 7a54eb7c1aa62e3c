package childname_test

import (
	"flag"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"

	"github.com/memscope/memscope/internal/childname"
)

// TestMain fixes the seed, so that every run tests the same cases. -rapid.seed picks others.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func TestANameThatFitsIsKept(t *testing.T) {
	owner := strings.Repeat("a", 50)
	if got := childname.Fit(owner, "-x", 52); got != owner+"-x" {
		t.Errorf("got %q", got)
	}
}

func TestEveryOwnerGetsAValidNameOfItsOwn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		owner := strings.Join(rapid.SliceOfN(rapid.StringMatching(`[a-z](-?[0-9])?`), 15, 60).Draw(t, "parts"), ".")
		limit := rapid.IntRange(40, 63).Draw(t, "limit")
		one, other := childname.Fit(owner+"1", "-prune", limit), childname.Fit(owner+"2", "-prune", limit)
		if faults := validation.IsDNS1123Subdomain(one); len(faults) > 0 || len(one) > limit || one == other {
			t.Fatalf("got %q and %q: %v", one, other, faults)
		}
	})
}
