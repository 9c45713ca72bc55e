package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// git is a way to run git in one repository. Its methods return changed copies.
type git struct {
	dir      string
	env      []string
	settings [][2]string
	stdin    string
}

// safeSettings keep git from running programs, and from straying beyond the
// one worktree. They outrank every config file.
var safeSettings = [][2]string{
	{"core.hooksPath", os.DevNull},
	{"core.fsmonitor", "false"},
	{"core.quotePath", "false"},
	{"commit.gpgSign", "false"},
	{"submodule.recurse", "false"},
	{"protocol.ext.allow", "never"},
	{"gc.auto", "0"},
	{"maintenance.auto", "false"},
	{"checkout.workers", "0"}, // one for each core
}

// environment is baton's own without its secrets, and without the variables
// by which a surrounding git would point ours at the person's checkout.
func environment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		switch name {
		case "SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "DISCORD_BOT_TOKEN",
			"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
			"GIT_NAMESPACE", "GIT_PREFIX", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS":
			return true
		}
		return strings.HasPrefix(name, "BATON_")
	})
}

// command ends the program's whole process group when ctx ends.
func command(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = dir, environment()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}                                 // no terminal to ask for a password on
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) } // on which git removes its locks
	cmd.WaitDelay = time.Second
	return cmd
}

func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

// reading keeps `git status` from refreshing the index.
func (g git) reading() git { return g.with("GIT_OPTIONAL_LOCKS=0") }

func (g git) given(paths []string) git {
	g.stdin = strings.Join(paths, "\x00") + "\x00"
	return g
}

func (g git) as(author string) git {
	const address = "baton@localhost"
	return g.with("GIT_AUTHOR_NAME="+author, "GIT_AUTHOR_EMAIL="+address, "GIT_COMMITTER_NAME=baton", "GIT_COMMITTER_EMAIL="+address)
}

func (g git) stream(ctx context.Context, stdout io.Writer, args ...string) error {
	cmd := command(ctx, g.dir, "git", args...)
	// Unlike -c, these variables keep a key with "=" in it whole.
	settings := slices.Concat(safeSettings, g.settings)
	for i, s := range settings {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s[1]))
	}
	cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(settings)), "GIT_TERMINAL_PROMPT=0")
	cmd.Env = append(cmd.Env, g.env...)
	var stderr tail
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	if g.stdin != "" {
		cmd.Stdin = strings.NewReader(g.stdin)
	}
	switch err := cmd.Run(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return &problem{"git is not installed", "install it, or set `isolation = \"shared\"`"}
	case len(g.settings) > 0 && strings.Contains(stderr.String(), "filter"):
		return &problem{"the repository needs a git filter from its own config, which baton does not run",
			"move the filter to your global git config, or set `trust_repo_config = true`"}
	default:
		return fmt.Errorf("git %s: %s (%w)", args[0], stderr.String(), err)
	}
}

func (g git) run(ctx context.Context, args ...string) error { return g.stream(ctx, nil, args...) }

func (g git) text(ctx context.Context, args ...string) (string, error) {
	var out bytes.Buffer
	err := g.stream(ctx, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// fields returns the output of a command that was given -z.
func (g git) fields(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.text(ctx, args...)
	if err != nil || out == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), nil
}

// saidNo reports whether git ran well and its answer was no.
func saidNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// commit returns the commit of that name, or "".
func (g git) commit(ctx context.Context, name string) (string, error) {
	id, err := g.text(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if saidNo(err) {
		return "", nil
	}
	return id, err
}

func (g git) descends(ctx context.Context, commit, ancestor string) (bool, error) {
	if commit == ancestor {
		return true, nil
	}
	err := g.run(ctx, "merge-base", "--is-ancestor", ancestor, commit)
	if saidNo(err) {
		return false, nil
	}
	return err == nil, err
}

var statusColumns = map[byte]int{'#': 3, '?': 2, '1': 9, 'u': 11}

// status is what `git status` says.
type status struct {
	head    string   // "" on a branch with no commit
	branch  string   // "(detached)" if there is none
	changed []string // paths that are new or differ from head
	gone    []string // paths that were deleted, from the folder or the index
	nested  []string // repositories inside this one that are no submodules
}

func (st status) dirty() bool { return len(st.changed)+len(st.gone) > 0 }

// status does not look inside submodules: git would obey their config there.
func (g git) status(ctx context.Context, args ...string) (status, error) {
	lines, err := g.fields(ctx, append([]string{"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--no-renames", "--untracked-files=all", "--ignore-submodules=dirty"}, args...)...)
	var st status
	for _, line := range lines {
		columns := statusColumns[line[0]]
		if columns == 0 {
			continue
		}
		words := strings.SplitN(line, " ", columns)
		switch last := words[len(words)-1]; {
		case line[0] != '#' && strings.HasSuffix(last, "/"):
			st.nested = append(st.nested, last)
		case line[0] == '1' && strings.Contains(words[1], "D"):
			st.gone = append(st.gone, last)
		case line[0] != '#':
			st.changed = append(st.changed, last)
		case words[1] == "branch.oid" && last != "(initial)":
			st.head = last
		case words[1] == "branch.head":
			st.branch = last
		}
	}
	return st, err
}

// tail keeps the end of what a program prints.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	const most = 1500
	t.kept = append(t.kept, p[max(0, len(p)-most):]...)
	t.kept = t.kept[max(0, len(t.kept)-most):]
	return len(p), nil
}

func (t *tail) String() string { return strings.TrimSpace(strings.ToValidUTF8(string(t.kept), "")) }
