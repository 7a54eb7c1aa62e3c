package wordpiece

import (
	"iter"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// words splits text at blanks, with each punctuation mark and ideograph as a word of its own.
// It reads no further than its caller does, and reuses the slice that it yields.
func words(text string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var word []byte
		flush := func() bool {
			more := len(word) == 0 || yield(word)
			word = word[:0]
			return more
		}
		for r := range folded(text) {
			switch {
			case unicode.IsSpace(r):
				if !flush() {
					return
				}
			case isPunctuation(r) || isIdeograph(r):
				if !flush() {
					return
				}
				if word = utf8.AppendRune(word, r); !flush() {
					return
				}
			default:
				word = utf8.AppendRune(word, r)
			}
		}
		flush()
	}
}

// folded yields text in lower case, without accents, control characters or invalid bytes.
func folded(text string) iter.Seq[rune] {
	return func(yield func(rune) bool) {
		for _, r := range text {
			if isDropped(r) {
				continue
			}
			if r < utf8.RuneSelf {
				if !yield(unicode.ToLower(r)) {
					return
				}
				continue
			}
			for _, part := range norm.NFD.String(string(r)) {
				if !unicode.Is(unicode.Mn, part) && !yield(unicode.ToLower(part)) {
					return
				}
			}
		}
	}
}

func isDropped(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r'
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)
}

// isPunctuation counts ASCII symbols such as $ and +, as BERT does.
func isPunctuation(r rune) bool {
	return unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r)
}

// isIdeograph has the ranges of the reference tokenizer, which are narrower than unicode.Han.
func isIdeograph(r rune) bool {
	return 0x3400 <= r && r <= 0x4DBF || 0x4E00 <= r && r <= 0x9FFF || 0xF900 <= r && r <= 0xFAFF ||
		0x20000 <= r && r <= 0x2A6DF || 0x2A700 <= r && r <= 0x2B81F || 0x2B920 <= r && r <= 0x2CEAF ||
		0x2F800 <= r && r <= 0x2FA1F
}
