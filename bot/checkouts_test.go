package bot_test

import (
	"os"
	"path/filepath"
	"testing"

	"baton/bot/bottest"
	"baton/core"
)

func TestOneThreadStagesWhileAnotherSwitchesBranchAndCommits(t *testing.T) {
	t.Parallel()
	h := bottest.New(t, core.Slack)
	h.MakeRepository()
	h.Agent("Backend").Does(bottest.Wait)
	h.Start()
	stages := func(name string) (*bottest.Thread, *bottest.Turn) {
		th := h.Say("@Backend " + name)
		turn := h.Agent("Backend").Next()
		h.Must(os.WriteFile(filepath.Join(turn.Dir, name+".txt"), []byte(name), 0o600))
		h.Git("-C", turn.Dir, "add", name+".txt")
		return th, turn
	}
	cart, first := stages("cart")
	login, second := stages("login")
	h.Git("-C", second.Dir, "switch", "-c", "sign-in")
	h.Git("-C", second.Dir, "-c", "user.name=Backend", "-c", "user.email=backend@shop.example", "commit", "-m", "Add login")
	second.Answer("Committed.")
	login.Expect("Backend", "Committed.")
	first.Answer("Staged.")
	cart.Expect("Backend", "Staged.")

	for branch, want := range map[string]string{"baton/1-cart": "cart.txt\n", "baton/2-login": "login.txt\n"} {
		if got := h.Git("diff", "--name-only", "main", branch); got != want {
			t.Errorf("%s holds %q, want %q", branch, got, want)
		}
	}
	if got := h.Git("status", "--short", "--branch") + h.Git("ls-files"); got != "## main\nREADME.md\n" {
		t.Errorf("the owner's checkout has changed:\n%s", got)
	}
}
