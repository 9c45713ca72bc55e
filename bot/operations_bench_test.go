package bot_test

import (
	"bufio"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"baton/bot/bottest"
	"baton/core"
)

// withIssues returns an installation that has so many issues, of ten comments each.
func withIssues(b *testing.B, issues int) *account {
	h := bottest.New(b, core.Discord)
	h.Settings, h.Roster = "warm_processes = 0", []string{"Lead"}
	h.StartBinary()
	h.Stop()
	a := accountOf(h)
	if issues > 0 {
		a.seed(issues, 10)
	}
	return a
}

func (a *account) timeToConnect() time.Duration {
	cmd := a.command("serve")
	log, err := cmd.StderrPipe()
	a.must(err)
	began := time.Now()
	a.must(cmd.Start())
	for lines := bufio.NewScanner(log); lines.Scan() && !strings.Contains(lines.Text(), "msg=connected"); {
	}
	took := time.Since(began)
	a.must(cmd.Process.Signal(syscall.SIGTERM))
	_, _ = io.Copy(io.Discard, log)
	a.must(cmd.Wait())
	return took
}

// BenchmarkMillionComments compares a database of a million comments with a small one.
func BenchmarkMillionComments(b *testing.B) {
	empty, small, full := withIssues(b, 0), withIssues(b, 10_000), withIssues(b, 100_000)
	b.Run("start-up", func(b *testing.B) {
		var bare, loaded []time.Duration
		for range 31 {
			bare, loaded = append(bare, empty.timeToConnect()), append(loaded, full.timeToConnect())
		}
		median := func(times []time.Duration) float64 { slices.Sort(times); return times[len(times)/2].Seconds() * 1000 }
		b.ReportMetric(median(bare), "empty-ms")
		b.ReportMetric(median(loaded), "1M-ms")
		b.ReportMetric(median(loaded)/median(bare), "ratio")
	})
	b.Run("export", func(b *testing.B) {
		b.ReportMetric(peakMB(b, small.command("export", "--format", "json")), "100k-MB")
		b.ReportMetric(peakMB(b, full.command("export", "--format", "json")), "1M-MB")
	})
}

// peakMB asks ps, since the kernel's own figure for a child counts the memory of the test that forked it.
func peakMB(b *testing.B, cmd *exec.Cmd) (peak float64) {
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	for err == nil {
		if _, err = io.CopyN(io.Discard, out, 2<<20); err == nil {
			said, _ := exec.CommandContext(b.Context(), "ps", "-o", "rss=", "-p", strconv.Itoa(cmd.Process.Pid)).Output()
			kilobytes, _ := strconv.ParseFloat(strings.TrimSpace(string(said)), 64) // 0 once it has ended
			peak = max(peak, kilobytes/1024)
		}
	}
	if err := cmd.Wait(); err != nil || peak == 0 {
		b.Fatalf("the export: %v, %g MB", err, peak)
	}
	return peak
}
