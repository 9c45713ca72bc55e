package bot_test

import (
	"slices"
	"testing"

	"baton/bot/bottest"
	"baton/bot/bottest/fakechat"
	"baton/bot/bottest/standin/cue"
	"baton/core"
)

// slash has someone give /baton a command in the workspace's channel. Options are names and values in turn.
func slash(h *bottest.Harness, by core.UserID, name string, options ...string) fakechat.Answer {
	h.T.Helper()
	var given []core.Option
	for pair := range slices.Chunk(options, 2) {
		given = append(given, core.Option{Name: pair[0], Value: pair[1]})
	}
	answer, err := h.Chat.Command(by, h.Channel, name, given...)
	h.Must(err)
	return answer
}

// pressOn has someone press a button of a command's answer.
func pressOn(h *bottest.Harness, by core.UserID, on fakechat.Answer, label string) fakechat.Answer {
	h.T.Helper()
	at := slices.IndexFunc(on.Buttons, func(b core.Button) bool { return b.Label == label })
	if at < 0 {
		h.T.Fatalf("no button %q in %+v", label, on)
	}
	answer, err := h.Chat.Press(by, core.Thread{Channel: core.Channel{Platform: h.Chat.Platform(), ID: h.Channel}}, on.Buttons[at])
	h.Must(err)
	return answer
}

func TestSlashCommands(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Workspace = "daily_budget_usd = 4"
		h.Agent("Backend").Does(func(turn *bottest.Turn) { turn.End(cue.End{Answer: []byte("Fixed."), CostUSD: 0.31}) })
		h.Agent("DB").Runtime = core.AnyCommand
		h.Agent("QA").Does(bottest.Wait)
		h.Start()
		privately := func(by core.UserID, name string, words ...string) string {
			t.Helper()
			answer := slash(h, by, name)
			if holds(t, answer.Text, words...); answer.Public {
				t.Errorf("the whole channel saw the answer to %q", name)
			}
			return answer.Text
		}
		privately(h.Ines, "help", "@Lead", "/baton schedule add WHEN @Agent PROMPT", "stop")
		privately(h.Ines, "agents", "@Lead", "lead", "@작가", "@뉴스_봇")
		lacks(t, privately(h.Stranger, "agents", "Only this workspace's users"), "Backend")

		h.Say("@Backend fix a_b_c for @everyone").Expect("Backend")
		h.Say("@DB migrate").Expect("DB")
		locked := h.Say("@QA test it")
		turn := h.Agent("QA").Next()
		locked.Expect("baton", "#3")
		h.Chat.CloseThread(locked.Thread)
		turn.Answer("Passed.")
		h.Settle()

		privately(h.Tomas, "issues", "Could not be posted", "#3", "QA's answer", "Open", "#2", "migrate", "#1", "https://", "fix a_b_c for @everyone", "Backend")
		privately(h.Tomas, "usage", "Backend · 1 run, $0.31", "DB · 1 run, cost unknown", "By day", "$4.00 a day")
		if pings := h.Chat.Pings(); len(pings) > 0 {
			t.Errorf("pinged %q", pings)
		}
	})
}
