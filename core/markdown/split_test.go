package markdown

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"baton/core"
)

const family = "👨‍👩‍👧‍👦"

// checkParts checks what holds for any text: the parts fit, none is blank, and
// they hold all of the text in order.
func checkParts(t *testing.T, text string, limit int, parts []string) {
	t.Helper()
	for _, part := range parts {
		if n := len(utf16.Encode([]rune(part))); n > limit || isBlank(part) || !utf8.ValidString(part) {
			t.Fatalf("limit %d, text %q: bad part of %d units: %q", limit, text, n, part)
		}
	}
	rest := strings.Join(parts, "")
	for _, r := range without(text, "`~") {
		var found bool
		if _, rest, found = strings.Cut(rest, string(r)); !found {
			t.Fatalf("limit %d, text %q: lost %q in %q", limit, text, r, parts)
		}
	}
}

// without drops white space and the given characters.
func without(s, drop string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(drop, r) {
			return -1
		}
		return r
	}, s)
}

// checkFences checks that each part closes its fences, and that code stays code.
// In these tests X is only ever written in a block, and x never.
func checkFences(t *testing.T, text string, limit int, parts []string) {
	t.Helper()
	for _, part := range parts {
		layout := Scan(part, core.Markdown)
		code := Spans(layout.Code)
		open := slices.ContainsFunc(layout.fences, func(f fence) bool { return f.closer.Start == f.closer.End })
		for at, r := range part {
			open = open || r == 'X' && !code.Cover(at) || r == 'x' && code.Cover(at)
		}
		if open {
			t.Fatalf("limit %d, text %q: broken fence in %q", limit, text, part)
		}
	}
}

func TestSplit(t *testing.T) {
	for _, tt := range []struct {
		name, text string
		limit      int
		want       []string
	}{
		{"blank", " \n\t", 10, nil},
		{"fits exactly", "😀😀 a", 6, []string{"😀😀 a"}},
		{"paragraphs before lines", "one two three\n\nfour\nfive six", 22, []string{"one two three\n\n", "four\nfive six"}},
		{"sentences before words", "This is one. And two more", 20, []string{"This is one. ", "And two more"}},
		{"not in a code span", "please run `go test all` now", 22, []string{"please run ", "`go test all` now"}},
		{"fence resumes", "```go\naaaa\nbbbb\ncccc\ndddd\n```\nend", 24, []string{"```go\naaaa\nbbbb\n```", "```go\ncccc\ndddd\n```\nend"}},
		{"open fence is closed", "```\na", 100, []string{"```\na\n```"}},
		{"a block that fits stays whole", "intro\n```\naaaa\nbbbb\ncccc\n```", 24, []string{"intro\n", "```\naaaa\nbbbb\ncccc\n```"}},
		{"no blank parts", "a" + strings.Repeat("\n", 30) + "b", 10, []string{"a" + strings.Repeat("\n", 9), "\nb"}},
		{"closing bracket stays", "「これは文です。」次の文です", 10, []string{"「これは文です。」", "次の文です"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got := Split(tt.text, tt.limit); !slices.Equal(got, tt.want) {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestSplitLongBlocks(t *testing.T) {
	body := strings.Repeat("XXXX XXXX XXX\n", 500)
	long, huge := strings.Repeat("`", 300), strings.Repeat("`", 2500)
	for name, text := range map[string]string{
		"long info string":         "```" + strings.Repeat("i", 297) + "\n" + body + "```",
		"over-limit info string":   "```" + strings.Repeat("i", 4500) + "\n" + body + "```",
		"long marker":              long + "\n" + body + long,
		"over-limit marker":        huge + "\n" + body + huge + "\nx",
		"over-limit closer":        "```\n" + body + huge + "\nx",
		"one huge line":            "x\n```\n" + strings.Repeat("X", 7000) + "\n```\nx",
		"one huge span":            "x ```" + strings.Repeat("X", 7000) + "``` x",
		"closed in mid-line":       "x ```sh\n" + body + "X``` x",
		"huge line in a quotation": "> ```\n> " + strings.Repeat("X", 7000) + "\n> ```\nx",
		"never closed":             "x\n~~~\n" + body,
		"lines that end in CR LF":  strings.ReplaceAll("```\n"+body+"```\nx", "\n", "\r\n"),
	} {
		t.Run(name, func(t *testing.T) {
			parts := Split(text, 2000)
			checkParts(t, text, 2000, parts)
			checkFences(t, text, 2000, parts)
			if got := strings.Count(strings.Join(parts, ""), "XXXX XXXX XXX"); got != strings.Count(text, "XXXX XXXX XXX") || len(parts) > 8 {
				t.Errorf("%d whole lines in %d parts", got, len(parts))
			}
		})
	}
}

func TestSplitWithoutSpaces(t *testing.T) {
	for unit, ending := range map[string]string{"今日は" + family + "と出かけました。": "。", family: family, "🇰🇷": "🇰🇷", "e\u0301": "e\u0301"} {
		text := strings.Repeat(unit, 1200)
		parts := Split(text, 1999)
		checkParts(t, text, 1999, parts)
		if strings.Join(parts, "") != text {
			t.Errorf("%s: the parts do not add up to the text", unit)
		}
		for _, part := range parts {
			if !strings.HasSuffix(part, ending) || len(part)%len(unit) != 0 {
				t.Errorf("%s: a part ends in %q", unit, part[len(part)-8:])
			}
		}
	}
}

func TestSplitProperties(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		var doc strings.Builder
		for range 1 + r.IntN(6) {
			if r.IntN(2) == 0 {
				for range r.IntN(40) {
					doc.WriteString(pick(r, "x ", "xxx. ", "日本語。", family, "x\n", " `c c` ", "e\u0301", strings.Repeat("x", 90)))
				}
				doc.WriteString("\n\n")
				continue
			}
			first, marker := pick(r, "", "", "> ", "- ", "1. "), pick(r, "```", "~~~", "````")
			margin := strings.NewReplacer("-", " ", "1.", "  ").Replace(first)
			doc.WriteString(first + marker + pick(r, "", "go", "go "+strings.Repeat("i", 150)) + "\n")
			for range r.IntN(20) {
				doc.WriteString(margin + pick(r, "X", "", "  X X", "X ``` X", family, strings.Repeat("X", 170)) + "\n")
			}
			doc.WriteString(margin + marker + "\n\n")
		}
		text, limit := doc.String(), 60+r.IntN(300)
		parts := Split(text, limit)
		checkParts(t, text, limit, parts)
		checkFences(t, text, limit, parts)
		joined := strings.Join(parts, "")
		if without(joined, "`~>go") != without(text, "`~>go") || strings.Count(joined, family) != strings.Count(text, family) {
			t.Fatalf("limit %d: %q became %q", limit, text, parts)
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("a\n\n```go\nb "+family+"\nc\n```\n> ~~~\n> d\ne ```f\ng``` h", uint8(20))
	f.Add("e"+strings.Repeat("\u0301", 50), uint8(7))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		text, limit := Clean(text), 2+int(size)
		checkParts(t, text, limit, Split(text, limit))
	})
}

func BenchmarkLongAnswer(b *testing.B) {
	for name, unit := range map[string]string{
		"prose": "Some words. ", "japanese": "今日は出かけました。", "fences": "```\na\n", "accents": "\u0301",
		"blank": " \n", "table": "|a|b|\n|-|-|\n", "bars": "a|b\n", "one-line": "x",
	} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Split(FenceTables(text), 2000)
			}
		})
	}
}
