package bot_test

import (
	"slices"
	"strings"
	"testing"

	"baton/bot/bottest"
	"baton/bot/bottest/standin/cue"
	"baton/core"
)

func TestRingStopsAtTheLimitAndContinues(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("Backend").Replies("@QA check this")
		h.Agent("QA").Replies("@Backend thanks")
		h.Start()
		th := h.Say("@Backend go")
		th.Expect("baton", "Not starting QA", "16 hand-offs", "Continue")
		ring := slices.Repeat([]string{"Backend", "QA"}, 17)
		h.ExpectRuns(ring[:17]...)
		th.Becomes(core.Waiting)
		if n := strings.Count(strings.Join(th.From("baton"), "\n"), "Not starting"); n != 1 {
			t.Errorf("%d notices, want one:\n%s", n, th)
		}

		button := th.Button("Continue")
		holds(t, th.Press(h.Stranger, button), "Only this workspace's users")
		h.ExpectRuns(ring[:17]...)
		th.Press(h.Ines, button)
		th.Expect("baton", "Not starting QA")
		holds(t, th.Press(h.Ines, button), "Nothing is waiting")
		h.ExpectRuns(ring[:33]...)
	})
}

func TestDailyHandoffsHoldAcrossIssuesAndRestarts(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Workspace = "max_handoffs = 3\nmax_daily_handoffs = 4"
		formRing(h)
		h.Start()
		h.Say("@Backend go").Expect("baton", "3 hand-offs")
		h.Stop()
		h.Start()
		th := h.Say("@Backend go")
		th.Expect("baton", "Not starting Writer", "4 hand-offs a day", "resets at")
		h.ExpectRuns("Backend", "QA", "Writer", "Backend", "Backend", "QA")
		th.Say("@baton continue")
		th.Expect("baton", "Not starting Backend")
		h.ExpectRuns("Backend", "QA", "Writer", "Backend", "Backend", "QA", "Writer")
	})
}

func TestHandoffModes(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Workspace = `handoff = "ask"`
		h.Agent("Backend").Replies("@QA check")
		h.Start()
		th := h.Say("@Backend go")
		button := th.Button("Continue")
		h.ExpectRuns("Backend")
		th.Press(h.Tomas, button)
		h.ExpectRuns("Backend", "QA")
		th.LosesButton("Continue")

		h.Stop()
		h.Workspace = `handoff = "off"`
		h.Start()
		th = h.Say("@Backend go")
		h.ExpectRuns("Backend", "QA", "Backend")
		th.Say("@baton why")
		th.Expect("baton", "hand-offs are off")
	})
}

func TestDailyBudget(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Workspace = "daily_budget_usd = 4"
		h.Agent("Lead").Runtime = core.AnyCommand
		costs := func(answer string) func(*bottest.Turn) {
			return func(turn *bottest.Turn) { turn.End(cue.End{Answer: []byte(answer), CostUSD: 1.5}) }
		}
		h.Agent("Backend").Does(costs("@QA check"))
		h.Agent("QA").Does(costs("@Backend thanks"))
		h.Start()
		holds(t, h.Logs(), "budget cannot be enforced", "agent=Lead")
		th := h.Say("@Backend go")
		th.Expect("baton", "Not starting QA", "daily budget of $4.00", "resets at")
		th.Shows("#1", "$4.50")

		h.Stop()
		h.Start()
		other := h.Say("@Writer anything")
		other.Expect("baton", "Not starting Writer", "daily budget")
		h.ExpectRuns("Backend", "QA", "Backend")
		other.Press(h.Ines, other.Button("Continue"))
		h.ExpectRuns("Backend", "QA", "Backend", "Writer")
	})
}

func TestIssueBudget(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Workspace = "issue_budget_usd = 1"
		h.Agent("Backend").Does(func(turn *bottest.Turn) { turn.End(cue.End{Answer: []byte("@QA check"), CostUSD: 1.25}) })
		h.Start()
		h.Say("@Backend go").Expect("baton", "Not starting QA", "$1.25", "$1.00")
		h.Say("@QA another issue")
		h.ExpectRuns("Backend", "QA")
	})
}

func TestBusyWorkspaceDoesNotStarveAnother(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		other := h.Chat.NewChannel()
		h.Settings = "workers = 1"
		h.Extra = h.OtherWorkspace("blog", other, "Editor")
		h.Agent("Backend").Does(bottest.Wait, bottest.Answer("ok"))
		h.Start()
		h.Say("@Backend one")
		turn := h.Agent("Backend").Next()
		h.Say("@Backend two")
		h.Say("@Backend three").Shows("queued (place 2)")
		h.Chat.Say(h.Ines, other, "@Editor mine")
		h.Chat.Say(h.Ines, other, "@Backend is not in this workspace")
		h.Heard()
		turn.Answer("ok")
		h.ExpectRuns("Backend", "Editor", "Backend", "Backend")
	})
}

func TestWritersTakeTurnsInAPlainFolder(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("Backend").Does(bottest.Wait)
		h.Agent("QA").Settings = `access = "read"`
		h.Start()
		h.Say("@Backend edit")
		turn := h.Agent("Backend").Next()
		writer := h.Say("@Writer edit too")
		h.Say("@QA only look").Expect("QA")
		writer.Shows("Writer queued")
		turn.Answer("ok")
		h.ExpectRuns("Backend", "QA", "Writer")
	})
}
