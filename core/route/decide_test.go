package route

import (
	"encoding/json"
	"html"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"baton/core"
)

var roster = []string{"Lead", "Backend", "QA", "Writer", "Designer", "DB", "작가", "뉴스_봇", "code-review", "Équipe", "लेखक"}

var token = regexp.MustCompile(`<([^<>|]*)(?:\|([^<>]*))?>`)

// decode stands in for an adapter. Beside Slack's <url|label> and <@U…> it
// reads <kind|words> for any kind of mark.
func decode(dialect core.Dialect, raw string) core.Text {
	text := core.Text{Dialect: dialect}
	if dialect == core.Markdown {
		text.Body = raw
		return text
	}
	at := 0
	for _, m := range token.FindAllStringSubmatchIndex(raw, -1) {
		kind, words := core.MarkKind(raw[m[2]:m[3]]), raw[m[2]:m[3]]
		if m[4] >= 0 {
			words = raw[m[4]:m[5]]
		}
		if strings.HasPrefix(string(kind), "@") {
			kind = core.MarkPerson
		} else if strings.Contains(string(kind), ":") {
			kind = core.MarkLink
		}
		text.Body += raw[at:m[0]] + words
		text.Marks = append(text.Marks, core.Mark{Span: core.Span{Start: len(text.Body) - len(words), End: len(text.Body)}, Kind: kind})
		at = m[1]
	}
	text.Body += raw[at:]
	return text.Map(html.UnescapeString)
}

