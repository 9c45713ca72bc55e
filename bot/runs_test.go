package bot_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"baton/bot/bottest"
	"baton/bot/bottest/standin/cue"
	"baton/core"
)

func TestStopMeansGone(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Settings = "workers = 1"
		h.Agent("Backend").Does(bottest.Wait, bottest.Answer("Finished."))
		h.Start()
		th := h.Say("@Backend @Writer go")
		turn := h.Agent("Backend").Next()
		turn.Say("Half way.\n@DB next")
		child := turn.StartStubborn()
		next := h.Say("@QA waiting")
		h.Heard()

		th.Press(h.Ines, th.Button("Stop"))
		th.Expect("Backend", "Half way.")
		th.Expect("baton", "Backend was stopped")
		if bottest.Alive(child) || bottest.Alive(turn.PID) {
			t.Error("the thread was told of the stop while a process lived")
		}
		next.Expect("QA")
		h.ExpectRuns("Backend", "QA")
		th.Shows("Backend ■ stopped", "Writer ■ stopped")

		retry := th.Button("Retry")
		th.Say("@baton stop")
		th.Expect("baton", "Nothing is running")
		th.Say("@baton retry")
		th.Expect("Backend", "Finished.")
		holds(t, th.Press(h.Ines, retry), "already")
		h.ExpectRuns("Backend", "QA", "Backend")
	})
}

func TestRetryGoesWhenTheIssueHasGoneOn(t *testing.T) {
	for _, next := range []string{"@Backend do it another way", "@baton done"} {
		t.Run(next, func(t *testing.T) {
			t.Parallel()
			h := bottest.New(t, core.Slack)
			h.Agent("Backend").Does(bottest.Wait, bottest.Answer("Finished."))
			h.Start()
			th := h.Say("@Backend go")
			h.Agent("Backend").Next()
			th.Say("@baton stop")
			retry := th.Button("Retry")
			th.Say(next)
			th.LosesButton("Retry")
			holds(t, th.Press(h.Ines, retry), "gone on since")
		})
	}
}

func TestTimeout(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("Backend").Settings = `timeout = "2s"`
		h.Agent("Backend").Does(bottest.Wait)
		h.Start()
		th := h.Say("@Backend go")
		th.Expect("baton", "time limit of 2s", "timeout")
		th.Button("Retry")
		th.Becomes(core.Waiting)
		for _, turn := range h.Turns() {
			if bottest.Alive(turn.PID) {
				t.Error("the agent outlived its time limit")
			}
		}
	})
}

func failWith(status int) func(*bottest.Turn) {
	return func(turn *bottest.Turn) { turn.End(cue.End{APIStatus: status}) }
}

func TestFailuresAreToldApart(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Extra = "[[workspaces.agents]]\nname = \"Ghost\"\nruntime = \"claude\"\ncommand = [\"no-such-program\"]\n"
		h.Agent("Backend").Does(failWith(401), bottest.Answer("In now."))
		h.Agent("QA").Does(failWith(500), bottest.Answer("Second time lucky."))
		h.Agent("DB").Does(failWith(500))
		h.Agent("Writer").Replies(" \n")
		h.Start()
		hopeless := h.Say("@DB go")
		h.Say("@Ghost go").Expect("baton", "Ghost failed", "not installed")
		h.Say("@Writer go").Expect("baton", "Writer", "empty")
		h.Say("@QA go").Expect("QA", "Second time lucky.")

		th := h.Say("@Backend go")
		th.Expect("baton", "Backend failed", "not logged in")
		th.Press(h.Ines, th.Button("Retry"))
		th.Expect("Backend", "In now.")
		holds(t, h.Agent("Backend").Turns()[1].Prompt, `calls="you">`, "@Backend go")
		th.LosesButton("Retry")

		hopeless.Expect("baton", "DB tried 3 times")
		if n := len(h.Agent("DB").Turns()); n != 3 {
			t.Errorf("%d attempts, want 3", n)
		}
	})
}

func TestUsageLimitWaitsAcrossARestartWithoutAWorker(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Settings = "workers = 1"
		h.Agent("Backend").Does(bottest.Wait)
		h.Start()
		th := h.Say("@Backend go")
		first := h.Agent("Backend").Next()
		reset := time.Now().Add(5 * time.Second).Truncate(time.Second)
		first.End(cue.End{LimitUntil: reset})
		th.Expect("baton", "usage limit", "will go on at", "UTC")
		lacks(t, th.Shows("waiting until").Text, "$0.00")
		h.Say("@QA meanwhile").Expect("QA")
		h.Stop()
		h.Start()

		second := h.Agent("Backend").Next()
		if time.Now().Before(reset) || second.Conversation != first.Conversation || second.Dir != first.Dir {
			t.Errorf("went on too soon or elsewhere: %+v", second.Turn)
		}
		second.Answer("Back.")
		th.Expect("Backend", "Back.")
	})
}

