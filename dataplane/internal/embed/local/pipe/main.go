// Command pipe answers each JSON list of texts on its input with a line of their vectors.
// It lets hack/embedbench time the local embedder beside other runtimes.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"github.com/memscope/memscope/dataplane/internal/embed/local"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	embedder, err := local.Open(ctx, local.Options{Progress: os.Stderr})
	if err != nil {
		return err
	}
	for in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout); in.More(); {
		var texts []string
		if err := in.Decode(&texts); err != nil {
			return err
		}
		vectors, err := embedder.EmbedDocuments(ctx, texts)
		if err != nil {
			return err
		}
		if err := out.Encode(vectors); err != nil {
			return err
		}
	}
	return nil
}
