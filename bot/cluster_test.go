//go:build integration

package bot_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"baton/bot/bottest"
	"baton/bot/bottest/fakeslack"
	"baton/core"
	"baton/store/pgtest"
)

// onPostgres gives the harness a server of its own, and the shortest lease.
func onPostgres(h *bottest.Harness) *pgtest.Server {
	server := pgtest.Start(h.T)
	h.T.Cleanup(h.Stop) // before the server goes
	h.UseDatabase(server.URL)
	h.Settings += "\nlease = \"6s\"\n"
	return server
}

func output(h *bottest.Harness, args ...string) string {
	out, _ := h.Command(args...).CombinedOutput() // the words say how it ended
	return string(out)
}

func TestIntegrationEverythingCrossesMachines(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.Settings = "workers = 0"
		onPostgres(h)
		h.MakeRepository()
		h.Agent("Backend").Does(bottest.Wait)
		h.Start()
		large := bytes.Repeat([]byte("0123456789\x00"), 150_000)
		th := h.Say("@Backend read this", core.File{Name: "큰 파일.bin", Data: large})
		th.Expect("baton", "Backend is waiting", "no worker")
		worker := h.StartMachine("worker", "--workers", "2")

		turn := h.Agent("Backend").Next()
		path := attachmentPath.FindStringSubmatch(turn.Prompt)[1]
		if got, err := os.ReadFile(path); !bytes.Equal(got, large) || !strings.HasPrefix(path, string(worker.Data)) {
			t.Errorf("the attachment at %s has %d bytes (%v)", path, len(got), err)
		}
		turn.Step("make lint")
		th.Shows("working", "make lint")
		web := h.Dashboard()
		bottest.Await(t, "the log to cross", func() bool { return strings.Contains(web.Do("GET", "/api/runs/1/log", "").Text, "make lint") })
		holds(t, web.Get("/connections"), worker.Name(), "1 of 2 workers busy")
		holds(t, output(h, "doctor"), "machine "+worker.Name()+": 1 of 2 workers busy")

		allowed := make(chan bool, 1)
		go func() { allowed <- turn.Ask("git push") }()
		th.Press(h.Ines, th.Expect("baton", "git push").Buttons[0])
		if !<-allowed {
			t.Error("the approval did not cross")
		}
		h.Must(os.WriteFile(filepath.Join(turn.OutDir, "out.bin"), large, 0o600))
		h.Must(os.WriteFile(filepath.Join(turn.Dir, "README.md"), []byte("edited\n"), 0o600))
		turn.Answer("Read.")
		if !bytes.Equal(th.File("out.bin").Data, large) || web.Get("/api/attachments/1") != string(large) {
			t.Error("a file changed on its way")
		}
		web.Form("/api/workspaces/shop/issues/1/comments", "for the record", core.File{Name: "uploads", Data: []byte("from the web")})
		if got := string(th.File("uploads").Data); got != "from the web" {
			t.Errorf("the dashboard's file reads %q", got)
		}
		th.Say("@baton diff")
		th.Expect("baton", "-shop", "+edited")

		// The issue stays where it is, though another machine is free.
		h.StartMachine("worker", "--workers", "2")
		for range 4 {
			th.Say("@Backend again")
			again := h.Agent("Backend").Next()
			if again.Dir != turn.Dir {
				t.Errorf("the issue went from %s to %s", turn.Dir, again.Dir)
			}
			th.Say("@baton stop")
			th.Expect("baton", "Backend was stopped")
			<-again.Gone()
		}
		holds(t, output(h, "backup"), "pg_dump")
		holds(t, output(h, "export"), "read this", "Read.")
	})
}

