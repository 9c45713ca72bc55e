package route

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"baton/core"
)

var dialects = []core.Dialect{core.Markdown, core.SlackText, core.DiscordText}

func pick(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

// chatter is text that is full of calls, and of whatever else is given.
func chatter(r *rand.Rand, extra ...string) string {
	pieces := append([]string{" @QA ", " @작가 ", " @baton ", " (@DB) ", " @Bakend ", "word", " ", "*", "- ", "> ", "1. ", "#", "\\ "}, extra...)
	var text strings.Builder
	for range 1 + r.IntN(12) {
		text.WriteString(pick(r, pieces...))
	}
	return text.String()
}

func TestHiddenTextNeverCalls(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(4, 4))
	for range 2000 {
		lines := chatter(r, "\n", "\n\n", "\r\n", "`", "``", "    ", ">>> ")
		lines = strings.ReplaceAll(lines, "``", "`` ")
		prefixed := func(prefix string) string { return prefix + strings.ReplaceAll(lines, "\n", "\n"+prefix) }
		everywhere := []string{
			"see `" + chatter(r) + "`", "see `` " + chatter(r, " ` ") + " ``",
			"```\n" + lines + "\n```", "see ```sh\n" + lines + "\n```", prefixed("> "),
		}
		for dialect, only := range map[core.Dialect][]string{
			core.Markdown:    {prefixed("    "), "~~~~\n" + chatter(r, "\n", "```", " ~~~ ") + "\n~~~~", "- ```\n" + prefixed("  ") + "\n  ```"},
			core.SlackText:   {"see ``` " + lines + " ``` ok"},
			core.DiscordText: {"see ``` " + lines + " ``` ok"},
		} {
			for _, hidden := range append(only, everywhere...) {
				body := pick(r, "", "Intro.\n\n", "A lone ` here.\n\n") + hidden + "\n\n@Writer go"
				d := Decide(core.Text{Body: body, Dialect: dialect}, Context{Roster: roster, Fallback: "Lead"})
				if !slices.Equal(d.Calls, []string{"Writer"}) || d.Offers != nil {
					t.Fatalf("%s %q: %s", dialect, body, outcome(d))
				}
			}
		}
	}
}

func TestAddressNeverCalls(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(5, 5))
	for range 5000 {
		local := pick(r, "ops", "ops-admin", "a.b+c", "관리자", "u**", "***", "o'brien", "x_", "9", "é", "\"a\"")
		address := local + "@" + pick(r, append(roster, "baton")...) + pick(r, "", ".example", ".co.kr", ":22", "/path")
		body := pick(r, "", "mail ", "\n", "(", "<", "mailto:", "`x`") + address + pick(r, "", ".", ")", " now", "\n")
		for _, dialect := range dialects {
			if d := Decide(core.Text{Body: body, Dialect: dialect}, Context{Roster: roster, Fallback: "Lead"}); d.Calls != nil || d.Offers != nil {
				t.Fatalf("%s %q: %s", dialect, body, outcome(d))
			}
		}
	}
}

// checkDecision checks what holds for any text. The marked bytes are [from, to).
func checkDecision(t *testing.T, body string, from, to int, kind core.MarkKind) {
	t.Helper()
	var marks []core.Mark
	if from < to && to <= len(body) {
		marks = []core.Mark{{Span: core.Span{Start: from, End: to}, Kind: kind}}
	}
	for _, dialect := range dialects {
		text := core.Text{Body: body, Dialect: dialect, Marks: slices.Clone(marks)}
		d := Decide(text, Context{Roster: roster, Self: "DB"})
		if !reflect.DeepEqual(text, core.Text{Body: body, Dialect: dialect, Marks: marks}) {
			t.Fatalf("%q was altered", body)
		}
		if signs := strings.Count(body, "@") + strings.Count(body, "＠"); len(d.Mentions)+d.Unlisted != signs {
			t.Fatalf("%s %q: %d at signs, but %v", dialect, body, signs, d)
		}
		var called []string
		for _, m := range d.Mentions {
			words := body[m.Start:m.End]
			if !strings.HasPrefix(words, "@") && !strings.HasPrefix(words, "＠") || phrases[m.Reason] == "" {
				t.Fatalf("%s %q: %v", dialect, body, m)
			}
			if m.Reason == core.Called {
				if slices.Contains(called, m.Agent) || slices.Contains(d.Offers, m.Agent) || m.Agent == "DB" || marks != nil && from <= m.Start && m.Start < to {
					t.Fatalf("%s %q: %v", dialect, body, d)
				}
				called = append(called, m.Agent)
			}
		}
		if !slices.Equal(called, d.Calls) {
			t.Fatalf("%s %q: %v", dialect, body, d)
		}
		explanation := Explain(body, d)
		if again := Decide(core.Text{Body: explanation}, Context{Roster: roster, Fallback: "Lead"}); again.Calls != nil || len(explanation) > 10000 {
			t.Fatalf("%s %q: bad explanation %q", dialect, body, explanation)
		}
	}
}

var markKinds = []core.MarkKind{core.MarkBot, core.MarkPerson, core.MarkGroup, core.MarkLink, core.MarkQuote}

func TestEveryAtSignIsAccountedFor(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(6, 6))
	for range 3000 {
		checkDecision(t, chatter(r, "\n", "`", "```", "@", "＠", "\xff", "\t", "~~~"), r.IntN(30), r.IntN(30), markKinds[r.IntN(len(markKinds))])
	}
}

func FuzzDecide(f *testing.F) {
	f.Add("@QA, @DB and ＠Lead `@Writer`\n> @baton\n- ```\n@작가님 a@b.c", uint8(5), uint8(8), uint8(1))
	f.Fuzz(func(t *testing.T, body string, from, to, kind uint8) {
		checkDecision(t, body, int(from), int(to), markKinds[int(kind)%len(markKinds)])
	})
}

// BenchmarkDecide shows the same MB/s at each size.
func BenchmarkDecide(b *testing.B) {
	repeat := func(unit string) func(int) string { return func(int) string { return unit } }
	for _, kind := range []struct {
		name  string
		piece func(i int) string
	}{
		{"prose", repeat("The schema is ready, so the work on `orders` can start today.\nAsk @QA about it, or mail ops@example.com if nobody answers.\n\n")},
		{"backticks", repeat("` ")},
		{"rising", func(i int) string { return strings.Repeat("`", i+1) + " " }},
		{"quotes", repeat(">")},
		{"quoted-lines", repeat("> a\n")},
		{"bullets", repeat("- ")},
		{"deep-list", func(i int) string { return strings.Repeat("- ", max(0, 40-40*i)) + "a\n\n" }},
		{"at-signs", repeat("@")},
		{"names", repeat("@Bakcnd ")},
		{"hangul", repeat("@작가님 ")},
		{"stars", repeat("*@QA ")},
	} {
		for _, size := range []int{1 << 10, 1 << 15, 1 << 20} {
			var body strings.Builder
			for i := 0; body.Len() < size; i++ {
				body.WriteString(kind.piece(i))
			}
			body.WriteString(" @QA")
			for _, dialect := range []core.Dialect{core.Markdown, core.DiscordText} {
				b.Run(fmt.Sprintf("%s/%s/%dKB", kind.name, dialect, size>>10), func(b *testing.B) {
					b.SetBytes(int64(body.Len()))
					for b.Loop() {
						Decide(core.Text{Body: body.String(), Dialect: dialect}, Context{Roster: roster})
					}
				})
			}
		}
	}
}
