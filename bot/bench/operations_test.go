package bench

import (
	"bufio"
	"io"
	"strings"
	"syscall"
	"testing"
	"time"

	"baton/bot/bottest"
)

func timeToConnect(h *bottest.Harness) time.Duration {
	cmd := h.Command("serve")
	log, err := cmd.StderrPipe()
	h.Must(err)
	took := timed(func() {
		h.Must(cmd.Start())
		for lines := bufio.NewScanner(log); lines.Scan() && !strings.Contains(lines.Text(), "msg=connected platform=slack"); {
		}
	})
	h.Must(cmd.Process.Signal(syscall.SIGTERM))
	_, _ = io.Copy(io.Discard, log)
	h.Must(cmd.Wait())
	return took
}

// exportPeak looks while the export waits for its output to be read.
func exportPeak(b *testing.B, h *bottest.Harness) (peak float64) {
	cmd := h.Command("export", "--format", "json")
	out, err := cmd.StdoutPipe()
	h.Must(err)
	h.Must(cmd.Start())
	for err == nil {
		if _, err = io.CopyN(io.Discard, out, 256<<10); err == nil {
			peak = max(peak, megabytes(b, cmd.Process.Pid, "VmHWM"))
		}
	}
	h.Must(cmd.Wait())
	return peak
}
