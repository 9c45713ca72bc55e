package bot_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"baton/bot/bottest"
	"baton/core"
)

var (
	chaosSeeds = flag.Uint64("chaos", 0, "run this many seeds of the long form of the chaos test")
	chaosFrom  = flag.Uint64("chaos-from", 1, "the first of those seeds")
)

const chaosFaultRate = 0.04

func TestChaos(t *testing.T) {
	t.Parallel()
	seeds, conversations, kills := uint64(1), 30, 3
	if *chaosSeeds > 0 {
		seeds, conversations, kills = *chaosSeeds, 200, 12
	}
	for seed := *chaosFrom; seed < *chaosFrom+seeds; seed++ {
		for _, platform := range bottest.Platforms {
			t.Run(fmt.Sprint(platform, "/", seed), func(t *testing.T) {
				t.Parallel()
				chaos(t, bottest.New(t, platform), seed, conversations, kills)
			})
		}
	}
}

var jobName = regexp.MustCompile(`job-\d+`)

// chaos holds conversations of three agents while baton is killed and the chat misbehaves.
func chaos(t *testing.T, h *bottest.Harness, seed uint64, conversations, kills int) {
	chain := []string{"Backend", "작가", "QA"}
	var children sync.Map
	h.Roster, h.Workspace = chain, "max_daily_handoffs = 1000"
	for n, name := range chain {
		agent := h.Agent(name)
		if agent.Settings = `access = "read"`; n != 1 {
			agent.Runtime = core.AnyCommand
		}
		agent.Does(func(turn *bottest.Turn) {
			job := jobName.FindString(turn.Prompt)
			if strings.HasSuffix(job, "7") {
				children.Store(turn.StartStubborn(), true)
			}
			answer := name + " did " + job
			if n+1 < len(chain) {
				answer += "\n@" + chain[n+1] + " go on"
			}
			turn.Answer(answer)
		})
	}
	h.StartBinary()

	random := rand.New(rand.NewPCG(seed, 0))
	h.Chat.Misbehave(seed, chaosFaultRate)
	killAt := random.Perm(conversations)[:kills]
	var threads []*bottest.Thread
	down := false
	for n := range conversations {
		if down && (random.IntN(3) == 0 || slices.Contains(killAt, n)) {
			h.StartBinary()
			down = false
		}
		threads = append(threads, h.Say(fmt.Sprint("@Backend job-", n)))
		h.Chat.Redeliver(threads[random.IntN(len(threads))].Sent)
		time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond) // to vary where the kills fall
		if slices.Contains(killAt, n) {
			h.Kill()
			down = true
		}
	}
	if down {
		h.StartBinary()
	}

	// A run that three kills cut short fails, as promised, and a person retries it.
	gaveUp := func(th *bottest.Thread) bool { return strings.Contains(th.String(), "went down 3 times") }
	answered := func(th *bottest.Thread) bool { return len(th.From("QA")) > 0 }
	awaitAll(threads, func(th *bottest.Thread) bool { return answered(th) || gaveUp(th) })
	for _, th := range threads {
		if gaveUp(th) {
			th.Say("@baton retry")
		}
	}
	awaitAll(threads, answered)
	h.Chat.Misbehave(0, 0)
	h.Stop()
	restart := time.Now()
	h.StartBinary()
	h.CaughtUp(restart)
	h.Settle()

	for n, th := range threads {
		var got, want []string
		for _, p := range th.Posts() {
			if p.Sender != "baton" {
				got = append(got, p.Sender+" "+jobName.FindString(p.Text))
			}
		}
		for _, name := range chain {
			want = append(want, fmt.Sprint(name, " job-", n))
		}
		own := 1 // the status message
		if gaveUp(th) {
			own += 2 // the failure, and the retry's status
		}
		if !slices.Equal(got, want) || len(th.From("baton")) != own {
			t.Errorf("conversation %d:\n%s", n, th)
		}
		th.LosesButton("Stop")
	}
	if strays := h.Chat.Opened(h.Channel); len(strays) > 0 {
		t.Errorf("%d posts landed outside their threads", len(strays))
	}

	h.Stop()
	for _, turn := range h.Turns() {
		children.Store(turn.PID, true)
	}
	for pid := range children.Range {
		if pid != 0 && h.Owns(pid.(int)) {
			t.Errorf("process %d is left", pid)
		}
	}
}

// awaitAll waits for as long as posts keep coming, which on a busy machine can outlast any one wait.
func awaitAll(threads []*bottest.Thread, done func(*bottest.Thread) bool) {
	posts := func() (count int) {
		for _, th := range threads {
			count += len(th.Posts())
		}
		return count
	}
	for _, th := range threads {
		for !done(th) {
			seen := posts()
			th.Await("its end, or any post", func() bool { return done(th) || posts() > seen })
		}
	}
}
