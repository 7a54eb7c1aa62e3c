package local

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/memscope/memscope/dataplane/internal/embed/bert"
	"github.com/memscope/memscope/dataplane/internal/embed/hub"
	"github.com/memscope/memscope/dataplane/internal/embed/safetensors"
	"github.com/memscope/memscope/dataplane/internal/embed/wordpiece"
)

const (
	repo = "sentence-transformers/all-MiniLM-L6-v2"
	// maxTokens is where sentence-transformers cuts a text for this model, [CLS] and [SEP] included.
	maxTokens = 256

	configFile  = "config.json"
	vocabFile   = "vocab.txt"
	weightsFile = "model.safetensors"
)

// pinned holds for folders too: other weights under the same name would spoil a scope's vectors unnoticed.
func pinned() hub.Model {
	return hub.Model{
		Repo:     repo,
		Revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
		Files: []hub.File{{
			Name:   configFile,
			Size:   612,
			SHA256: "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
			Blob:   "72b987fd805cfa2b58c4c8c952b274a11bfd5a00",
		}, {
			Name:   vocabFile,
			Size:   231_508,
			SHA256: "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
			Blob:   "fb140275c155a9c7c5a3b3e0e77a9e839594a938",
		}, {
			Name:   weightsFile,
			Size:   90_868_376,
			SHA256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
			Blob:   "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
		}},
	}
}

// Options says where the model is. The zero value downloads it once, quietly.
type Options struct {
	// Dir is a folder that holds the model. Empty means the hub's cache.
	Dir string
	// Progress is told how a download is going. Nil means quiet.
	Progress io.Writer
}

// Open checks and loads the model, downloading it first if need be.
func Open(ctx context.Context, opts Options) (*Embedder, error) {
	paths, err := locate(ctx, opts)
	if err != nil {
		return nil, withWaysOut(err)
	}
	e, err := load(paths)
	if err != nil {
		return nil, withWaysOut(err)
	}
	return e, nil
}

func withWaysOut(err error) error {
	return fmt.Errorf("the local embedder cannot load %s: %w; or pass --model-dir DIR with a folder that holds %s, %s and %s, "+
		"or --embedder none to recall by keywords alone", repo, err, configFile, vocabFile, weightsFile)
}

func locate(ctx context.Context, opts Options) (hub.Paths, error) {
	if opts.Dir != "" {
		return hub.InFolder(opts.Dir, pinned())
	}
	client, err := hub.FromEnvironment()
	if err != nil {
		return nil, err
	}
	client.Progress = opts.Progress
	return client.Fetch(ctx, pinned())
}

func load(paths hub.Paths) (*Embedder, error) {
	vocabulary, err := os.ReadFile(paths[vocabFile])
	if err != nil {
		return nil, err
	}
	tokenizer, err := wordpiece.New(string(vocabulary))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", vocabFile, err)
	}
	settings, err := os.ReadFile(paths[configFile])
	if err != nil {
		return nil, err
	}
	config, err := bert.ParseConfig(settings)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", configFile, err)
	}
	encoder, err := loadEncoder(config, paths[weightsFile])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", weightsFile, err)
	}
	return newEmbedder(tokenizer, encoder, config.Width), nil
}

func loadEncoder(config bert.Config, path string) (*bert.Encoder, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	weights, err := safetensors.Open(file, info.Size())
	if err != nil {
		return nil, err
	}
	return bert.Load(config, weights)
}
