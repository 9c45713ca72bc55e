package bottest

import (
	"os"
	"os/exec"
	"path/filepath"
)

// MakeRepository turns the workspace's folder into a git repository with one commit, of a README.md.
func (h *Harness) MakeRepository() {
	h.Must(os.WriteFile(filepath.Join(h.Dir, "README.md"), []byte("shop\n"), 0o600))
	h.Git("init", "--initial-branch=main")
	h.Git("add", ".")
	h.Git("-c", "user.name=ines", "-c", "user.email=ines@shop.example", "commit", "-m", "Start")
}

// Git runs git in the workspace's folder, and returns its output.
func (h *Harness) Git(args ...string) string {
	h.T.Helper()
	cmd := exec.CommandContext(h.T.Context(), "git", args...)
	cmd.Dir, cmd.Env = h.Dir, h.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		h.T.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return string(out)
}
