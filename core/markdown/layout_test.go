package markdown

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	gmtext "github.com/yuin/goldmark/text"

	"baton/core"
)

func pick(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

func words(text string, spans []core.Span) (out []string) {
	for _, span := range spans {
		out = append(out, text[span.Start:span.End])
	}
	return out
}

func TestScan(t *testing.T) {
	for _, tt := range []struct {
		name         string
		dialect      core.Dialect
		text         string
		code, quotes []string
	}{
		{"span over two lines", core.Markdown, "a `b\nc` d", []string{"`b\nc`"}, nil},
		{"escaped backtick", core.Markdown, "\\`a `b`", []string{"`b`"}, nil},
		{"items do not share a span", core.Markdown, "- a `\n- b `", nil, nil},
		{"code in a quotation", core.Markdown, "> `a`\nb", []string{"`a`"}, []string{"> `a`\n"}},
		{"fence ends with its quotation", core.Markdown, "> ```\n> a\nb", []string{"```\n> a\n"}, []string{"> ```\n> a\n"}},
		{"fence outlasts its list item", core.Markdown, "1. ```\na\n```\nb", []string{"```\na\n```"}, nil},
		{"fence in mid-line at both ends", core.Markdown, "a ```b\n\nc``` d `e`", []string{"```b\n\nc```", "`e`"}, nil},
		{"talk of fences", core.Markdown, "type ``` first:\n```\na\n```\nb", []string{"```\na\n```"}, nil},
		{"fence with words after it", core.Markdown, "log: ``` a\nb\n```\nc", []string{"``` a\nb\n```"}, nil},
		{"byte order mark", core.Markdown, "\uFEFF~~~\na", []string{"~~~\na"}, nil},
		{"too deep", core.Markdown, strings.Repeat("- ", maxDepth+1) + "> a", []string{"> a"}, nil},
		{"blocks side by side", core.SlackText, "```a``````b``` c", []string{"```a```", "```b```"}, nil},
		{"stray backtick before a block", core.SlackText, "` ```a ` b```", []string{"```a ` b```"}, nil},
		{"no escapes on Slack", core.SlackText, "\\`a`", []string{"`a`"}, nil},
		{"escapes on Discord", core.DiscordText, "\\`a`", nil, nil},
		{"no indented code in a chat", core.DiscordText, "    a", nil, nil},
		{"quotation mark in a block", core.DiscordText, "```\n>>> a\n```\nb", []string{"```\n>>> a\n```"}, nil},
		{"block in a quotation", core.SlackText, "> ```a\nb``` c\nd", []string{"```a\nb```"}, []string{"> ```a\nb``` c\n"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			layout := Scan(tt.text, tt.dialect)
			if code, quotes := words(tt.text, layout.Code), words(tt.text, layout.Quotes); !slices.Equal(code, tt.code) || !slices.Equal(quotes, tt.quotes) {
				t.Errorf("code %q and quotes %q, want %q and %q", code, quotes, tt.code, tt.quotes)
			}
		})
	}
}

// commonMarkCode returns what goldmark takes for code.
func commonMarkCode(text string) (code Spans) {
	add := func(s gmtext.Segment) { code = append(code, core.Span{Start: s.Start, End: s.Stop}) }
	_ = ast.Walk(goldmark.DefaultParser().Parse(gmtext.NewReader([]byte(text))), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch {
		case !entering:
		case n.Kind() == ast.KindCodeBlock || n.Kind() == ast.KindFencedCodeBlock:
			for i := range n.Lines().Len() {
				add(n.Lines().At(i))
			}
		case n.Kind() == ast.KindText && n.Parent().Kind() == ast.KindCodeSpan:
			add(n.(*ast.Text).Segment)
		}
		return ast.WalkContinue, nil
	})
	return code
}

func TestScanAgreesWithCommonMark(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		var doc strings.Builder
		for range 1 + r.IntN(6) {
			margin := ""
			for range r.IntN(4) {
				margin += pick(r, " ", "  ", "    ", "> ", ">", "- ", "1. ", "2) ", "*   ")
			}
			if r.IntN(6) == 0 {
				margin = pick(r, "", "  ", "> ", "- ", "1. ", "> - ", "- > ")
				inner := strings.NewReplacer("-", " ", "1.", "  ").Replace(margin)
				marker := pick(r, "```", "~~~", "````")
				doc.WriteString("\nX\n\n" + margin + marker + "\n" + inner + pick(r, "X", "``", "    ~~~", "> X", "") + "\n" + inner + "X\n" + inner + marker + "\n")
				continue
			}
			if r.IntN(4) == 0 { // goldmark ends a list too early where an empty item meets another
				doc.WriteString(pick(r, "\n", "\n", ">\n", "  \n", "\nX\n\n-\n\n"))
				continue
			}
			doc.WriteString(margin + pick(r, "X", "X", "X ` X", "X `` X", "`X` X", "X \\` X", "# X `", "---", "===", "* * *") + "\n")
		}
		text := doc.String()
		got, want := Spans(Scan(text, core.Markdown).Code), commonMarkCode(text)
		for at := range text {
			if text[at] == 'X' && got.Cover(at) != want.Cover(at) {
				t.Fatalf("%q: byte %d in code is %v, but CommonMark disagrees", text, at, got.Cover(at))
			}
		}
	}
}

func TestMapProse(t *testing.T) {
	got := MapProse("a `b`\n\n    c\n\n> d `e`\n~~~go\nf\n~~~\ng", strings.ToUpper)
	if want := "A `b`\n\n    c\n\n> D `e`\n~~~go\nf\n~~~\nG"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzScan(f *testing.F) {
	f.Add("a `b` ``c\n> - ```go\n>   d\n\n    e\r\nf ```g\nh``` i\n|a|b|\n|-|-|\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, dialect := range []core.Dialect{core.Markdown, core.SlackText, core.DiscordText} {
			layout := Scan(text, dialect)
			for _, spans := range [][]core.Span{layout.Code, layout.Quotes} {
				at := 0
				for _, span := range spans {
					if span.Start < at || span.End <= span.Start || span.End > len(text) {
						t.Fatalf("%s: spans out of order: %v", dialect, spans)
					}
					at = span.End
				}
			}
		}
		if got := MapProse(text, strings.Clone); got != text {
			t.Fatalf("MapProse gave %q", got)
		}
		if got := PlainFences(text); without(got, "`~"+zeroWidth) != without(text, "`~"+zeroWidth) {
			t.Fatalf("PlainFences gave %q", got)
		}
		if got := FenceTables(text); len(got) > 4*maxGrowth*len(text) {
			t.Fatalf("FenceTables made %d bytes of %d", len(got), len(text))
		}
	})
}
