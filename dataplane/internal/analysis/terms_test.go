package analysis_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/memscope/memscope/dataplane/internal/analysis"
)

// Terms are stored, so a change to this table needs a migration.
func TestTermsOfAText(t *testing.T) {
	for text, want := range map[string]string{
		"She was Running, daily!":   "she was run daili",
		"Café CAFE\u0301 Straße":    "cafe cafe strass",
		"INV-2041 ＩＮＶ２０４１":          "inv 2041 inv2041 inv 2041 inv2041",
		"getUserName user_name a--": "get user name getusernam user name usernam a",
		"Ann's 3.5% a/b\\c":         "ann s 3 5 a b c",
		"C#, C++ or C":              "c csharp c cplusplus or c",
		"東京でGo":                     "東 京 東京 で 京で go",
		"서울에":                       "서 울 서울 에 울에",
		"Привет, हिन्दी ❤️":         "привет हिन्दी ❤",
		"\x00\xff \"*\" ()":         "",
		"a\xffb \xf5ý":              "a b y",
		strings.Repeat("я", 100):    strings.Repeat("я", 40),
	} {
		if got := strings.Join(analysis.Terms(text), " "); got != want {
			t.Errorf("Terms(%q) = %q; want %q", text, got, want)
		}
	}
}

func TestAQueryDropsStopWordsUnlessItHasNoOthers(t *testing.T) {
	for query, want := range map[string]string{
		"What's the weather, the WEATHER in NYC?": "weather nyc",
		"to be or not to be":                      "to be or not",
	} {
		if got := strings.Join(analysis.QueryTerms(query), " "); got != want {
			t.Errorf("QueryTerms(%q) = %q; want %q", query, got, want)
		}
	}
}

// checkTerms holds what the stores rely on: a term is one token to both, and a text finds itself.
func checkTerms(t *testing.T, text string) {
	terms := analysis.Terms(text)
	for _, term := range terms {
		splits := func(r rune) bool {
			return unicode.IsSpace(r) || (r < utf8.RuneSelf && !unicode.IsLower(r) && !unicode.IsDigit(r))
		}
		if term == "" || !utf8.ValidString(term) || strings.ContainsFunc(term, splits) {
			t.Fatalf("Terms(%q) has %q", text, term)
		}
	}
	// With other marks between them, the same words do not take the short way through Words.
	if long := analysis.Terms(strings.NewReplacer(" ", ";", ".", ";", ",", ";", "?", ";", "!", ";", "'", ";").Replace(text) + ";"); !slices.Equal(long, terms) {
		t.Fatalf("Terms(%q) = %q, and with other marks %q", text, terms, long)
	}
	for _, term := range analysis.QueryTerms(text) {
		if !slices.Contains(terms, term) {
			t.Fatalf("as a query, %q has the term %q that it lacks as a text", text, term)
		}
	}
}

func TestEveryTermIsOneToken(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		text := make([]rune, random.IntN(20))
		for i := range text {
			text[i] = random.Int32N([]rune{0x80, 0x500, 0x3400, 0x20000}[random.IntN(4)])
		}
		checkTerms(t, string(text))
		pieces := strings.Split("tea|Tea|TEA|a|7|é|京|#|++|-|_| |.|'|"+strings.Repeat("b", 39), "|")
		random.Shuffle(len(pieces), func(i, j int) { pieces[i], pieces[j] = pieces[j], pieces[i] })
		checkTerms(t, strings.Join(pieces, ""))
	}
}

func FuzzTerms(f *testing.F) {
	for _, seed := range []string{"INV-2041", "東京で", "e\u0301\u00ad", "\xff", "ﷺ"} {
		f.Add(seed)
	}
	f.Fuzz(checkTerms)
}
