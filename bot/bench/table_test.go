package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"baton/bot/bottest"
)

func TestMain(m *testing.M) { bottest.Main(m) }

type samples []time.Duration

func (s *samples) add(d time.Duration) { *s = append(*s, d) }

func (s samples) at(percentile int) time.Duration {
	return slices.Sorted(slices.Values(s))[len(s)*percentile/100]
}

func timed(f func()) time.Duration {
	began := time.Now()
	f()
	return time.Since(began)
}

// target is the most that baton may take: a multiple of the baseline, or else so much more than it.
type target struct {
	ratio  float64
	orMore time.Duration
}

// row prints one line of the table. It judges, but never fails: timings are no tests.
func row(what string, ours samples, against string, baseline samples, t target) {
	median, base := ours.at(50), baseline.at(50)
	ratio, verdict := float64(median)/float64(base), "met"
	if ratio > t.ratio && (t.orMore == 0 || median-base > t.orMore) {
		verdict = "MISSED"
	}
	goal := fmt.Sprintf("≤ %.3g×", t.ratio)
	if t.orMore > 0 {
		goal += " or +" + ms(t.orMore)
	}
	fmt.Printf("| %s | %s | %s | %s: %s | %.2f× | %s, %s |\n", what, ms(median), ms(ours.at(95)), against, ms(base), ratio, goal, verdict)
}

func ms(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
}

// status reads a figure of a process from /proc; sizes are in kB.
func status(b *testing.B, pid int, field string) int {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		b.Fatal(err)
	}
	_, rest, found := strings.Cut(string(text), "\n"+field+":")
	if !found {
		return 0 // it has just ended
	}
	n, err := strconv.Atoi(strings.Fields(rest)[0])
	if err != nil {
		b.Fatal(err)
	}
	return n
}

func megabytes(b *testing.B, pid int, field string) float64 {
	return float64(status(b, pid, field)) / 1024
}

// cpu returns how long all threads of a process have run.
func cpu(b *testing.B, pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		var ran time.Duration
		text, err := os.ReadFile(thread)
		if err == nil {
			_, err = fmt.Sscan(string(text), &ran)
		}
		if err != nil {
			b.Fatal(err)
		}
		total += ran
	}
	return total
}
