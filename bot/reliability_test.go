package bot_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"baton/bot/bottest"
	"baton/bot/bottest/fakechat"
	"baton/core"
)

func TestCrashEndsLeftoversAndLosesNothing(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("Backend").Does(bottest.Wait, bottest.Answer("Done.\n@DB migrate"))
		h.StartBinary()
		th := h.Say("@Backend go")
		turn := h.Agent("Backend").Next()
		child := turn.StartStubborn()
		th.Say("@QA then test")
		th.Say("@Writer then write")
		h.Heard()
		h.Kill()
		if !bottest.Alive(child) {
			t.Fatal("the test needs a child that outlives baton")
		}

		h.StartBinary()
		h.ExpectRuns("Backend", "Backend", "QA", "Writer", "DB")
		if bottest.Alive(child) || bottest.Alive(turn.PID) {
			t.Error("a process from before the crash lives")
		}
		holds(t, h.Agent("Backend").Turns()[1].Prompt, "part of the work may be done", "@Backend go")
		for _, agent := range []string{"Backend", "QA", "Writer", "DB"} {
			if n := len(th.From(agent)); n != 1 {
				t.Errorf("%s answered %d times", agent, n)
			}
		}
		th.LosesButton("Stop")
	})
}

func TestRunFailsAtItsThirdCrashButNotAtShutdowns(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("Backend").Does(bottest.Wait)
		h.StartBinary()
		th := h.Say("@Backend go")
		for _, end := range []func(){h.Stop, h.Stop, h.Stop, h.Kill, h.Kill, h.Kill} {
			h.Agent("Backend").Next()
			end()
			h.StartBinary()
		}
		th.Expect("baton", "went down 3 times")
		h.ExpectRuns(slices.Repeat([]string{"Backend"}, 6)...)
	})
}

func TestSecondBatonIsRefused(t *testing.T) {
	t.Parallel()
	h := bottest.New(t, core.Slack)
	h.Agent("QA").Does(bottest.Wait)
	h.StartBinary()
	th := h.Say("@QA go")
	turn := h.Agent("QA").Next()
	out, err := h.Command("serve").CombinedOutput()
	if err == nil {
		t.Error("a second baton ran")
	}
	holds(t, string(out), "another baton is using the data folder")
	turn.Answer("Undisturbed.")
	th.Expect("QA", "Undisturbed.")
}

func TestOnePostSeveralEvents(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Start()
		th := h.Say("@baton @QA go")
		h.Chat.Redeliver(th.Sent)
		h.ExpectRuns("QA")
		h.Stop()
		h.Start()
		h.Chat.Redeliver(th.Sent)
		h.ExpectRuns("QA")
		if len(th.Posts()) != 2 {
			t.Errorf("want a status and a reply, got:\n%s", th)
		}
		if changes := th.Issue().Seq; changes != 2 {
			t.Errorf("%d comments were stored or changed, want the call and the answer", changes)
		}
		lacks(t, h.Logs(), "level=ERROR")
	})
}

func TestPostedDuringDowntime(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Chat.Backdate(7 * 24 * time.Hour)
		lastWeek := h.Say("@DB from before the first start")
		h.Chat.Backdate(0)
		h.Start()
		direct := h.Follow(h.Chat.SayDirect(h.Ines, "@Designer hello"))
		h.ExpectRuns("Designer")
		h.Stop()

		fresh := h.Say("@Writer draft the notes")
		lastWeek.Say("@QA try again")
		direct.Say("@Designer and now?")
		for n := range 500 {
			h.Chat.Say(h.Tomas, h.Channel, fmt.Sprint("talk ", n))
		}
		restart := time.Now()
		h.Start()
		h.CaughtUp(restart)
		h.Settle()
		if len(fresh.From("Writer")) != 1 || len(lastWeek.From("QA")) != 1 || len(direct.From("Designer")) != 2 || len(h.Turns()) != 4 {
			t.Errorf("want each answered once:\n%s\n%s\n%s", fresh, lastWeek, direct)
		}
	})
}

func TestCallOlderThanADayWaitsForAPerson(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.LastRan(time.Now().Add(-72 * time.Hour))
		h.Chat.Backdate(25 * time.Hour)
		old := h.Say("@Writer old")
		h.Chat.Backdate(23 * time.Hour)
		recent := h.Say("@QA recent")
		h.Chat.Backdate(0)
		h.Start()
		old.Expect("baton", "Not starting Writer", "more than a day")
		recent.Expect("QA")
		h.ExpectRuns("QA")
		old.Press(h.Ines, old.Button("Continue"))
		h.ExpectRuns("QA", "Writer")
	})
}

func TestCatchUpDoesNotRepeatAFailedRun(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("QA").Does(failWith(401))
		h.Agent("Writer").Replies("")
		h.Start()
		h.Say("@QA @Writer go").Expect("baton", "empty")
		for range 20 {
			dropped := time.Now()
			h.Chat.DropSockets()
			h.CaughtUp(dropped)
		}
		h.ExpectRuns("QA", "Writer")
	})
}

func TestDroppedSocketHeals(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Start()
		h.Chat.DropSockets()
		h.Say("@QA while the socket was down").Expect("QA")
		bottest.Await(t, "one connection", func() bool { return h.Chat.Connections() == 1 })
		h.ExpectRuns("QA")
	})
}

func TestFlakyPostsArriveOnceAndInOrder(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("Backend").Replies("same\n@QA go")
		h.Agent("QA").Replies("same\n@Writer go")
		h.Start()
		h.Chat.FailPosts(fakechat.LandedLost, fakechat.RateLimited, fakechat.LandedError, fakechat.ServerError, fakechat.LandedLost)
		th := h.Say("@Backend go")
		h.ExpectRuns("Backend", "QA", "Writer")
		var senders []string
		for _, p := range th.Posts() {
			senders = append(senders, p.Sender)
		}
		if !slices.Equal(senders, []string{"baton", "Backend", "QA", "Writer"}) {
			t.Errorf("got:\n%s", th)
		}
	})
}

func TestClosedThreadBlocksNothing(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("Backend").Does(bottest.Wait)
		h.Start()
		th := h.Say("@Backend go")
		th.Expect("baton", "#1")
		h.Chat.CloseThread(th.Thread)
		h.Agent("Backend").Next().Answer("Unheard.")
		h.Say("@QA elsewhere").Expect("QA")
		h.Settle()
		holds(t, h.Logs(), "a post was refused", "issue=1", "kind=reply")
	})
}

func TestRefusedTokenStopsStartUp(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Chat.RevokeToken()
		out, err := h.Command("serve").CombinedOutput()
		if err == nil {
			t.Error("baton ran")
		}
		holds(t, string(out), strings.ToUpper(string(h.Chat.Platform()))+"_", "_TOKEN")
	})
}
