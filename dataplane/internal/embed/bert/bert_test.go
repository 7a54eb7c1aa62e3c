package bert

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/memscope/memscope/dataplane/internal/embed/safetensors"
)

// The arithmetic is checked in package local, against the real model. These tests cover what is refused.

const tiny = `{"model_type": "bert", "hidden_act": "gelu", "hidden_size": 32, "intermediate_size": 64,
	"num_hidden_layers": 1, "num_attention_heads": 2, "vocab_size": 10, "max_position_embeddings": 4, "type_vocab_size": 2}`

func tinyConfig(t *testing.T) Config {
	t.Helper()
	config, err := ParseConfig([]byte(tiny))
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestAModelThatWouldRunWronglyIsRefused(t *testing.T) {
	for change, want := range map[string]string{
		`"model_type": "roberta"`:                    "roberta",
		`"hidden_act": "relu"`:                       "relu",
		`"position_embedding_type": "relative_key"`:  "relative_key",
		`"num_attention_heads": 0`:                   "positive",
		`"num_attention_heads": 4`:                   "multiples of 16",
		`"num_attention_heads": 1152921504606846976`: "multiples of 16",
		`"intermediate_size": 65`:                    "multiples of 16",
	} {
		_, err := ParseConfig([]byte(strings.Replace(tiny, "}", ","+change+"}", 1)))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want it to say %q", change, err, want)
		}
	}
}

func TestMissingWeightsAreNamed(t *testing.T) {
	weights, err := safetensors.Open(bytes.NewReader([]byte("\x02\x00\x00\x00\x00\x00\x00\x00{}")), 10)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Load(tinyConfig(t), weights); err == nil || !strings.Contains(err.Error(), "word_embeddings") {
		t.Errorf("got %v, want it to name the first tensor", err)
	}
}

func TestSequencesThatDoNotFitAreRefused(t *testing.T) {
	e := &Encoder{config: tinyConfig(t)}
	for name, c := range map[string]struct {
		room int
		ids  []int32
	}{
		"no tokens":              {8, nil},
		"beyond the positions":   {8, []int32{1, 1, 1, 1, 1}},
		"beyond the workspace":   {2, []int32{1, 1, 1}},
		"outside the vocabulary": {8, []int32{10}},
	} {
		if _, err := e.Encode(t.Context(), e.NewWorkspace(c.room), []Sequence{{Tokens: c.ids}}, 1); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

func TestACancelledCallRunsNoLayer(t *testing.T) {
	e := &Encoder{config: tinyConfig(t), layers: make([]layer, 1)}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := e.Encode(ctx, e.NewWorkspace(4), nil, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want it cancelled", err)
	}
}

func FuzzConfig(f *testing.F) {
	f.Add(tiny)
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := ParseConfig([]byte(text)); err == nil && c.Width/c.Heads*c.Heads != c.Width {
			t.Errorf("the heads do not share the width evenly: %+v", c)
		}
	})
}
