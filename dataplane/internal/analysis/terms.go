// Package analysis turns text into terms, keywords, sentences and chunks. Both stores get its terms, so that they answer alike.
package analysis

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const (
	// maxTermRunes cuts hashes and base64, whose start is enough to find them by.
	maxTermRunes = 40
	// maxQueryTerms bounds the cost of a query that is a whole document.
	maxQueryTerms = 128
)

// Terms returns the terms by which a text is found. They are stored, so changing them changes the format.
//
// Words lose their case and accents, and are stemmed as English. A compound such as INV-2041 or userName gives
// its parts and itself. A script with no spaces gives each character and each pair.
func Terms(text string) []string {
	var terms []string
	Words(text, func(word string) { terms = append(terms, Stem(word)) })
	return terms
}

// QueryTerms returns the distinct terms of a query, without its stop words unless it has no others.
func QueryTerms(query string) []string {
	var meaningful, stops []string
	seen := map[string]bool{}
	Words(query, func(word string) {
		list := &meaningful
		if IsStopWord(word) {
			list = &stops
		}
		if term := Stem(word); !seen[term] && len(*list) < maxQueryTerms {
			seen[term] = true
			*list = append(*list, term)
		}
	})
	if len(meaningful) == 0 {
		return stops
	}
	return meaningful
}

// IsStopWord reports whether a word in lower case is too common in English to search by.
func IsStopWord(word string) bool {
	switch word {
	case "would", "could", "d", "ll", "m", "re", "ve": // the last are what remains of contractions
		return true
	}
	return english.IsStopWord(word)
}

// Words calls emit with each word of a text, in lower case.
func Words(text string, emit func(string)) {
	rest := withoutAccents(text)
	for rest != "" {
		if length := plainWord(rest); length > 0 {
			emit(strings.ToLower(rest[:length]))
			rest = strings.TrimPrefix(rest[length:], " ")
			continue
		}
		first, width := utf8.DecodeRuneInString(rest)
		switch {
		case isUnspaced(first):
			run := prefix(rest, func(r rune) bool { return isUnspaced(r) || unicode.IsMark(r) })
			characters(run, emit)
			width = len(run)
		case unicode.IsLetter(first) || unicode.IsNumber(first):
			run := prefix(rest, func(r rune) bool { return isWordRune(r) || r == '-' || r == '_' })
			compound(run, emit)
			width = len(run)
			if sign := signAfter(rest[width:]); sign != "" {
				emit(fold(strings.Map(withoutJoiner, run)) + sign)
			}
		case unicode.Is(unicode.So, first) && first != utf8.RuneError:
			emit(string(first)) // an emoji
		}
		rest = rest[width:]
	}
}

// plainWord returns the length of the word that a text starts with, if that is one to which no rule applies. Most are.
func plainWord(text string) (length int) {
	if text[0] >= 'A' && text[0] <= 'Z' {
		length++
	}
	for length < len(text) && text[length] >= 'a' && text[length] <= 'z' {
		length++
	}
	if length > maxTermRunes || (length < len(text) && strings.IndexByte(" .,?!'", text[length]) < 0) {
		return 0
	}
	return length
}

// signAfter spells out what sets C# and C++ apart from C.
func signAfter(rest string) string {
	switch {
	case strings.HasPrefix(rest, "#"):
		return "sharp"
	case strings.HasPrefix(rest, "++"):
		return "plusplus"
	}
	return ""
}

func withoutJoiner(r rune) rune {
	if r == '-' || r == '_' {
		return -1
	}
	return r
}

func prefix(text string, belongs func(rune) bool) string {
	if end := strings.IndexFunc(text, func(r rune) bool { return !belongs(r) }); end >= 0 {
		return text[:end]
	}
	return text
}

func characters(run string, emit func(string)) {
	previous := 0
	for i, r := range run {
		end := i + utf8.RuneLen(r)
		emit(run[i:end])
		if i > 0 {
			emit(run[previous:end])
		}
		previous = i
	}
}

// compound splits at hyphens, at underscores, between letters and digits, and before a capital.
func compound(run string, emit func(string)) {
	var parts []string
	start, previous := 0, '-'
	for i, r := range run + "-" {
		joiner := r == '-' || r == '_'
		if joiner || unicode.IsNumber(r) != unicode.IsNumber(previous) || (unicode.IsUpper(r) && unicode.IsLower(previous)) {
			if start < i {
				parts = append(parts, run[start:i])
			}
			if start = i; joiner {
				start++
			}
		}
		previous = r
	}
	for _, part := range parts {
		emit(fold(part))
	}
	if len(parts) > 1 {
		emit(fold(strings.Join(parts, "")))
	}
}

func fold(word string) string {
	runes := 0
	word = prefix(word, func(rune) bool { runes++; return runes <= maxTermRunes })
	if isASCII(word) {
		return strings.ToLower(word)
	}
	return cases.Fold().String(word)
}

// withoutAccents also turns ligatures and full-width forms into plain ones.
// It keeps the marks of other scripts, where they are vowels or change the consonant.
func withoutAccents(text string) string {
	if isASCII(text) {
		return text
	}
	text = strings.ToValidUTF8(text, string(utf8.RuneError)) // norm would pass over the letter after a stray byte
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if (r >= 0x300 && r <= 0x36f) || r == '\u00ad' || unicode.Is(unicode.Variation_Selector, r) {
			return -1
		}
		return r
	}, norm.NFKD.String(text)))
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func isWordRune(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)) && !isUnspaced(r)
}

// isUnspaced includes Hangul, where particles attach to the word that a query names.
func isUnspaced(r rune) bool {
	return r >= 0xe00 && unicode.IsLetter(r) && (r == 'ー' ||
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// SpokenBy returns as much of a speaker's name as is indexed with each chunk of a message.
func SpokenBy(name string) string {
	runes := 0
	return prefix(name, func(rune) bool { runes++; return runes <= 2*maxTermRunes })
}
