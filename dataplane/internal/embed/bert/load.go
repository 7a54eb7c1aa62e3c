package bert

import (
	"encoding/json"
	"fmt"

	"github.com/memscope/memscope/dataplane/internal/embed/kernel"
	"github.com/memscope/memscope/dataplane/internal/embed/safetensors"
)

// Config is what the encoder needs from a model's config.json.
type Config struct {
	Width      int     `json:"hidden_size"`
	InnerWidth int     `json:"intermediate_size"`
	Layers     int     `json:"num_hidden_layers"`
	Heads      int     `json:"num_attention_heads"`
	Vocabulary int     `json:"vocab_size"`
	Positions  int     `json:"max_position_embeddings"`
	Segments   int     `json:"type_vocab_size"`
	Epsilon    float32 `json:"layer_norm_eps"`

	ModelType    string `json:"model_type"`
	Activation   string `json:"hidden_act"`
	PositionType string `json:"position_embedding_type"`
}

// ParseConfig reads a config.json, and refuses a model that the encoder would run wrongly.
func ParseConfig(data []byte) (Config, error) {
	c := Config{PositionType: "absolute"}
	if err := json.Unmarshal(data, &c); err != nil {
		return Config{}, err
	}
	switch {
	case c.ModelType != "bert" || c.Activation != "gelu" || c.PositionType != "absolute":
		return Config{}, fmt.Errorf("only bert with gelu and absolute positions is supported, not %q with %q and %q",
			c.ModelType, c.Activation, c.PositionType)
	case min(c.Width, c.InnerWidth, c.Layers, c.Heads, c.Vocabulary, c.Positions, c.Segments) <= 0:
		return Config{}, fmt.Errorf("every size must be positive: %+v", c)
	case c.Width%c.Heads != 0 || c.Width/c.Heads%kernel.TileCols != 0 || c.InnerWidth%kernel.TileCols != 0:
		return Config{}, fmt.Errorf("a head's width and intermediate_size must be multiples of %d: %+v", kernel.TileCols, c)
	}
	return c, nil
}

// Load reads the weights of a model whose config came from ParseConfig. Their file must stay open.
func Load(config Config, weights *safetensors.File) (*Encoder, error) {
	return (&loader{config: config, weights: weights}).encoder()
}

func (l *loader) encoder() (*Encoder, error) {
	config := l.config
	words, err := l.weights.Table(l.prefix+"embeddings.word_embeddings.weight", config.Vocabulary, config.Width)
	if err != nil {
		return nil, err
	}
	width, inner := config.Width, config.InnerWidth
	e := &Encoder{
		config:    config,
		words:     words,
		positions: l.table("embeddings.position_embeddings", config.Positions),
		segments:  l.table("embeddings.token_type_embeddings", config.Segments),
		norm:      l.norm("embeddings.LayerNorm"),
	}
	for i := 0; i < config.Layers && l.err == nil; i++ {
		at := fmt.Sprintf("encoder.layer.%d.", i)
		self := at + "attention.self."
		e.layers = append(e.layers, layer{
			project:       l.linear(width, width, self+"query", self+"key", self+"value"),
			merge:         l.linear(width, width, at+"attention.output.dense"),
			attentionNorm: l.norm(at + "attention.output.LayerNorm"),
			expand:        l.linear(width, inner, at+"intermediate.dense"),
			contract:      l.linear(inner, width, at+"output.dense"),
			outputNorm:    l.norm(at + "output.LayerNorm"),
		})
	}
	if l.err != nil {
		return nil, l.err
	}
	return e, nil
}

// loader keeps the first error, and reads nothing after it.
type loader struct {
	config  Config
	weights *safetensors.File
	prefix  string // of every name
	err     error
}

func (l *loader) tensor(name string, shape ...int) (values []float32) {
	if l.err == nil {
		values, l.err = l.weights.Float32(l.prefix+name, shape...)
	}
	return values
}

func (l *loader) table(name string, rows int) kernel.Matrix {
	return kernel.Matrix{Data: l.tensor(name+".weight", rows, l.config.Width), Stride: l.config.Width}
}

func (l *loader) norm(name string) kernel.Norm {
	return kernel.Norm{
		Scale:   l.tensor(name+".weight", l.config.Width),
		Shift:   l.tensor(name+".bias", l.config.Width),
		Epsilon: l.config.Epsilon,
	}
}

// linear joins the named layers, which share an input, into one whose outputs lie side by side.
func (l *loader) linear(in, out int, names ...string) *kernel.Linear {
	var weight, bias []float32
	for _, name := range names {
		weight = append(weight, l.tensor(name+".weight", out, in)...)
		bias = append(bias, l.tensor(name+".bias", out)...)
	}
	if l.err != nil {
		return nil
	}
	return kernel.NewLinear(weight, bias)
}
