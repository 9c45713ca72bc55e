//go:build integration

package bot_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"baton/bot/bottest"
	"baton/bot/bottest/fakediscord"
	"baton/bot/bottest/fakeslack"
)

// This waits out the real limits of silence, which is too long for every run of the tests.
func TestIntegrationDeafConnectionIsUnhealthyAndReplaced(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		h.StartBinary()
		h.Settle()
		awaitHealthz(h, http.StatusOK)

		// The next sockets fail too, or baton would be well again before anyone could ask.
		switch chat := h.Chat.(type) {
		case *fakeslack.Server:
			chat.RefuseCalls("apps.connections.open", strings.Fields(strings.Repeat("internal_error ", 6))...)
		case *fakediscord.Server:
			chat.InPlaceOfReady(fakediscord.OpSilence)
		}
		h.Chat.GoDeaf()
		th := h.Say("@Lead can you hear me?")
		for deadline := time.Now().Add(3 * time.Minute); !strings.Contains(h.Logs(), `msg="not connected"`); time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("baton did not notice the silence")
			}
		}
		awaitHealthz(h, http.StatusServiceUnavailable)

		th.Expect("Lead")
		awaitHealthz(h, http.StatusOK)
		h.ExpectRuns("Lead")
		bottest.Await(t, "one connection to be left", func() bool { return h.Chat.Connections() == 1 })
	})
}
