package bench

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"baton/adapters/agentcli"
	"baton/bot/bottest"
	"baton/bot/bottest/fakemodel"
	"baton/core"
)

const rounds = 7

// readyIn is how long each CLI is given to start in the background. The model
// also thinks that long before a hand-off, where a real one takes longer still.
var readyIn = map[fakemodel.CLI]time.Duration{
	fakemodel.Claude: 2 * time.Second, fakemodel.Codex: 1500 * time.Millisecond, fakemodel.Gemini: 3 * time.Second,
}

// BenchmarkModel times the way to the model on the real CLIs, in a git workspace, under default settings.
func BenchmarkModel(b *testing.B) {
	for _, cli := range []fakemodel.CLI{fakemodel.Claude, fakemodel.Codex, fakemodel.Gemini} {
		doors := entrances[:1]
		if cli == fakemodel.Claude {
			doors = entrances
		}
		b.Run(string(cli)+"/10", func(b *testing.B) {
			through(b, doors, func(_ *testing.B, e entrance, h *bottest.Harness) { wayToModel(e, h, cli, 10) })
		})
		b.Run(string(cli)+"/1", func(b *testing.B) {
			through(b, entrances[:1], func(_ *testing.B, e entrance, h *bottest.Harness) { wayToModel(e, h, cli, 1) })
		})
	}
}

func wayToModel(e entrance, h *bottest.Harness, cli fakemodel.CLI, agents int) {
	arrived, handedOff := make(chan time.Time, 2), make(chan time.Time, 1)
	// Neither is the lead, or next to the other, unless there is only one.
	first, second := fmt.Sprint("Agent", agents/2), "Agent2"
	h.MakeRepository()
	h.UseModel(func(r fakemodel.Request) fakemodel.Step {
		arrived <- r.At
		if bottest.Asker(r) != first || !strings.Contains(r.Prompt, "then hand off") {
			return fakemodel.Say("Done.")
		}
		time.Sleep(readyIn[cli])
		handedOff <- time.Now()
		return fakemodel.Say("@" + second + " go on")
	})
	for n := range agents {
		h.Hire(fakemodel.Agent(fmt.Sprint("Agent", n), cli))
	}
	h.StartBinary()
	door, bare := e.door(h), newBareCLI(h, cli, arrived)
	settle := func() { time.Sleep(readyIn[cli]) }

	var cold, started, running, coldHandoff, bareHandoff, thread, afterCommit, handoff, followUp samples
	for round := range rounds {
		settle()
		cold.add(bare.cold())
		settle()
		toStarted, toRunning := bare.warm(settle)
		started.add(toStarted)
		running.add(toRunning)

		settle()
		began := time.Now()
		c := door.open("@" + first + " look at this")
		thread.add((<-arrived).Sub(began))
		c.answered(first)
		settle()
		began = time.Now()
		c.say("@" + first + " and at this")
		followUp.add((<-arrived).Sub(began))
		c.answered(first)

		if agents == 1 {
			settle()
			h.Must(os.WriteFile(filepath.Join(h.Dir, "round.txt"), fmt.Append(nil, round), 0o600))
			h.Git("add", "round.txt")
			h.Git("-c", "user.name=ines", "-c", "user.email=ines@shop.example", "commit", "-m", "Another round")
			began = time.Now()
			c = door.open("@" + first + " look at this")
			afterCommit.add((<-arrived).Sub(began))
			c.answered(first)
		} else {
			settle()
			c = door.open("@" + first + " look, then hand off")
			<-arrived
			handoff.add((<-arrived).Sub(<-handedOff))
			c.answered(second)
			settle()
			bareHandoff.add(bare.handoff(first, settle, handedOff, true))
			if cli != fakemodel.Codex {
				coldHandoff.add(bare.handoff(first, settle, handedOff, false))
			}
		}
	}

	name := fmt.Sprintf("%s, %s, roster of %d: ", cli, e.name, agents)
	if cli != fakemodel.Codex { // which starts fast
		row(name+"new thread", thread, "cold start", cold, target{ratio: 1.0 / 3})
	}
	row(name+"new thread", thread, "started beforehand", started, target{1.25, 10 * time.Millisecond})
	if agents == 1 && cli != fakemodel.Codex {
		row(name+"new thread after a commit", afterCommit, "cold start", cold, target{ratio: 1.0 / 3})
	}
	if agents > 1 {
		if cli != fakemodel.Codex {
			row(name+"hand-off", handoff, "cold start", cold, target{ratio: 1.0 / 3})
			row(name+"hand-off", handoff, "a hand-off to a cold start", coldHandoff, target{ratio: 1.0 / 3})
		}
		row(name+"hand-off", handoff, "started beforehand", bareHandoff, target{1.25, 10 * time.Millisecond})
	}
	row(name+"follow-up", followUp, "the running CLI", running, target{1.15, 5 * time.Millisecond})
}

