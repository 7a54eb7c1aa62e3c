package doctor

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/memscope/memscope/client"
	"github.com/memscope/memscope/internal/display"
	"github.com/memscope/memscope/internal/remote"
)

// scopeTimeout leaves time to wake an idle scope, and to count a large one.
const scopeTimeout = time.Minute

var roleInRefusal = regexp.MustCompile(`^(\S+) has the role (\w+) `)

func (r *Report) examineScope(ctx context.Context, scope *remote.Scope) {
	ctx, cancel := context.WithTimeout(ctx, scopeTimeout)
	defer cancel()
	key, _ := scope.Key() // The call below reports a file that is gone.
	stats, err := scope.GetStats(ctx)
	if err != nil {
		r.add(refused(scope, key != "", err))
		return
	}
	r.add(checkRole(ctx, scope, key != ""))
	r.add(ok("scope", fmt.Sprintf("%s is active, with %s", scope.Scope,
		display.Records(client.Imported{Sessions: stats.Sessions, Messages: stats.Messages, Memories: stats.Memories}))))
	// Asking the embedder itself would take a recall, which costs tokens and leaves an audit event.
	var backfill client.Workflow
	if stats.PendingVectors > 0 {
		backfill, _ = scope.GetWorkflow(ctx, "memscope.backfill") // It may not have begun.
	}
	r.add(checkVectors(stats, backfill))
}

func refused(scope *remote.Scope, hasKey bool, err error) Check {
	switch unauthorized := errors.Is(err, client.ErrUnauthorized); {
	case unauthorized && scope.Cluster != nil:
		return fail("key", "the data plane does not know the key for "+scope.Scope,
			"Leave out --url and --token-file if you gave them. Otherwise delete the scope's Secret, and the operator makes a new key.")
	case unauthorized && hasKey:
		return fail("key", "the key does not open "+scope.Scope+", or there is no such scope",
			"Check --scope, and give the token of that scope's Secret or of its folder in --keys. A ServiceAccount's needs the audience memscope.")
	case unauthorized:
		return fail("key", scope.Scope+" takes a key, or there is no such scope", "Check --scope, and give its key in --token-file or MEMSCOPE_TOKEN.")
	case errors.Is(err, client.ErrNotFound), errors.Is(err, client.ErrForeignReply):
		return fail("scope", err.Error(), "Give --url the server's root, or the url of the scope's Secret.")
	case errors.Is(err, client.ErrConflict):
		return fail("scope", err.Error(), "Set the MemoryScope's spec.state to Active.")
	case errors.Is(err, client.ErrThrottled):
		return fail("scope", err.Error(), "Slow its apps down, or raise spec.quota.requestsPerSecond. If the server is full, add replicas or CPU.")
	}
	return fail("scope", err.Error(), "Read the data plane's log. In a cluster, run this with --kubeconfig for the scope's conditions.")
}

// checkRole asks for what only an admin may read. A refusal names the role.
func checkRole(ctx context.Context, scope *remote.Scope, hasKey bool) Check {
	if !hasKey {
		return ok("key", "none is needed, so every caller is an admin")
	}
	var err error
	for _, err = range scope.ListAuditEvents(ctx, client.ListAuditEventsOptions{PageSize: 1}) {
		break
	}
	// Under isolation PerUser, an admin is told to name a user.
	if err == nil || errors.Is(err, client.ErrInvalid) {
		return ok("key", "it has the role admin")
	}
	if failure, is := errors.AsType[*client.Error](err); is {
		if found := roleInRefusal.FindStringSubmatch(failure.Detail); found != nil {
			return ok("key", fmt.Sprintf("%s has the role %s", found[1], found[2]))
		}
	}
	return skip("key", "it opens the scope, and its role is not known: "+err.Error())
}

func checkVectors(stats client.Stats, backfill client.Workflow) Check {
	pending := display.Count(stats.PendingVectors, "vector") + " still to come"
	switch {
	case stats.PendingVectors > 0 && backfill.Error != "":
		return fail("vectors", pending+", and the embedder fails: "+backfill.Error,
			"Check the embedder's endpoint, key and model, and the data plane's log. Until then recall goes by keywords.")
	case stats.PendingVectors > 0:
		return warn("vectors", pending, "Run this again. If the number does not fall, look for the embedder's errors in the data plane's log.")
	case stats.NextEmbeddingModel != "":
		return ok("vectors", "none is pending, and a re-embedding to "+stats.NextEmbeddingModel+" is under way")
	case stats.EmbeddingModel != "":
		return ok("vectors", "none is pending, and the model is "+stats.EmbeddingModel)
	}
	return ok("vectors", "none is pending")
}