func TestIntegrationWorkersTakeOnlyTheirWorkspaces(t *testing.T) {
	t.Parallel()
	h := bottest.New(t, core.Slack)
	h.Settings = "workers = 0"
	onPostgres(h)
	linux := h.StartMachine("worker", "--workers", "1")
	channel := h.Chat.NewChannel()
	h.Extra = h.OtherWorkspace("ios", channel, "Builder")
	h.Start()
	th := h.Follow(h.Chat.Say(h.Ines, channel, "@Builder build"))
	h.Say("@QA test").Expect("QA")
	th.Expect("baton", "Builder is waiting", "ios")
	holds(t, output(h, "doctor"), "no connected machine can run Builder")

	// A second process under one name would share its leases and its lead.
	mac := h.StartMachine("worker", "--workers", "1")
	th.Expect("Builder")
	mac.Stop()
	h.Must(os.WriteFile(mac.Data.Machine(), []byte(linux.Name()), 0o600))
	mac.Start()
	if linux.Wait() == nil {
		t.Error("two machines kept one name")
	}
	holds(t, linux.Logs(), "under this machine's name")
}

func TestIntegrationAnIssueLeavesAFrozenWorker(t *testing.T) {
	t.Parallel()
	h := bottest.New(t, core.Slack)
	h.Settings = "workers = 0\nmove_after = \"10s\""
	onPostgres(h)
	h.MakeRepository()
	h.Agent("Backend").Does(bottest.Wait)
	h.Start()
	first := h.StartMachine("worker", "--workers", "2")
	th := h.Say("@Backend edit the readme")
	turn := h.Agent("Backend").Next()
	h.Must(os.WriteFile(filepath.Join(turn.Dir, "README.md"), []byte("left behind\n"), 0o600))
	turn.Answer("Edited.")
	th.Expect("Backend", "Edited.")
	th.Say("@Backend go on")
	finishing := h.Agent("Backend").Next()
	other := h.Say("@Backend think")
	thinking := h.Agent("Backend").Next()

	h.Dir = t.TempDir()
	h.MakeRepository()
	second := h.StartMachine("worker", "--workers", "2")
	first.Freeze()
	finishing.Answer("From the frozen machine.")
	th.Expect("baton", "waiting for the machine", first.Name())
	th.Expect("baton", "moves to another machine", first.Name(), "stayed behind")
	th.Expect("baton", "+left behind")
	moved := []*bottest.Turn{h.Agent("Backend").Next(), h.Agent("Backend").Next()}
	first.Thaw()
	<-thinking.Gone()
	bottest.Await(t, "both lost runs to end", func() bool { return strings.Count(first.Logs(), "run ended") == 3 })

	for _, turn := range moved {
		if !strings.HasPrefix(turn.Dir, string(second.Data)) {
			t.Errorf("it went on in %s", turn.Dir)
		}
		if strings.Contains(turn.Prompt, "go on") && strings.Contains(turn.Prompt, "readme") {
			holds(t, turn.Prompt, "edit the readme", "Edited.", "go on")
		}
		turn.Answer("From the other machine.")
	}
	h.Settle()
	if got := fmt.Sprint(len(th.From("Backend")), len(other.From("Backend"))); got != "2 1" || strings.Contains(th.String(), "From the frozen") {
		t.Errorf("the answers are:\n%s\n%s", th, other)
	}
}

func TestIntegrationTwoServesActOnce(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		onPostgres(h)
		old := h.StartMachine("serve", "--workers", "0")
		h.StartMachine("serve", "--workers", "0")
		h.StartMachine("worker")
		for n := range 4 {
			holds(t, addSchedule(h, "in 3s", "Writer", fmt.Sprint("sum up ", n)).Text, fmt.Sprint("Schedule ", n+1))
		}
		for n := range 4 {
			openedThread(h, n+1).Expect("Writer")
		}
		// A second serve that acted on these too would answer that there is no such schedule.
		for n := 5; n < 25; n++ {
			addSchedule(h, "in 3h", "Writer", "never")
			holds(t, strings.ToLower(slash(h, h.Ines, "schedule remove", "schedule", fmt.Sprint(n)).Text), "removed")
		}
		th := h.Say("@QA go")
		th.Expect("QA")
		// An upgrade: the leader stops, and the other goes on.
		holds(t, old.Logs(), "this machine leads")
		old.Stop()
		th.Say("@QA again")
		th.Expect("QA")
		h.ExpectRuns("Writer", "Writer", "Writer", "Writer", "QA", "QA")
		if len(h.Chat.Opened(h.Channel)) != 4 || len(th.Posts()) != 4 {
			t.Errorf("%d threads were opened, and one has:\n%s", len(h.Chat.Opened(h.Channel)), th)
		}
	})
}

