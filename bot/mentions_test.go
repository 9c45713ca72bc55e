package bot_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"baton/bot/bottest"
	"baton/core"
)

type mentionCase struct {
	Name, Source, Text string
	Calls              []string
	Offers             *[]string
}

func mentionCases(t *testing.T) (cases []mentionCase) {
	data, err := os.ReadFile("../core/route/testdata/mentions.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		var c mentionCase
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

// Each case goes the way that its kind of text goes: through an adapter, or as an agent's answer.
func TestMentionCasesEndToEnd(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		cases := mentionCases(t)
		h.Roster = append(slices.Clone(bottest.Roster), "Source")
		h.Agent("Source").Does(func(turn *bottest.Turn) {
			var n int
			_, _ = fmt.Sscanf(turn.Prompt[strings.Index(turn.Prompt, "case "):], "case %d", &n)
			turn.Answer(cases[n].Text)
		})
		h.Start()
		threads := map[int]*bottest.Thread{}
		for n, c := range cases {
			switch c.Source {
			case "markdown":
				threads[n] = h.Say(fmt.Sprint("@Source case ", n))
			case string(h.Chat.Platform()):
				threads[n] = h.Follow(h.Chat.SayRaw(h.Ines, h.Channel, c.Text))
			}
		}
		h.Settle()

		for n, th := range threads {
			var calls, offers []string
			for _, p := range th.Posts() {
				if p.Sender != "baton" && p.Sender != "Source" {
					calls = append(calls, p.Sender)
				}
				for _, b := range p.Buttons {
					if name, ok := strings.CutPrefix(b.Label, "Call "); ok {
						offers = append(offers, name)
					}
				}
			}
			c := cases[n]
			if !slices.Equal(calls, c.Calls) || c.Offers != nil && !slices.Equal(offers, *c.Offers) {
				t.Errorf("%s: ran %q and offered %q, want %q and %q", c.Name, calls, offers, c.Calls, c.Offers)
			}
			if c.Source == "markdown" {
				stored, err := h.DB().LatestComments(th.Issue().ID, 10)
				h.Must(err)
				if result := stored[len(stored)-2]; result.Kind != core.ByAgent || result.Body != c.Text {
					t.Errorf("%s: stored as %q", c.Name, result.Body)
				}
			}
		}
	})
}

func TestExplainCommand(t *testing.T) {
	t.Parallel()
	h := bottest.New(t, core.Slack)
	out, err := h.Command("explain", "@QA mail ops@qa.example about `@Writer`").CombinedOutput()
	h.Must(err)
	holds(t, string(out), "@QA", "called QA", "ops@qa.example", "e-mail", "@Writer", "in code")

	piped := h.Command("explain", "--as", "discord")
	piped.Stdin = strings.NewReader("\uFEFF@DB see\r\n>>> quoted\r\n@QA too")
	out, err = piped.CombinedOutput()
	h.Must(err)
	holds(t, string(out), "called DB", "@QA", "quotation")
}
