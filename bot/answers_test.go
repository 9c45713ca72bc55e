package bot_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"baton/bot/bottest"
	"baton/core"
)

// answered returns the thread in which a plain command gave that answer.
func answered(h *bottest.Harness, answer string) *bottest.Thread {
	h.Agent("Backend").Replies(answer)
	th := h.Say("@Backend go")
	h.Settle()
	return th
}

func TestAwkwardAnswers(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("Backend").Runtime = core.AnyCommand
		h.Start()

		var lines []string
		for n := range 150 {
			lines = append(lines, fmt.Sprintf("line %03d of the program, padded", n))
		}
		parts := answered(h, "```"+strings.Repeat("x", 300)+"\n"+strings.Join(lines, "\n")+"\n```").From("Backend")
		holds(t, strings.Join(parts, "\n"), lines...)
		for _, part := range parts {
			if strings.Count(part, "```") != 2 {
				t.Errorf("a part does not close what it opens:\n%s", part)
			}
		}

		japanese := strings.Repeat("家族👨‍👩‍👧‍👦で確認しました。", 230)
		if got := strings.Join(answered(h, japanese).From("Backend"), ""); got != japanese {
			t.Errorf("the parts make %d bytes, want the same %d", len(got), len(japanese))
		}

		got := answered(h, "\x1b[31mred\x1b[0m and \xff\x00 broken").From("Backend")[0]
		if !utf8.ValidString(got) || strings.ContainsAny(got, "\x1b\x00") || !strings.HasPrefix(got, "red and") {
			t.Errorf("got %q", got)
		}

		table := answered(h, "| name | n | ok |\n|-|-|-|\n| 작가 | 10 | yes |").From("Backend")[0]
		if h.Chat.Platform() == core.Discord { // Slack draws tables itself
			holds(t, table, "```", "name", "작가", "```")
		}
	})
}

func TestLongAnswerIsABeginningAndAFileAndHandsOffOnce(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Start()
		answer := "@QA check\n" + strings.Repeat("x", 100_000) + "END"
		th := answered(h, answer)
		th.Expect("Backend", "@QA check")
		if got := th.File("answer.md").Data; string(got) != answer {
			t.Errorf("the file has %d bytes, want %d", len(got), len(answer))
		}
		h.ExpectRuns("Backend", "QA")
		holds(t, h.Agent("QA").Next().Prompt, answer)
	})
}

func TestAnswerOverTheLimitIsCutWithANote(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("Backend").Runtime = core.AnyCommand
		h.Start()
		th := answered(h, strings.Repeat("a line of output\n", core.MaxAnswerBytes/16))
		th.Expect("baton", "longer than 10 MB")
		if n := len(th.File("answer.md").Data); n > core.MaxAnswerBytes || n < core.MaxAnswerBytes-100 {
			t.Errorf("the file has %d bytes", n)
		}
	})
}
