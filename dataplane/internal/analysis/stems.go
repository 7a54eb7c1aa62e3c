package analysis

import (
	"hash/maphash"
	"strings"
	"sync/atomic"

	"github.com/kljensen/snowball/english"
)

// Stemming a word takes far longer than looking it up. Each word has one slot, which the latest to come holds.
var (
	stems    [1 << 16]atomic.Pointer[Keyword]
	stemSeed = maphash.MakeSeed()
)

// Stem returns the term of a word in lower case.
func Stem(word string) string {
	for i := range len(word) {
		if word[i] < 'a' || word[i] > 'z' {
			return word
		}
	}
	slot := &stems[maphash.String(stemSeed, word)%uint64(len(stems))]
	known := slot.Load()
	if known == nil || known.Word != word {
		word = strings.Clone(word) // or it would keep its whole text in memory
		known = &Keyword{word, english.Stem(baseForm(word), true)}
		slot.Store(known)
	}
	return known.Term
}
