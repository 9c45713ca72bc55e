package mention

import (
	"slices"
	"strings"
	"testing"

	"baton/core"
)

func TestFind(t *testing.T) {
	got := slices.Collect(Find(core.Text{Body: "@a, @b x @c\n- ＠d e@f `@g`", Dialect: core.Markdown}))
	want := []Candidate{
		{core.Span{Start: 0, End: 2}, "a", OpensLine, ""},
		{core.Span{Start: 4, End: 6}, "b", OpensLine, ""},
		{core.Span{Start: 9, End: 11}, "c", InSentence, ""},
		{core.Span{Start: 14, End: 18}, "d", OpensItem, core.FullWidth},
		{core.Span{Start: 20, End: 22}, "f", InSentence, core.InAddress},
		{core.Span{Start: 24, End: 26}, "g", InSentence, core.InCode},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMatch(t *testing.T) {
	roster := NewRoster([]string{"Lead", "QA", "QA-2", "Backend", "Worker1", "작가", "Straße", "设计"})
	for want, names := range map[core.Mention][]string{
		{Agent: "Straße", Reason: core.Called}: {"STRASSE", "straße"},
		{Agent: "QA-2", Reason: core.Suffixed}: {"qa-2에게"},
		{Agent: "QA", Reason: core.Suffixed}:   {"QA님", "QAさん", "QA请确认", "QA-", "QA_", "QA--please"},
		{Agent: "작가", Reason: core.Suffixed}:   {"작가님", "작가님께", "작가에게도", "작가가"},
		{Agent: "QA", Reason: core.FullWidth}:  {"ＱＡ"},
		{Agent: "Backend", Reason: core.Typo}:  {"Bakend", "Backand", "Bakcend", "Backends", "ackend", "back-end"},
		{Agent: "Lead", Reason: core.Typo}:     {"Laed", "Leadd"},
		{Reason: core.BotName}:                 {"baton", "BATON"},
		{Reason: core.UnknownName}:             {"Leah", "Lea", "Leda-x", "Read", "PA", "AQ", "QAs", "QA-team", "작가지망생", "작곡가", "设计师", "Worker2", "Backend2", "Bakand", strings.Repeat("가", 9999)},
	} {
		for _, name := range names {
			if got := roster.Match(Candidate{Name: name}); got != want {
				t.Errorf("%.20s: got %v, want %v", name, got, want)
			}
		}
	}
}

func TestCheckName(t *testing.T) {
	for _, name := range []string{"QA", " code-review ", "뉴스_봇", "लेखक", strings.Repeat("e\u0301", 32)} {
		if err := CheckName(name); err != nil {
			t.Errorf("%q: %v", name, err)
		}
	}
	for name, want := range map[string]string{
		" ": "empty", "Baton": "bot's own", "everyone": "reserved", "HERE": "reserved", "channel": "reserved",
		strings.Repeat("a", 33): "33 characters", "@QA": "leave it out", "Code Review": `holds " "`, "a.b": `holds "."`, "a🙂": `holds "🙂"`,
	} {
		if err := CheckName(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", name, err, want)
		}
	}
}