func TestConversationIsKeptLostAndReset(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		backend := h.Agent("Backend")
		h.Start()
		th := h.Say("@Backend opening")
		th.Expect("Backend")
		first := backend.Next()
		h.Say("@Backend a newer conversation").Expect("Backend")
		backend.Next()

		h.Stop()
		h.Start()
		th.Say("@Backend second")
		th.Expect("Backend")
		if turn := backend.Next(); turn.Conversation != first.Conversation || strings.Contains(turn.Prompt, "opening") {
			t.Errorf("not resumed: %+v", turn.Turn)
		}

		h.Stop()
		h.LoseConversations()
		h.Start()
		th.Say("@Backend third")
		th.Expect("baton", "starts afresh")
		th.Expect("Backend")
		holds(t, backend.Next().Prompt, "opening", "second", "third")

		th.Say("@baton reset")
		th.Say("@Backend fourth")
		if turn := backend.Next(); turn.Resumed || !strings.Contains(turn.Prompt, "opening") {
			t.Errorf("not reset: %+v", turn.Turn)
		}
	})
}

func TestApprovals(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("Backend").Does(func(turn *bottest.Turn) {
			turn.Answer(fmt.Sprint(turn.Ask("git push <origin> && echo `id`"), turn.Ask("rm -rf /"), turn.Ask("make"), turn.Ask("make"), turn.Ask("make clean")))
		})
		h.Start()
		th := h.Say("@Backend go")
		allow := th.Expect("baton", "Backend wants to run a command", "git push <origin> && echo `id`").Buttons[0]
		th.Becomes(core.Waiting)
		holds(t, th.Press(h.Stranger, allow), "Only this workspace's users")
		th.Press(h.Tomas, allow)
		th.Press(h.Ines, th.Expect("baton", "rm -rf /").Buttons[2])
		holds(t, th.Press(h.Tomas, allow), "no longer open")
		th.Press(h.Ines, th.Expect("baton", "make").Buttons[1])
		th.Press(h.Ines, th.Expect("baton", "make clean").Buttons[2])
		th.Expect("Backend", "true false true true false")
		th.Shows("git push", "Allowed by tomas")
		th.LosesButton("Allow")
	})
}

func TestUnansweredApprovalIsADenial(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Workspace = `approval_timeout = "1s"`
		h.Agent("Backend").Does(func(turn *bottest.Turn) { turn.Answer(fmt.Sprint("allowed: ", turn.Ask("make"))) })
		h.Start()
		th := h.Say("@Backend go")
		th.Expect("Backend", "allowed: false")
		th.Shows("make", "nobody answered")
	})
}

func TestApprovalButtonFromBeforeACrash(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("Backend").Does(
			func(turn *bottest.Turn) { turn.Ask("make") },
			func(turn *bottest.Turn) { turn.Answer(fmt.Sprint("allowed: ", turn.Ask("rm -rf build"))) })
		h.StartBinary()
		th := h.Say("@Backend go")
		old := th.Expect("baton", "make").Buttons[0]
		h.Kill()
		h.StartBinary()
		deny := th.Expect("baton", "rm -rf build").Buttons[2]
		holds(t, th.Press(h.Ines, old), "no longer open")
		th.Press(h.Ines, deny)
		th.Expect("Backend", "allowed: false")
	})
}

func TestProgressMovesAndAFloodOfStepsIsFolded(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("Backend").Does(bottest.Wait)
		h.Start()
		began := time.Now()
		th := h.Say("@Backend go")
		turn := h.Agent("Backend").Next()
		for n := range 400 {
			turn.Step(fmt.Sprint("step-", n))
		}
		stepped := th.Shows("Backend ⏳ working", "step-399").Text
		bottest.Await(t, "the elapsed time to move in silence", func() bool { return th.Posts()[0].Text != stepped })
		turn.Answer("Done.")
		th.Expect("Backend", "Done.")
		status := th.Shows("Backend ✓")
		if most := 3 + int(time.Since(began)/(4*time.Second)); status.Edits > most || len(th.Posts()) != 2 {
			t.Errorf("%d edits, want at most %d, of one status message:\n%s", status.Edits, most, th)
		}
		log, err := os.ReadFile(h.Data().Log(1))
		h.Must(err)
		holds(t, string(log), "step-0", "step-200", "step-399")
	})
}

func TestLongThreadKeepsItsEndsAndATranscript(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Agent("Backend").Replies("BEGIN " + strings.Repeat("filler ", 30_000) + "MIDDLE")
		h.Agent("DB").Replies(strings.Repeat("padding ", 20_000) + "NEWEST")
		h.Start()
		h.Say("@Backend @DB @QA OPENING")
		prompt := h.Agent("QA").Next().Prompt
		holds(t, prompt, "too long", "OPENING", "NEWEST")
		lacks(t, prompt, "MIDDLE")
		_, rest, _ := strings.Cut(prompt, "in the file ")
		path, _, _ := strings.Cut(rest, ")\n")
		transcript, err := os.ReadFile(path)
		h.Must(err)
		holds(t, string(transcript), "OPENING", "BEGIN", "MIDDLE", "NEWEST")
	})
}
