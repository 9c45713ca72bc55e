//go:build integration

package bench

import (
	"fmt"
	"testing"
	"time"

	"baton/bot/bottest"
	"baton/core"
	"baton/store"
	"baton/store/pgtest"
)

// BenchmarkPostgresStart takes the set-ups in turn, so that all meet the same noise.
func BenchmarkPostgresStart(b *testing.B) {
	setups := []struct {
		name   string
		h      *bottest.Harness
		team   *instantTeam
		toRuns samples
	}{{name: "SQLite"}, {name: "PostgreSQL, serve's own worker"}, {name: "PostgreSQL, a separate worker"}}
	for n := range setups {
		h := bottest.New(b, core.Slack)
		setups[n].h, setups[n].team = h, newInstantTeam(h)
		if n > 0 {
			h.UseDatabase(pgtest.Start(b).URL)
			b.Cleanup(h.Stop)
		}
		if n == 2 {
			h.Settings = "workers = 0"
			h.StartMachine("worker", "--workers", "4")
		}
		h.StartBinary()
	}
	for job := range 200 {
		for n := range setups {
			s := &setups[n]
			rest()
			began := time.Now()
			thread := s.h.Say(fmt.Sprint("@Backend job ", job))
			s.toRuns.add((<-s.team.started).Sub(began))
			thread.Expect("Backend")
		}
	}
	for _, s := range setups[1:] {
		row(s.name+": message → instant agent starts", s.toRuns, "SQLite", setups[0].toRuns, target{ratio: 2})
	}
}

// finish returns how long that many worker processes take over so many runs. With none, it is one baton on SQLite.
func finish(b *testing.B, workers, runs int, agentWaits time.Duration) time.Duration {
	h := bottest.New(b, core.Slack)
	if h.Settings = "workers = 16"; workers > 0 {
		h.UseDatabase(pgtest.Start(b).URL)
		h.Settings = "workers = 0"
	}
	newInstantTeam(h)
	h.Agent("Backend").Does(func(turn *bottest.Turn) {
		time.Sleep(agentWaits)
		turn.Answer("Done.")
	})
	h.StartBinary()
	defer h.Stop()
	for range workers {
		defer h.StartMachine("worker", "--workers", "4").Stop()
	}
	began := time.Now()
	var threads []*bottest.Thread
	for n := range runs {
		threads = append(threads, h.Say(fmt.Sprint("@Backend job ", n)))
	}
	for _, thread := range threads {
		thread.Expect("Backend")
	}
	return time.Since(began)
}

func BenchmarkPostgresWorkers(b *testing.B) {
	const runs, instantRuns = 64, 400
	one, four := finish(b, 1, runs, 4*time.Second), finish(b, 4, runs, 4*time.Second)
	fmt.Printf("| %d agents that wait 4 s | one worker: %s | four: %s | %.2f× | ≥ 3.6× |\n", runs, ms(one), ms(four), float64(one)/float64(four))
	fmt.Printf("| instant agents on four workers | %.0f runs a second | SQLite: %.0f |\n",
		instantRuns/finish(b, 4, instantRuns, 0).Seconds(), instantRuns/finish(b, 0, instantRuns, 0).Seconds())
}

// BenchmarkPostgresCommit times the least transaction under the lock that all machines share.
func BenchmarkPostgresCommit(b *testing.B) {
	h := bottest.New(b, core.Slack)
	h.UseDatabase(pgtest.Start(b).URL)
	db := h.DB()
	for b.Loop() {
		h.Must(db.Write(func(tx *store.Tx) error {
			tx.AddPost(&store.Post{Body: "@Backend go"})
			return nil
		}))
	}
}
