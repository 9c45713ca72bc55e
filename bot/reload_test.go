package bot_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"baton/bot/bottest"
	"baton/core"
)

func TestConfigReloads(t *testing.T) {
	t.Parallel()
	h := bottest.New(t, core.Slack)
	logs := func(words string, times int) {
		t.Helper()
		bottest.Await(t, words, func() bool { return strings.Count(h.Logs(), words) >= times })
	}
	instructions := filepath.Join(t.TempDir(), "lead.md")
	h.Must(os.WriteFile(instructions, []byte("Be brief."), 0o600))
	h.Roster = []string{"Lead", "Backend", "QA"}
	h.Agent("Lead").Settings = "instructions_file = '" + instructions + "'"
	h.Agent("Backend").Does(bottest.Wait)
	h.StartBinary()
	th := h.Say("@Backend @QA go")
	turn := h.Agent("Backend").Next()

	h.Roster = []string{"Lead", "Backend", "Writer"}
	path := h.WriteConfig()
	th.Expect("baton", "QA did not run", "no longer in the config")
	turn.Answer("Undisturbed.\n@Writer note it")
	th.Expect("Backend", "Undisturbed.")
	th.Expect("Writer")

	h.Must(os.WriteFile(instructions, []byte("Be thorough."), 0o600))
	logs("config reloaded", 2)
	h.Must(syscall.Kill(h.PID(), syscall.SIGHUP))
	logs("config reloaded", 3)
	lacks(t, h.Logs(), "restart baton")

	h.Must(os.WriteFile(path, []byte("wrokers = 2"), 0o600))
	logs("the old one stays", 1)
	h.Say("@Lead plan")
	holds(t, h.Agent("Lead").Next().Prompt, "Be thorough.")

	h.Settings = "workers = 9"
	h.WriteConfig()
	logs("restart baton", 1)
}
