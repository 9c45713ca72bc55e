package bot_test

import (
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"baton/adapters/web/ask"
	"baton/bot/bottest"
	"baton/bot/bottest/standin/cue"
	"baton/core"
)

// asking is a `baton ask` that has started.
type asking struct {
	*exec.Cmd
	h              *bottest.Harness
	answers, notes strings.Builder
}

func startAsk(h *bottest.Harness, piped string, args ...string) *asking {
	a := &asking{Cmd: h.Command(append([]string{"ask"}, args...)...), h: h}
	a.Stdin, a.Stdout, a.Stderr = strings.NewReader(piped), &a.answers, &a.notes
	h.Must(a.Start())
	h.T.Cleanup(func() { _ = a.Process.Kill() }) // it has ended, unless the test failed
	return a
}

func (a *asking) ends(code int, answers string) (notes string) {
	a.h.T.Helper()
	_ = a.Wait()
	if a.ProcessState.ExitCode() != code || a.answers.String() != answers {
		a.h.T.Fatalf("ask ended with %v and printed %.300q, want %d and %.300q\n%s", a.ProcessState, &a.answers, code, answers, &a.notes)
	}
	return a.notes.String()
}

func TestAsk(t *testing.T) {
	t.Parallel()
	for _, serving := range []bool{true, false} {
		t.Run(fmt.Sprint("serving=", serving), func(t *testing.T) {
			t.Parallel()
			h := bottest.New(t, core.Discord)
			long := strings.Repeat("가", 100_000)
			h.Agent("Backend").Replies("Fixed.\n@QA check")
			h.Agent("QA").Does(bottest.Answer("\x1b[31mPassed."), bottest.Answer(long), bottest.Wait)
			h.Agent("Lead").Does(func(turn *bottest.Turn) { turn.End(cue.End{APIStatus: 401}) })
			if serving {
				h.Start()
			}
			const piped = "```\n@Writer is in the log\n"
			startAsk(h, piped, "@Backend", "fix").ends(0, "Fixed.\n@QA check\n\nPassed.\n")
			holds(t, h.Agent("Backend").Next().Prompt, "@Backend fix", piped)
			startAsk(h, "and again?", "--issue", "#1").ends(0, long+"\n")
			holds(t, startAsk(h, "", "who leads?").ends(1, ""), "Lead failed")
			holds(t, startAsk(h, "", "@Bakend go").ends(1, ""), "Did you mean", "no agent ran")
			holds(t, startAsk(h, "", "-i", "9", "go").ends(1, ""), "no issue")

			interrupted := startAsk(h, "", "@QA go")
			bottest.Await(t, "QA's third turn", func() bool { return len(h.Agent("QA").Turns()) == 3 })
			h.Must(interrupted.Process.Signal(syscall.SIGINT))
			holds(t, interrupted.ends(1, ""), "is stopped")
			if backlog, err := h.DB().Backlog(); err != nil || backlog.Queued+backlog.Running > 0 || len(h.Turns()) != 5 {
				t.Errorf("after %d turns, %+v is left (%v)", len(h.Turns()), backlog, err)
			}
		})
	}
}

func TestAskAloneLeavesTheChatAlone(t *testing.T) {
	t.Parallel()
	h := bottest.New(t, core.Discord)
	h.Settings = "workers = 0"
	h.Start()
	thread := h.Say("@Backend go")
	thread.Shows("queued")
	h.Stop()
	connects := h.Chat.Connects()

	h.Agent("QA").Does(func(turn *bottest.Turn) { turn.Answer(fmt.Sprint("allowed: ", turn.Ask("make"))) })
	holds(t, startAsk(h, "", "@QA go").ends(0, "allowed: false\n"), "make", "Denied")
	if len(h.Turns()) != 1 || h.Chat.Connects() != connects {
		t.Errorf("ask took %d turns and made %d connections", len(h.Turns()), h.Chat.Connects()-connects)
	}
	h.Settings = ""
	h.Start()
	thread.Expect("Backend", "Backend is done.")
}

// typist presses the next key whenever it is asked to.
type typist struct {
	strings.Builder
	keys     []string
	keyboard io.Writer
}

func (p *typist) Write(shown []byte) (int, error) {
	if strings.Contains(string(shown), "Allow it?") {
		go fmt.Fprintln(p.keyboard, p.keys[0])
		p.keys = p.keys[1:]
	}
	return p.Builder.Write(shown)
}

func TestAskApprovesOnATerminal(t *testing.T) {
	h, d := startDashboard(t)
	h.Agent("QA").Does(func(turn *bottest.Turn) { turn.Answer(fmt.Sprint(turn.Ask("make"), turn.Ask("rm -r ."))) })
	keyboard, keys := io.Pipe()
	defer keys.Close()
	var answers strings.Builder
	screen := &typist{keys: []string{" Y", ""}, keyboard: keys}
	q := &ask.Question{Workspace: "shop", Body: "@QA go", Answers: &answers, Notes: screen, Keyboard: keyboard}
	h.Must(q.Put(t.Context(), d.Client, true))
	holds(t, screen.String()+answers.String(), "make", "Allow it?", "rm -r .", "Allow it?", "-i 1", "true false")
}

func TestAskTwiceAtOnce(t *testing.T) {
	t.Parallel()
	h := bottest.New(t, core.Discord)
	h.MakeRepository()
	h.Agent("QA").Does(bottest.Wait)
	first := startAsk(h, "", "@QA one")
	one := h.Agent("QA").Next()
	second := startAsk(h, "", "@QA two")
	two := h.Agent("QA").Next()
	one.Answer("One.")
	bottest.Await(t, "the first answer", func() bool { i, _ := h.DB().IssueNumbered("shop", 1); return i.Status == core.Open })
	two.Answer("Two.")
	first.ends(0, "One.\n")
	second.ends(0, "Two.\n")
}

func TestAskOutlivesServe(t *testing.T) {
	t.Parallel()
	h := bottest.New(t, core.Discord)
	h.Agent("QA").Does(bottest.Wait, bottest.Answer("Taken up again."))
	h.StartBinary()
	ask := startAsk(h, "", "@QA go")
	h.Agent("QA").Next()
	h.Kill()
	ask.ends(0, "Taken up again.\n")
}
