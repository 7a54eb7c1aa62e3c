package wordpiece

import (
	"math/rand"
	"slices"
	"strings"
	"testing"
	"testing/quick"
)

const vocabulary = "[UNK] [CLS] [SEP] un unt ##tie ##ie ##d cafe a ##a b ##b sep [ ] , $ # 東 京"

func tokenizer(t testing.TB) *Tokenizer {
	t.Helper()
	tokenizer, err := New(strings.ReplaceAll(vocabulary, " ", "\n"))
	if err != nil {
		t.Fatal(err)
	}
	return tokenizer
}

func TestTextSplitsAsBERTSplitsIt(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"nothing":                           {"", ""},
		"the longest piece wins":            {"untied", "unt ##ie ##d"},
		"a remainder makes a word unknown":  {"a untiex b", "a [UNK] b"},
		"case and accents are folded":       {"CAFÉ cafe\u0301", "cafe cafe"},
		"punctuation stands alone":          {"a,b$", "a , b $"},
		"ideographs stand alone":            {"a東京b", "a 東 京 b"},
		"controls and bad bytes vanish":     {"a\x00b\xffa\u200bb", "a ##b ##a ##b"},
		"any blank separates":               {"a\tb\u00a0a\r\nb", "a b a b"},
		"an emoji is unknown":               {"a 🦀", "a [UNK]"},
		"a spelt-out marker is text":        {"[SEP] ##a", "[ sep ] # # a"},
		"a word of 100 characters is split": {strings.Repeat("a", 100), "a" + strings.Repeat(" ##a", 99)},
		"a word of 101 is unknown":          {strings.Repeat("a", 101), "[UNK]"},
		"the last byte allowed is read":     {strings.Repeat(" ", maxText-1) + "ab", "a"},
	} {
		var got []string
		for _, id := range tokenizer(t).Encode(c.text, 256) {
			got = append(got, strings.Fields(vocabulary)[id])
		}
		if want := strings.Fields("[CLS] " + c.want + " [SEP]"); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestAVocabularyWithoutMarkersIsRefused(t *testing.T) {
	if _, err := New("[CLS]\n[UNK]\na\n"); err == nil || !strings.Contains(err.Error(), "[SEP]") {
		t.Errorf("got %v, want it to name [SEP]", err)
	}
}

// truncates reports whether a limit only cuts the pieces short, and the markers appear only at the ends.
func truncates(t *Tokenizer, text string, limit uint8) bool {
	whole := t.Encode(text, 1<<30)
	pieces := whole[1 : len(whole)-1]
	kept := pieces[:min(len(pieces), max(int(limit)-2, 0))]
	return slices.Equal(t.Encode(text, int(limit)), slices.Concat([]int32{t.first}, kept, []int32{t.last})) &&
		!slices.Contains(pieces, t.first) && !slices.Contains(pieces, t.last)
}

// spell turns random bytes into text that the small vocabulary mostly knows.
func spell(choices []byte) string {
	parts := []string{"a", "B", "un", "tie", " ", " ", ",", "東", "á", "\xff", "\x00", "🦀", "[SEP]", "[CLS]"}
	var text strings.Builder
	for _, c := range choices {
		text.WriteString(parts[int(c)%len(parts)])
	}
	return text.String()
}

func check(t *testing.T, property any) {
	t.Helper()
	if err := quick.Check(property, &quick.Config{MaxCount: 1000, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestALimitOnlyCutsThePiecesShort(t *testing.T) {
	tok := tokenizer(t)
	check(t, func(choices []byte, limit uint8) bool { return truncates(tok, spell(choices), limit%32) })
}

func TestABlankKeepsTwoTextsApart(t *testing.T) {
	tok := tokenizer(t)
	check(t, func(a, b []byte) bool {
		left, right := tok.Encode(spell(a), 999), tok.Encode(spell(b), 999)
		return slices.Equal(tok.Encode(spell(a)+" "+spell(b), 999), slices.Concat(left[:len(left)-1], right[1:]))
	})
}

func FuzzAnyTextIsFramedAndWithinItsLimit(f *testing.F) {
	f.Add("Untied, café [SEP] 東京\x00\xff🦀", uint8(6))
	f.Add("", uint8(0))
	tok := tokenizer(f)
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		if !truncates(tok, text, limit) {
			t.Errorf("%q with a limit of %d gives %v", text, limit, tok.Encode(text, int(limit)))
		}
	})
}
