package markdown

import (
	"bytes"
	"html"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"baton/core"
)

func TestText(t *testing.T) {
	for _, tt := range []struct{ name, got, want string }{
		{"colours", Clean("\x1b[1;31m실패\x1b[0m\tok\r\n"), "실패\tok\r\n"},
		{"terminal link", Clean("\x1b]8;;http://a\x1b\\작가\x1b]8;;\x1b\\"), "작가"},
		{"code that never ends", Clean("a\x1b]0;title\nb"), "a\nb"},
		{"bad bytes", Clean("a\xff\x00b"), "a\uFFFDb"},
		{"head fits", Head("abc", 3), "abc"},
		{"head of Hangul", Head("작가", 5), "작"},
		{"head keeps an accent", Head("ae\u0301", 3), "a"},
		{"head keeps an emoji", Head("a"+family, 20), "a"},
		{"head of nothing", Head("abc", -1), ""},
		{"long head", Head(strings.Repeat("🇰🇷", 500), 2005), strings.Repeat("🇰🇷", 250)},
		{"line folds", Line("  a\n\tb \x1b ", 3), "a b"},
		{"line cuts", Line("one two three", 5), "one…"},
		{"line keeps an emoji", Line("a"+family, 5), "a…"},
		{"line of one", Line("ab", 1), "…"},
		{"markup", Escape("*a* _b_ `c` [d](e) <f>"), "\\*a\\* \\_b\\_ \\`c\\` \\[d\\](e) \\<f>"},
		{"blocks", Escape("# a\n> b\n1. c\n-# d\n||e||"), "\\# a\n\\> b\n1\\. c\n\\-# d\n\\|\\|e\\|\\|"},
		{"spaces at the ends", " by" + Escape(" a ") + "b", " by a b"},
		{"code", Code("a\nb"), "`a b`"},
		{"code with backticks", Code("`a``"), "`` `a`\u200b` ``"},
		{"fence", Fence("go", "a\n"), "```go\na\n```"},
		{"tildes for a chat", PlainFences("- ~~~go\n  a\n  ~~~~\nb\n~~~\nc"), "- ```go\n  a\n  ```\nb\n```\nc"},
		{"nested fence for a chat", PlainFences("````md\n```\n````"), "```md\n`\u200b`\u200b`\n```"},
		{"fence with a bad language", Fence("a\n`", "b"), "```\nb\n```"},
	} {
		if tt.got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, tt.got, tt.want)
		}
	}
}

func TestEscapeLeavesProse(t *testing.T) {
	for _, s := range []string{"code-review", "뉴스_봇", "snake_case_name", "It's 2 * 3 < 7, R&D (see #4) [draft]!", `C:\Users\me`, "~/src", "a@b.example", "1.5 s"} {
		if got := Escape(s); got != s {
			t.Errorf("%q became %q", s, got)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(3, 3))
	renderer := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough))
	for range 10000 {
		s := ""
		for range 1 + r.IntN(8) {
			s += pick(r, "a", "a", " ", "    ", "\n", "\n", "`", "```", "*", "_", "~", "\\", "[", "]", "(", ")", "<", ">", "&amp;", "#", "-", "+", "=", "1.", "|", ":", "!", "1@a.b")
		}
		var page bytes.Buffer
		if err := renderer.Convert([]byte(Escape(s)), &page); err != nil {
			t.Fatal(err)
		}
		shown := strings.NewReplacer("<p>", "", "</p>", "", "<br>", "").Replace(page.String())
		if strings.Contains(shown, "<") || without(html.UnescapeString(shown), "") != without(s, "") {
			t.Fatalf("Escape(%q) = %q shows as %q", s, Escape(s), page.String())
		}
		for _, dialect := range []core.Dialect{core.Markdown, core.SlackText, core.DiscordText} {
			for _, code := range []string{Code(s), Fence("", s)} {
				if got := words(code, Scan(code, dialect).Code); !slices.Equal(got, []string{code}) {
					t.Fatalf("%s: %q holds the code %q", dialect, code, got)
				}
			}
		}
	}
}

func TestFenceTables(t *testing.T) {
	wide := "|a|b|\n|-|-|\n|" + strings.Repeat("c", 900) + "|d|" + strings.Repeat("\n|e|f|", 200)
	for _, tt := range []struct{ name, text, want string }{
		{"widths and alignment", "Results:\n| Name | n | ok |\n|---|--:|:-:|\n| 작가 | 100 | ✅ |\n| **QA** | 2 | `a|b` x |\n\nDone.",
			"Results:\n```\nName    n   ok\n----  ---  -----\n작가  100   ✅\nQA      2  a|b x\n```\n\nDone."},
		{"ragged rows lose nothing", "a | b\n-|-\nc \\| d |\ne | f | g", "```\na      b\n-----  -  -\nc | d\ne      f  g\n```"},
		{"in a quotation", "> |a|b|\r\n> |-|-|\r\nc", "> ```\n> a  b\n> -  -\n> ```\r\nc"},
		{"code in the first cell", "`a` | b\n-|-\n`c` | `d`\n", "```\na  b\n-  -\nc  d\n```\n"},
		{"stray backticks in two rows", "|a|b|\n|-|-|\n|`|c|\n|`|d|", "```\na  b\n-  -\n`  c\n`  d\n```"},
		{"a huge cell is not padded", wide, "```\n" + wide + "\n```"},
		{"in a fence", "```\n|a|b|\n|-|-|\n```", ""},
		{"in indented code", "    |a|b|\n    |-|-|", ""},
		{"bars in prose", "a | b\nc | d\n---", ""},
		{"columns that differ", "|a|b|\n|-|", ""},
	} {
		if tt.want == "" {
			tt.want = tt.text
		}
		if got := FenceTables(tt.text); got != tt.want {
			t.Errorf("%s: got\n%s\nwant\n%s", tt.name, got, tt.want)
		}
	}
}