func TestIntegrationToPostgres(t *testing.T) {
	t.Parallel()
	h := bottest.New(t, core.Slack)
	h.UseDatabase("")
	h.MakeRepository()
	h.Agent("Backend").Does(bottest.Wait)
	h.Start()
	th := h.Say("@Backend Café ordering", core.File{Name: "menu.txt", Data: []byte("espresso")})
	turn := h.Agent("Backend").Next()
	turn.Step("make menu")
	h.Must(os.WriteFile(filepath.Join(turn.Dir, "README.md"), []byte("latte\n"), 0o600))
	turn.Answer("Begun.")
	th.Expect("Backend", "Begun.")
	addSchedule(h, "every day at 9am", "Writer", "sum up")
	h.Settle()
	h.Stop()
	before := output(h, "export", "--format", "json")

	h.UseDatabase("postgres://:no")
	holds(t, output(h, "to-postgres"), "cannot be read")
	h.UseDatabase("")
	h.Start()
	h.Stop()

	server := onPostgres(h)
	early := h.StartMachine("worker")
	for _, command := range []string{"serve", "worker", "doctor"} {
		holds(t, output(h, command), "copy them with `baton to-postgres`")
	}
	holds(t, output(h, "to-postgres"), "Issues: 1")
	early.Stop()
	h.UseDatabase("")
	holds(t, output(h, "serve"), "belongs to a PostgreSQL database")
	h.UseDatabase(server.URL)
	holds(t, output(h, "to-postgres"), "nothing in it is overwritten")
	if after := output(h, "export", "--format", "json"); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	elsewhere := h.StartMachine("serve", "--workers", "0")
	th.Say("@baton diff")
	th.Expect("baton", "+latte")
	elsewhere.Stop()
	h.Start()
	web := h.Dashboard()
	holds(t, web.Get("/api/attachments/1")+web.Get("/api/runs/1/log"), "espresso", "make menu")
	holds(t, slash(h, h.Ines, "schedule list").Text, "sum up")
	th.Say("@Backend go on")
	again := h.Agent("Backend").Next()
	if again.Dir != turn.Dir || strings.Contains(again.Prompt, "menu.txt") {
		t.Errorf("it did not go on in its folder and its conversation: %s\n%s", again.Dir, again.Prompt)
	}
	again.Answer("Finished.")
	th.Expect("Backend", "Finished.")
	h.Say("@QA new").Shows("#2")
}

func TestIntegrationARunOutlastsTheDatabaseWhileItIsPrepared(t *testing.T) {
	t.Parallel()
	h := bottest.New(t, core.Slack)
	h.Settings = "warm_processes = 0"
	server := onPostgres(h)
	h.MakeRepository()
	flags := t.TempDir()
	h.Workspace = fmt.Sprintf("setup = %q", "cd '"+flags+"'; touch begun; until [ -e go ]; do sleep 0.05; done")
	h.Start()
	th := h.Say("@QA test")
	bottest.Await(t, "the set-up to begin", func() bool { _, err := os.Stat(flags + "/begun"); return err == nil })
	server.Crash(func() {
		h.Must(os.WriteFile(flags+"/go", nil, 0o600))
		bottest.Await(t, "the attempt to end", func() bool { return strings.Contains(h.Logs(), "recording a run's outcome") })
	})
	th.Expect("QA", "QA is done.")
}

func TestIntegrationTheLeaderReadsWhatALostServeWasSent(t *testing.T) {
	t.Parallel()
	h := bottest.New(t, core.Slack)
	onPostgres(h)
	h.Chat.(*fakeslack.Server).RetryAfter(time.Hour)
	h.Start()
	began := time.Now()
	other := h.StartMachine("serve", "--workers", "0")
	h.CaughtUp(began)
	other.Freeze()
	var threads []*bottest.Thread
	for range 8 {
		threads = append(threads, h.Say("@QA go"))
	}
	for _, th := range threads {
		th.Expect("QA")
	}
}
