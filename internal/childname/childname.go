// Package childname names a Kubernetes object after its owner, within a limit on length.
package childname

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// Fit returns owner+suffix. Where that is longer than limit, it shortens owner
// and adds a hash of the whole, so that long names with one prefix stay apart.
func Fit(owner, suffix string, limit int) string {
	if len(owner)+len(suffix) <= limit {
		return owner + suffix
	}
	sum := sha256.Sum256([]byte(owner))
	tail := "-" + hex.EncodeToString(sum[:5]) + suffix
	// A cut just after a dot would leave ".-", which no name may hold.
	return strings.TrimRight(owner[:limit-len(tail)], ".-") + tail
}
