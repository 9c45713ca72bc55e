package bot_test

import (
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"baton/bot/bottest"
	"baton/core"
)

func TestFullDiskLosesNothing(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		// With no room for a file to grow, every write fails as it does on a full disk.
		room := func(bytes uint64) {
			h.Must(unix.Prlimit(h.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
		}
		h.Agent("Backend").Does(bottest.Wait)
		h.StartBinary()
		working := h.Say("@Backend go")
		turn := h.Agent("Backend").Next()
		working.Expect("baton", "#1")

		room(0)
		turn.Answer("Finished meanwhile.")
		unstored := h.Say("@QA go")
		bottest.Await(t, "the log to say why", func() bool {
			return strings.Contains(h.Logs(), "not acknowledged") && strings.Contains(h.Logs(), "recording a run's outcome")
		})
		holds(t, h.Logs(), "disk I/O error")
		if h.Chat.Platform() == core.Slack && h.Chat.Unacked() == 0 {
			t.Error("an event was acknowledged that is not stored")
		}

		room(unix.RLIM_INFINITY)
		unstored.Expect("QA")
		h.ExpectRuns("Backend", "QA")
		if len(working.Posts()) != 2 || len(unstored.Posts()) != 2 {
			t.Errorf("want a status and a reply in each:\n%s\n%s", working, unstored)
		}
	})
}
