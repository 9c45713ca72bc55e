//go:build integration

package bot_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"baton/bot/bottest"
	"baton/core"
	"baton/store"
)

func TestIntegrationChaosOnFiveMachines(t *testing.T) {
	t.Parallel()
	for seed := *chaosFrom; seed < *chaosFrom+max(1, *chaosSeeds); seed++ {
		for _, platform := range bottest.Platforms {
			t.Run(fmt.Sprint(platform, "/", seed), func(t *testing.T) {
				t.Parallel()
				clusterChaos(t, bottest.New(t, platform), seed)
			})
		}
	}
}

// soloists has the chain's agents work for a moment each, and fails the test if two do so on one issue.
func soloists(t *testing.T, h *bottest.Harness, chain []string) {
	var atWork sync.Map
	h.Roster = chain
	for n, name := range chain {
		agent := h.Agent(name)
		if agent.Settings = `access = "read"`; n != 1 {
			agent.Runtime = core.AnyCommand
		}
		agent.Does(func(turn *bottest.Turn) {
			job := jobName.FindString(turn.Prompt)
			if other, ok := atWork.Swap(job, turn); ok && h.Owns(other.(*bottest.Turn).PID) {
				t.Errorf("%s began %s while %s was at work on it", name, job, other.(*bottest.Turn).Agent)
			}
			time.Sleep(150 * time.Millisecond)
			answer := name + " did " + job
			if n+1 < len(chain) {
				answer += "\n@" + chain[n+1] + " go on"
			}
			atWork.CompareAndDelete(job, turn)
			turn.Answer(answer)
		})
	}
}

// clusterChaos is chaos with two serves and three workers, which also freeze, as PostgreSQL also crashes.
func clusterChaos(t *testing.T, h *bottest.Harness, seed uint64) {
	chain := []string{"Backend", "작가", "QA"}
	soloists(t, h, chain)
	server := onPostgres(h)
	var machines []*bottest.Machine
	for _, args := range []string{"serve --workers 0", "serve --workers 0", "worker", "worker", "worker"} {
		machines = append(machines, h.StartMachine(strings.Fields(args)...))
	}
	random := rand.New(rand.NewPCG(seed, 0))
	h.Chat.Misbehave(seed, chaosFaultRate)
	var threads []*bottest.Thread
	talk := func() {
		for range 6 {
			threads = append(threads, h.Say(fmt.Sprint("@Backend job-", len(threads))))
			h.Chat.Redeliver(threads[random.IntN(len(threads))].Sent)
			time.Sleep(time.Duration(random.IntN(40)) * time.Millisecond) // to vary where the faults fall
		}
	}
	// find waits for a machine to match. The database may be away.
	find := func(what string, match func(*store.Machine) bool) (found *bottest.Machine) {
		bottest.Await(t, what, func() bool {
			rows, _ := h.DB().Machines()
			if at := slices.IndexFunc(rows, match); at >= 0 {
				found = machines[slices.IndexFunc(machines, func(m *bottest.Machine) bool { return m.Name() == rows[at].Name })]
			}
			return found != nil
		})
		return found
	}
	leader := func() *bottest.Machine { return find("a leader", func(m *store.Machine) bool { return m.Leads }) }
	busyWorker := func() *bottest.Machine {
		h.Chat.Misbehave(0, 0)
		defer h.Chat.Misbehave(random.Uint64(), chaosFaultRate)
		threads = append(threads, h.Say(fmt.Sprint("@Backend job-", len(threads))))
		return find("a busy worker", func(m *store.Machine) bool { return m.Running > 0 })
	}
	kill := func(m *bottest.Machine) { m.Kill(); talk(); m.Start() }
	faults := []func(){
		func() { kill(leader()) },
		func() { kill(machines[random.IntN(len(machines))]) },
		func() { kill(busyWorker()) },
		func() { server.Crash(talk) },
		func() {
			frozen := busyWorker()
			frozen.Freeze()
			defer frozen.Thaw()
			talk()
			find("the frozen worker's runs to be taken from it", func(m *store.Machine) bool { return m.Name == frozen.Name() && !m.Present && m.Running == 0 })
		},
		func() {
			frozen := leader()
			frozen.Freeze()
			defer frozen.Thaw()
			talk()
			find("another leader", func(m *store.Machine) bool { return m.Leads && m.Name != frozen.Name() })
			talk()
		},
	}
	for _, n := range random.Perm(len(faults)) {
		talk()
		faults[n]()
	}
	talk()
	h.Chat.Misbehave(0, 0)

	gaveUp := func(th *bottest.Thread) bool { return strings.Contains(th.String(), "went down 3 times") }
	ended := func(th *bottest.Thread) bool { return len(th.From("QA")) > 0 || gaveUp(th) }
	defer func() {
		for _, th := range slices.DeleteFunc(threads, ended) {
			i := th.Issue()
			t.Logf("unfinished: %+v\n%s", i, th)
			if i != nil {
				runs, _ := h.DB().UnfinishedRuns(i.ID)
				post, _ := h.DB().NextPost(int64(i.ID))
				t.Logf("it has %d runs left, and its next post is %+v", len(runs), post)
			}
		}
	}()
	bottest.Await(t, "each conversation's end", func() bool { return !slices.ContainsFunc(threads, func(th *bottest.Thread) bool { return !ended(th) }) })
	h.Settle()
	for n, th := range threads {
		var got []string
		for _, p := range th.Posts() {
			if !strings.Contains(p.Text, "is waiting for the machine") {
				got = append(got, p.Sender+" "+jobName.FindString(p.Text))
			}
		}
		want := []string{"baton "}
		for _, name := range chain {
			want = append(want, fmt.Sprint(name, " job-", n))
		}
		if gaveUp(th) {
			t.Logf("conversation %d was cut short three times in one run", n)
			want = append(want[:min(len(got), len(want))-1], "baton ")
		}
		if !slices.Equal(got, want) {
			t.Errorf("conversation %d:\n%s", n, th)
		}
		bottest.Await(t, "each status to settle", func() bool { return len(th.Posts()[0].Buttons) == 0 })
	}
	for _, m := range machines {
		m.Stop()
	}
	for _, turn := range h.Turns() {
		if h.Owns(turn.PID) {
			t.Errorf("process %d is left", turn.PID)
		}
	}
	t.Logf("%d conversations took %d attempts", len(threads), len(h.Turns()))
}
