package bot_test

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"baton/bot/bottest"
)

// account is a person with an empty home folder, and nothing on the PATH but git.
type account struct {
	t     testing.TB
	baton string // the program
	home  string
	dir   string // where commands run, from home
	bin   string
	env   []string

	serving *exec.Cmd
	log     string // its path
}

func newAccount(t testing.TB) *account {
	a := &account{t: t, baton: bottest.Binary(t), home: t.TempDir(), bin: t.TempDir()}
	a.env = []string{"HOME=" + a.home, "PATH=" + a.bin}
	git, err := exec.LookPath("git")
	a.must(err)
	a.must(os.Symlink(git, filepath.Join(a.bin, "git")))
	return a
}

// accountOf is the person who runs the harness's baton, in the config's folder.
func accountOf(h *bottest.Harness) *account {
	return &account{t: h.T, baton: bottest.Binary(h.T), home: h.Root, env: h.Env}
}

func (a *account) must(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

// install puts a shell script on the PATH.
func (a *account) install(name, script string) {
	// No other test may fork while the script is open for writing, or it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	a.must(os.WriteFile(filepath.Join(a.bin, name), []byte("#!/bin/sh\n"+script), 0o700))
}

// installClaude puts the harness's stand-in on the PATH. login is what `claude auth status` does.
func (a *account) installClaude(h *bottest.Harness, login string) {
	var agent struct{ Command []string }
	_, settings, _ := strings.Cut(h.Agent("Lead").Config(), "\n")
	a.must(toml.Unmarshal([]byte(settings), &agent))
	a.install("claude", fmt.Sprintf("case $1 in\n--version) echo '2.1.0 (Claude Code)';;\nauth) %s;;\n*) exec '%s' \"$@\";;\nesac\n",
		login, strings.Join(agent.Command, "' '")))
}

func (a *account) path(name string) string { return filepath.Join(a.home, name) }

func (a *account) read(name string) string {
	a.t.Helper()
	text, err := os.ReadFile(a.path(name))
	a.must(err)
	return string(text)
}

func (a *account) write(name, text string) {
	a.t.Helper()
	a.must(os.MkdirAll(filepath.Dir(a.path(name)), 0o755))
	a.must(os.WriteFile(a.path(name), []byte(text), 0o644))
}

func (a *account) has(name string) bool {
	_, err := os.Lstat(a.path(name))
	return err == nil
}

func (a *account) hasMode(name string, want os.FileMode) {
	a.t.Helper()
	info, err := os.Stat(a.path(name))
	if a.must(err); info.Mode().Perm() != want {
		a.t.Errorf("%s has the mode %v, want %v", name, info.Mode().Perm(), want)
	}
}

func (a *account) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), a.baton, args...)
	cmd.Dir, cmd.Env = a.path(a.dir), slices.Clone(a.env)
	return cmd
}

func (a *account) exits(status int, args ...string) (stdout, stderr string) {
	a.t.Helper()
	var out, errs bytes.Buffer
	cmd := a.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		a.t.Fatalf("baton %q: %v, want status %d\n%.3000s%s", args, err, status, &out, &errs)
	}
	return out.String(), errs.String()
}

// run returns the output of a command that must succeed.
func (a *account) run(args ...string) string {
	a.t.Helper()
	stdout, _ := a.exits(0, args...)
	return stdout
}

// refused returns the complaint of a command that must fail.
func (a *account) refused(args ...string) string {
	a.t.Helper()
	_, stderr := a.exits(1, args...)
	return stderr
}

// serve starts baton and waits for its log to have the words. It returns what stops it.
func (a *account) serve(words string, args ...string) (stop func()) {
	a.t.Helper()
	log, err := os.Create(filepath.Join(a.t.TempDir(), "log"))
	a.must(err)
	defer log.Close()
	cmd := a.command(append([]string{"serve"}, args...)...)
	cmd.Stdout, cmd.Stderr = log, log
	a.must(cmd.Start())
	a.serving, a.log = cmd, log.Name()
	stop = func() {
		if cmd.ProcessState == nil {
			_ = cmd.Process.Signal(syscall.SIGTERM)
			if err := cmd.Wait(); err != nil || a.t.Failed() {
				a.t.Errorf("baton serve: %v\n%.6000s", err, a.logged())
			}
		}
	}
	a.t.Cleanup(stop)
	a.awaitLog(words)
	return stop
}

func (a *account) logged() string {
	text, err := os.ReadFile(a.log)
	a.must(err)
	return string(text)
}

func (a *account) awaitLog(words string) {
	a.t.Helper()
	bottest.Await(a.t, "baton to log "+words, func() bool { return strings.Contains(a.logged(), words) || !bottest.Alive(a.serving.Process.Pid) })
	if !strings.Contains(a.logged(), words) {
		a.t.Fatal("baton ended")
	}
}

// configure writes a config with no chat and one plain command.
func (a *account) configure(top string) {
	a.write("config.toml", top+"\n[web]\nlisten = '127.0.0.1:0'\n[[workspaces]]\nname = 'shop'\ndir = '.'\n[[workspaces.agents]]\nname = 'Echo'\nruntime = 'command'\ncommand = ['/bin/cat']\n")
}

// sql changes the database behind baton's back.
func (a *account) sql(statements string) {
	a.t.Helper()
	db, err := sql.Open("sqlite", a.path("data/baton.db"))
	a.must(err)
	defer db.Close()
	_, err = db.ExecContext(a.t.Context(), statements)
	a.must(err)
}

func (a *account) git(args ...string) string {
	a.t.Helper()
	cmd := exec.CommandContext(a.t.Context(), "git", args...)
	cmd.Dir, cmd.Env = a.home, a.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		a.t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return string(out)
}
