// Package wordpiece turns text into the token ids of an uncased BERT.
package wordpiece

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	// maxWord is the length in characters beyond which BERT takes a word as unknown.
	maxWord = 100
	// maxText is how many bytes are read. Only endless blanks or one endless word get this far
	// without reaching the limit on tokens.
	maxText = 64 << 10
)

// Tokenizer holds a vocabulary. It is safe for concurrent use.
type Tokenizer struct {
	starts, continuations map[string]int32
	longest               int // bytes in the longest piece
	first, last, unknown  int32
}

// New parses a vocab.txt: one piece to a line, whose number is its id.
func New(vocabulary string) (*Tokenizer, error) {
	t := &Tokenizer{starts: map[string]int32{}, continuations: map[string]int32{}}
	var id int32
	for line := range strings.Lines(vocabulary) {
		piece, continues := strings.CutPrefix(strings.TrimRight(line, "\r\n"), "##")
		if continues {
			t.continuations[piece] = id
		} else {
			t.starts[piece] = id
		}
		t.longest = max(t.longest, len(piece))
		id++
	}
	for _, marker := range []string{"[CLS]", "[SEP]", "[UNK]"} {
		if _, ok := t.starts[marker]; !ok {
			return nil, fmt.Errorf("the vocabulary has no %s", marker)
		}
	}
	t.first, t.last, t.unknown = t.starts["[CLS]"], t.starts["[SEP]"], t.starts["[UNK]"]
	return t, nil
}

// Encode returns [CLS], the first pieces of text, and [SEP]: at most limit ids, and never fewer than those two.
// A marker spelt out in the text is only text.
func (t *Tokenizer) Encode(text string, limit int) []int32 {
	ids := []int32{t.first}
	room := max(limit-1, 1)
	for word := range words(text[:min(len(text), maxText)]) {
		if ids = t.appendWord(ids, word); len(ids) >= room {
			ids = ids[:room]
			break
		}
	}
	return append(ids, t.last)
}

// appendWord takes the longest piece that fits, again and again. A word with any remainder is unknown as a whole.
func (t *Tokenizer) appendWord(ids []int32, word []byte) []int32 {
	before := len(ids)
	if utf8.RuneCount(word) > maxWord {
		return append(ids, t.unknown)
	}
	for pieces := t.starts; len(word) > 0; pieces = t.continuations {
		id, size := longestPiece(pieces, word[:min(len(word), t.longest)])
		if size == 0 {
			return append(ids[:before], t.unknown)
		}
		ids, word = append(ids, id), word[size:]
	}
	return ids
}

func longestPiece(pieces map[string]int32, word []byte) (id int32, size int) {
	for size := len(word); size > 0; size-- {
		if id, ok := pieces[string(word[:size])]; ok {
			return id, size
		}
	}
	return 0, 0
}