func TestCases(t *testing.T) {
	file, err := os.ReadFile("testdata/mentions.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(file)) {
		var c struct {
			Name, Text    string
			Source        core.Dialect
			Calls, Offers []string
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		d := Decide(decode(c.Source, c.Text), Context{Roster: roster, Fallback: "Lead"})
		if !slices.Equal(d.Calls, c.Calls) || c.Offers != nil && !slices.Equal(d.Offers, c.Offers) {
			t.Errorf("%s: calls %q and offers %q, want %q and %q", c.Name, d.Calls, d.Offers, c.Calls, c.Offers)
		}
	}
}

// outcome writes d as "calls | offers or control | reasons".
func outcome(d core.Decision) string {
	var reasons []string
	for _, m := range d.Mentions {
		reasons = append(reasons, string(m.Reason))
	}
	return strings.Join(d.Calls, " ") + "|" + strings.Join(d.Offers, " ") + string(d.Control) + "|" + strings.Join(reasons, " ")
}

func expect(t *testing.T, dialect core.Dialect, c Context, cases map[string]string) {
	t.Helper()
	c.Roster = roster
	for text, want := range cases {
		if got := outcome(Decide(decode(dialect, text), c)); got != want {
			t.Errorf("%s %q: got %q, want %q", dialect, text, got, want)
		}
	}
}

func TestEveryDialect(t *testing.T) {
	for _, dialect := range []core.Dialect{core.Markdown, core.SlackText, core.DiscordText} {
		expect(t, dialect, Context{Fallback: "Lead"}, map[string]string{
			"\uFEFF@QA @DB go":                  "QA DB||called called",
			"Done.\r@QA\r@DB":                   "QA DB||called called",
			"Done.\u2028@QA\u2028@DB":           "QA DB||called called",
			"  @QA's turn\n\u3000@DB?":          "QA DB||called called",
			"@QA... now":                        "QA||called",
			"@QA, @DB, AND @Writer: go":         "QA DB Writer||called called called",
			"@john @QA & @DB go":                "QA DB||unknown_name called called",
			"@QA and then @DB":                  "QA||called in_passing",
			"@QA or @DB":                        "QA||called in_passing",
			"ask @QA @DB":                       "QA|DB|called not_first",
			"ask @QA, yes @qa":                  "QA||called repeated",
			"`x` @QA\n@DB":                      "DB||in_passing called",
			"@QA a@b @DB":                       "QA||called in_address in_passing",
			"Plan:\n1. @DB add it\n2. @QA test": "DB QA||called called",
			"• @DB add it\n• @QA test":          "DB QA||called called",
			"- @DB found it\n\n@Lead decide":    "Lead|DB|not_first called",
			"@QA,@DB go":                        "QA|DB|called no_space",
			"**@QA** go\n@QA now":               "QA||repeated called",
			"*@QA please* and _@DB_":            "|QA DB|no_space no_space",
			"[@QA] \"@DB\" 「@작가」":               "|QA DB 작가|no_space no_space no_space",
			"完了。@QA":                            "|QA|no_space",
			"(@john) (@Bakend) ＠john":           "||unknown_name unknown_name unknown_name",
			"***@qa and ***@db":                 "||in_address in_address",
			"●●●@qa or •••@db":                  "||in_address in_address",
			"postgres://me:@db:5432":            "||in_address",
			"\"ops\"@qa a_@qa a.@qa a+@qa":      "||in_address in_address in_address in_address",
			"\\@QA @@QA pkg@QA ops＠qa":          "||in_address no_name in_address in_address in_address",
			"(@qa.example) @QA/DB @qa.例":        "||in_address in_address in_address",
			"`@QA`\n> @DB\n\n@ x":               "||in_code in_quote no_name",
			"@baton":                            "Lead||by_default",
			"hey @Baton, any news?":             "Lead||by_default",
			"@baton ask @john":                  "Lead||by_default unknown_name",
			"@baton @QA do x":                   "QA||bot_name called",
			"@baton @QA @DB do x":               "QA DB||bot_name called called",
			"@baton @Bakend fix":                "|Backend|bot_name typo",
			"`@baton` me@baton @baton/cli":      "||in_code in_address in_address",
			"@baton stop":                       "|stop|bot_name",
			" @BATON:  Done! \n":                "|done|bot_name",
			"@baton\u00a0why?":                  "|why|bot_name",
			"@baton stop the server":            "Lead||by_default",
			"@baton `stop`":                     "Lead||by_default",
			"please @baton stop":                "Lead||by_default",
			"> @baton stop":                     "||in_quote",
			"stop":                              "||",
		})
	}
}

func TestMarkdown(t *testing.T) {
	expect(t, core.Markdown, Context{}, map[string]string{
		"\t@QA":                               "||in_code",
		"Done.\n    @QA":                      "QA||called",
		"- Step\n\n    @QA":                   "QA||called",
		"- Step\n\n      @QA":                 "||in_code",
		"- > @QA":                             "||in_quote",
		"> said\n@QA":                         "QA||called",
		"a `b\n@QA c` d":                      "||in_code",
		"\\` @QA \\`":                         "QA||called",
		"~~~\n```\n@QA\n~~~~\n@DB":            "DB||in_code called",
		"```\n    ```\n@QA":                   "||in_code",
		"1. Add:\n   ```\n@QA\n   ```\n@DB":   "DB||in_code called",
		"Patch: ```diff\n\n@QA":               "||in_code",
		"Wrap it in ``` marks.\n\n@QA":        "QA||called",
		"```@DB``` is code\n@QA":              "QA||in_code called",
		"| Who | What |\n|-|-|\n| @QA | go |": "QA||called",
	})
}

func TestMarks(t *testing.T) {
	expect(t, core.SlackText, Context{Fallback: "Lead"}, map[string]string{
		"<person|@QA> look":                  "||person_name",
		"<person|@baton> look":               "||person_name",
		"<person|@Ann at @QA> look":          "||person_name person_name",
		"<person|@Ann Lee> @QA @DB look":     "QA DB||person_name called called",
		"<person|@a```> hi\n@QA":             "QA||person_name called",
		"<group|@qa> look":                   "|QA|group_name",
		"<group|@QA team> <group|@Writers>":  "||unknown_name unknown_name",
		"<link|by @QA>":                      "||in_link",
		"<quote|@QA ```\n@baton>\n@DB":       "DB||in_quote in_quote called",
		"hi<bot|@baton>there":                "Lead||by_default",
		"<bot|@baton>retry.":                 "|retry|bot_name",
		"<bot|@baton>@QA go":                 "QA||bot_name called",
		"<bot|@baton> diff\n<quote|@QA hi>":  "|diff|bot_name in_quote",
		"<bot|@baton> <quote|stop>":          "Lead||by_default",
		"`<bot|@baton>`":                     "||in_code",
		"<bot|@baton> <group|@Backend> look": "|Backend|bot_name group_name",
	})
}

func TestDirect(t *testing.T) {
	expect(t, core.SlackText, Context{Fallback: "lead", Direct: true}, map[string]string{
		"hello":        "Lead||by_default",
		"":             "Lead||by_default",
		"mail a@qa":    "Lead||by_default in_address",
		"@QA hello":    "QA||called",
		"@Bakend fix":  "|Backend|typo",
		" Continue. ":  "|continue|",
		"@baton reset": "|reset|bot_name",
		"stop it":      "Lead||by_default",
	})
	expect(t, core.SlackText, Context{Fallback: "Gone", Direct: true}, map[string]string{"hello": "||", "stop": "|stop|"})
}

func TestAgentsResult(t *testing.T) {
	expect(t, core.Markdown, Context{Self: "Backend", Fallback: "Lead", Direct: true}, map[string]string{
		"done":                     "||",
		"@baton stop":              "||bot_name",
		"@Backend again":           "||own_name",
		"**@Backend** @Bakend":     "||own_name own_name",
		"@Backend here, so @QA go": "QA||own_name called",
		"@Backend @QA @DB":         "QA DB||own_name called called",
	})
}

func TestFloodOfAtSigns(t *testing.T) {
	body := strings.Repeat("a@b ask @DB ", 5000) + "\n@QA (@Writer)"
	d := Decide(core.Text{Body: body}, Context{Roster: roster})
	if !slices.Equal(d.Calls, []string{"QA"}) || !slices.Equal(d.Offers, []string{"Writer"}) || len(d.Mentions) != maxListed+2 || d.Unlisted != 10000-maxListed {
		t.Errorf("calls %q, offers %q, %d listed, %d not", d.Calls, d.Offers, len(d.Mentions), d.Unlisted)
	}
	if got := Explain(body, d); len(got) > 2500 || !strings.Contains(got, "2:1 `@QA` called QA") || !strings.HasSuffix(got, "and 9980 more, calling nobody") {
		t.Errorf("got %s", got)
	}
}

func TestWithhold(t *testing.T) {
	text, c := core.Text{Body: "@QA @DB @QA"}, Context{Roster: roster}
	d := Decide(text, c)
	if got, want := outcome(Withhold(d, "QA", core.OverLimit)), "DB||over_limit called repeated"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if !reflect.DeepEqual(d, Decide(text, c)) {
		t.Errorf("the decision was altered: %v", d)
	}
}

func TestExplain(t *testing.T) {
	c := Context{Roster: roster, Fallback: "Lead"}
	for body, want := range map[string]string{
		"hello":       "Calls nobody: there is no mention. To call an agent, start a line with @ and its name.",
		"@baton stop": "Is the control \"stop\", and calls nobody.\n\n- 1:1 `@baton` mentions baton itself",
		"메일 ops@qa.example `@DB`\r\n@뉴스_봇 and @QA ask **@Writer**": "Calls 뉴스_봇, then QA. Offers Writer.\n" +
			"\n- 1:7 `ops@qa.example` is part of an e-mail address, a path or another word" +
			"\n- 1:20 `@DB` is in code" +
			"\n- 2:1 `@뉴스_봇` called 뉴스_봇" +
			"\n- 2:11 `@QA` called QA" +
			"\n- 2:21 `**@Writer**` offered Writer: a call needs a space before the at sign, not bold, a bracket or punctuation",
	} {
		if got := Explain(body, Decide(core.Text{Body: body}, c)); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
	c.Direct = true
	d := Withhold(Decide(core.Text{Body: "ask @john"}, c), "Lead", core.NotAllowed)
	want := "Calls nobody.\n\n- The message did not call Lead: the author is not among the workspace's users\n- An at sign is not the name of an agent here"
	if got := Explain("edited", d); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
