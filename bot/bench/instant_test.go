package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"baton/bot/bottest"
	"baton/core"
	"baton/store"
)

// instantTeam has two agents that answer at once: Backend, and QA, to whom it hands off if asked to.
// They only read, so that in a plain folder they run side by side.
type instantTeam struct {
	h       *bottest.Harness
	started chan time.Time // has each start, if someone is taking them
	answers chan time.Time
}

func newInstantTeam(h *bottest.Harness) *instantTeam {
	team := &instantTeam{h, make(chan time.Time, 2), make(chan time.Time, 2)}
	note := func(c chan time.Time) {
		select {
		case c <- time.Now():
		default:
		}
	}
	h.Roster = []string{"Backend", "QA"}
	h.Workspace = "max_daily_handoffs = 1000000"
	for _, name := range h.Roster {
		agent := h.Agent(name)
		agent.Runtime, agent.Settings = core.AnyCommand, `access = "read"`
		agent.Does(func(turn *bottest.Turn) {
			note(team.started)
			answer := "Done."
			if name == "Backend" && strings.Contains(turn.Prompt, "hand off") {
				answer = "@QA go on"
			}
			note(team.answers)
			turn.Answer(answer)
		})
	}
	return team
}

// spawn runs an agent's program directly.
func (t *instantTeam) spawn() error {
	words := t.h.Agent("QA").Command()
	cmd := exec.CommandContext(t.h.T.Context(), words[0], words[1:]...)
	cmd.Stdin = strings.NewReader("You are QA, and this is the baseline.")
	_, err := cmd.Output()
	return err
}

// committer returns a function that times the least durable commit: one row, with baton's settings, on the same disk.
func committer(h *bottest.Harness) func() time.Duration {
	db, err := store.Open(filepath.Join(h.T.TempDir(), "baseline.db"))
	h.Must(err)
	h.T.Cleanup(func() { db.Close() })
	return func() time.Duration {
		began := time.Now()
		h.Must(db.Write(func(tx *store.Tx) error {
			tx.AddPost(&store.Post{Body: "@Backend go"})
			return nil
		}))
		return time.Since(began)
	}
}

// rest lets the last sample's work end, as it would between two people's messages.
func rest() { time.Sleep(20 * time.Millisecond) }

func BenchmarkInstant(b *testing.B) {
	through(b, entrances, func(b *testing.B, e entrance, h *bottest.Harness) {
		team, commit := newInstantTeam(h), committer(h)
		h.StartBinary()
		door := e.door(h)
		var toStart, toReply, handoff, baseStart, baseReply, baseHandoff samples
		for n := range 200 {
			rest()
			first := commit()
			began := time.Now()
			h.Must(team.spawn())
			ended := time.Now()
			started, answered := <-team.started, <-team.answers
			second := commit()
			baseStart.add(first + started.Sub(began))
			baseReply.add(first + ended.Sub(began) + second)
			baseHandoff.add(ended.Sub(answered) + first + started.Sub(began))

			rest()
			began = time.Now()
			door.open(fmt.Sprint("@Backend job ", n)).answered("Backend")
			toReply.add(time.Since(began))
			toStart.add((<-team.started).Sub(began))
			<-team.answers

			rest()
			door.open(fmt.Sprint("@Backend hand off job ", n)).answered("QA")
			<-team.started
			handoff.add((<-team.started).Sub(<-team.answers))
			<-team.answers
		}
		row(e.name+": message → instant agent starts", toStart, "a commit and a spawn", baseStart, target{ratio: 2})
		row(e.name+": hand-off → next one starts", handoff, "a commit and a spawn", baseHandoff, target{ratio: 2})
		row(e.name+": message → instant agent → reply", toReply, "two commits and a spawn", baseReply, target{ratio: 2})
		if e.name == "ask" {
			var start samples
			for range 200 {
				start.add(timed(func() { h.Must(h.CommandAsIs("version").Run()) }))
			}
			fmt.Printf("| Of that, starting the program, as for `baton version` | %s | %s | | | |\n", ms(start.at(50)), ms(start.at(95)))
		}
	})
}

