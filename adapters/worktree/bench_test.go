package worktree

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func bigShop(b *testing.B) *shop {
	return makeShop(b, `git config gc.auto 0; for d in $(seq 100); do mkdir d$d; for f in $(seq 100); do echo $d $f > d$d/f$f; done; done; `+firstCommit+"; git repack -adq")
}

func timed(times *[]time.Duration, job func()) {
	start := time.Now()
	job()
	*times = append(*times, time.Since(start))
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

// race runs both in turn, so that they share the machine's moods.
func race(b *testing.B, before, ours, gits func(n int)) {
	var a, z []time.Duration
	for n := 1; b.Loop(); n++ {
		before(n)
		timed(&a, func() { ours(n) })
		timed(&z, func() { gits(n) })
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(a), "baton-ms")
	b.ReportMetric(median(z), "git-ms")
	b.ReportMetric(median(a)/median(z), "ratio")
}

func BenchmarkNewIssue(b *testing.B) {
	s := bigShop(b)
	race(b, func(int) {}, func(n int) { s.open(n) }, func(n int) { s.sh(s.repo, fmt.Sprintf("exec git worktree add -q ../bare%d", n)) })
}

func BenchmarkCheckpoint(b *testing.B) {
	s := bigShop(b)
	ours, bare := s.open(1).Dir, s.home+"/bare"
	s.sh(s.repo, "git worktree add -q ../bare")
	edit := func(n int) {
		for _, dir := range []string{ours, bare} {
			s.sh(dir, fmt.Sprintf("echo %d >> d1/f1; echo x > new%[1]d", n))
		}
	}
	race(b, edit, func(int) { s.save(1) }, func(int) { s.sh(bare, "git add -A && git commit -qm x") })
}

// BenchmarkFirstHandoff times the checkpoint after a new issue's first run, which changed nothing.
func BenchmarkFirstHandoff(b *testing.B) {
	s := bigShop(b)
	work := func(n int) {
		must(s.Spare(b.Context(), s.w))
		s.sh(s.repo, fmt.Sprintf("git worktree add -q ../bare%d", n))
		time.Sleep(3 * time.Second)
		s.open(n)
		time.Sleep(time.Second)
	}
	race(b, work, func(n int) { s.save(n) }, func(n int) { s.sh(fmt.Sprint(s.home, "/bare", n), "exec git status") })
}

func BenchmarkOpen(b *testing.B) {
	s := bigShop(b)
	var spare, existing []time.Duration
	for n := 1; b.Loop(); n++ {
		must(s.Spare(b.Context(), s.w))
		timed(&spare, func() { must(s.Open(b.Context(), s.w, ref(n))) })
		s.open(n)
		timed(&existing, func() { s.open(n) })
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(spare), "spare-ms")
	b.ReportMetric(median(existing), "existing-ms")
}