// BenchmarkModelBurst is BenchmarkBurst on the real Claude Code, where each thread gets a worktree too.
func BenchmarkModelBurst(b *testing.B) {
	const threads = 200
	arrived := make(chan time.Time, 2*threads)
	h := bottest.New(b, core.Slack)
	h.Program = installed(b)
	h.MakeRepository()
	h.UseModel(func(r fakemodel.Request) fakemodel.Step {
		arrived <- r.At
		return fakemodel.Say("Done.")
	})
	h.Hire(fakemodel.Agent("Backend", fakemodel.Claude))
	bare := newBareCLI(h, fakemodel.Claude, arrived)
	baseline := timed(func() {
		var spawns errgroup.Group
		spawns.SetLimit(workers)
		for range threads {
			spawns.Go(func() error { bare.cold(); return nil })
		}
		h.Must(spawns.Wait())
	})
	h.StartBinary()
	ours := timed(func() { callAll(h, []core.ChannelID{h.Channel}, threads) })
	what := fmt.Sprintf("claude, Slack: %d threads at once (peak %.0f MB)", threads, megabytes(b, h.PID(), "VmHWM"))
	row(what, samples{ours}, "spawning them directly", samples{baseline}, target{ratio: 1.5})
}

// bareCLI is the CLI with nothing around it but its protocol: no chat, no database, no worktree to make.
type bareCLI struct {
	h       *bottest.Harness
	launch  core.Launch
	arrived <-chan time.Time
}

func newBareCLI(h *bottest.Harness, cli fakemodel.CLI, arrived <-chan time.Time) bareCLI {
	return bareCLI{h, core.Launch{Agent: fakemodel.Agent("Bare", cli), Dir: h.Dir, FilesDir: h.T.TempDir()}, arrived}
}

func (c bareCLI) runtime() *agentcli.Runtime {
	return agentcli.New(agentcli.Options{Installation: "baseline", Environ: c.h.Env, Warm: 2})
}

// turn returns when its request arrived, and its conversation.
func (c bareCLI) turn(r *agentcli.Runtime, conversation, prompt string) (time.Time, string) {
	_, err := r.Run(c.h.T.Context(), core.Turn{
		Launch: c.launch, Issue: 1, Conversation: conversation, Prompt: prompt, Log: io.Discard,
		Began: func(id string) { conversation = id }, Step: func(string) {},
		Approve: func(context.Context, core.Permission) bool { return false },
	})
	c.h.Must(err)
	return <-c.arrived, conversation
}

func (c bareCLI) timed(r *agentcli.Runtime, conversation string) (time.Duration, string) {
	began := time.Now()
	arrived, conversation := c.turn(r, conversation, "look at this")
	return arrived.Sub(began), conversation
}

func (c bareCLI) cold() time.Duration {
	r := c.runtime()
	defer r.Close()
	took, _ := c.timed(r, "")
	return took
}

func (c bareCLI) warm(settle func()) (started, running time.Duration) {
	r := c.runtime()
	defer r.Close()
	r.Prepare(c.launch)
	settle()
	started, conversation := c.timed(r, "")
	settle()
	running, _ = c.timed(r, conversation)
	return started, running
}

// handoff times from the model's answer to one CLI until the request of another, which starts beforehand or only then.
func (c bareCLI) handoff(first string, settle func(), handedOff <-chan time.Time, beforehand bool) time.Duration {
	r, next := c.runtime(), c.runtime()
	defer r.Close()
	defer next.Close()
	r.Prepare(c.launch)
	if beforehand {
		next.Prepare(c.launch)
	}
	settle()
	c.turn(r, "", "You are "+first+", an agent in the team's workspace. Look, then hand off")
	arrived, _ := c.turn(next, "", "go on")
	return arrived.Sub(<-handedOff)
}