// BenchmarkInstantInGit has agents that may edit, so a thread gets a branch and each run a checkpoint.
func BenchmarkInstantInGit(b *testing.B) {
	through(b, chats, func(_ *testing.B, e entrance, h *bottest.Harness) {
		team, commit := newInstantTeam(h), committer(h)
		h.Agent("Backend").Settings = ""
		h.MakeRepository()
		h.StartBinary()
		var thread, followUp, base, withBranch, withStatus samples
		for n := range 31 {
			time.Sleep(600 * time.Millisecond) // for the next spare
			var c conversation
			thread.add(timed(func() {
				c = e.door(h).open("@Backend job")
				c.answered("Backend")
			}))
			rest()
			followUp.add(timed(func() {
				c.say("@Backend more")
				c.answered("Backend")
			}))
			rest()
			bare := commit() + timed(func() { h.Must(team.spawn()) }) + commit()
			status := timed(func() { h.Git("status") })
			base.add(bare)
			withStatus.add(bare + status)
			withBranch.add(bare + status + timed(func() { h.Git("switch", "-c", fmt.Sprint("bare", n)) }))
		}
		row(e.name+", in git: new thread → instant agent → reply", thread, "two commits and a spawn", base, target{ratio: 2})
		row(e.name+", in git: the same", thread, "with `git switch -c` and `git status`", withBranch, target{ratio: 2})
		row(e.name+", in git: follow-up → instant agent → reply", followUp, "two commits and a spawn", base, target{ratio: 2})
		row(e.name+", in git: the same", followUp, "with `git status`", withStatus, target{ratio: 2})
	})
}

const workers = 4 // the default

func BenchmarkBurst(b *testing.B) {
	for _, threads := range []int{200, 2000} {
		b.Run(fmt.Sprint(threads), func(b *testing.B) {
			through(b, chats, func(b *testing.B, e entrance, h *bottest.Harness) { burst(b, e, h, threads) })
		})
	}
}

func burst(b *testing.B, e entrance, h *bottest.Harness, threads int) {
	team := newInstantTeam(h)
	h.Program = installed(b)
	// One workspace queues at most 1,000 runs.
	channels := []core.ChannelID{h.Channel}
	for n := range threads / 500 {
		channels = append(channels, h.Chat.NewChannel())
		h.Extra += h.OtherWorkspace(fmt.Sprint("other", n), channels[n+1], "Backend")
	}
	h.StartBinary()
	var ours, baseline, own samples
	for range max(1, 1000/threads) {
		began := time.Now()
		var spawns errgroup.Group
		spawns.SetLimit(workers)
		for range threads {
			spawns.Go(team.spawn)
		}
		h.Must(spawns.Wait())
		baseline.add(time.Since(began))

		before := cpu(b, h.PID())
		ours.add(timed(func() { callAll(h, channels, threads) }))
		own.add((cpu(b, h.PID()) - before) / time.Duration(threads))
		time.Sleep(2 * time.Second) // the status messages' last edits
	}
	what := fmt.Sprintf("%s: %d threads at once (peak %.0f MB; %s of baton's CPU each)", e.name, threads, megabytes(b, h.PID(), "VmHWM"), ms(own.at(50)))
	row(what, ours, "spawning them directly", baseline, target{ratio: 1.5})
}

// BenchmarkIdle runs two copies of one program, since the kernel maps more of a file that the linker has just written.
func BenchmarkIdle(b *testing.B) {
	idle(b, "installed", installed(b))
	idle(b, "just linked", bottest.Binary(b))
}

// installed copies the program, as unpacking a release does.
func installed(b *testing.B) string {
	path := filepath.Join(b.TempDir(), "baton")
	if out, err := exec.CommandContext(b.Context(), "install", bottest.Binary(b), path).CombinedOutput(); err != nil {
		b.Fatal(err, string(out))
	}
	return path
}

func idle(b *testing.B, how, program string) {
	through(b, chats, func(b *testing.B, e entrance, h *bottest.Harness) {
		newInstantTeam(h)
		h.Program = program
		h.StartBinary()
		report := func(when string, wait time.Duration) {
			time.Sleep(wait)
			before := cpu(b, h.PID())
			time.Sleep(5 * time.Second)
			resident, verdict := megabytes(b, h.PID(), "VmRSS"), "met"
			if resident > 30 {
				verdict = "MISSED"
			}
			fmt.Printf("| %s, %s: idle %s | %.1f MB resident, %.1f of it private | | CPU in 5 s: %s | | ≤ 30 MB, %s |\n",
				e.name, how, when, resident, megabytes(b, h.PID(), "RssAnon"), ms(cpu(b, h.PID())-before), verdict)
		}
		report("after starting", 7*time.Second)
		for range 20 {
			e.door(h).open("@Backend hand off").answered("QA")
		}
		report("after 40 runs", 7*time.Second)
		callAll(h, []core.ChannelID{h.Channel}, 200)
		report("after 200 more at once, and their indexing", 45*time.Second)
	})
}
