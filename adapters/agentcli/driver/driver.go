// Package driver is what the CLIs' protocols have in common: how a session
// starts and takes a turn, how a turn is reported, and how a failure is worded.
//
// A driver only reads and writes. It has no context and no timeouts: its
// process is ended from outside, and then its output ends.
package driver

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"baton/adapters/agentcli/proc"
	"baton/core"
)

// Start does all that can be done before the prompt. It sends nothing to a model.
type Start func(Launch) (Session, error)

// Session is a CLI that is ready for a prompt.
type Session interface {
	// Turn sends the report's prompt and returns when it is answered.
	// After a turn without an error the session can take another.
	Turn(*Report) error
}

// Interrupter is a Session that tells what a turn has spent only if it is asked to stop.
type Interrupter interface {
	Interrupt()
}

// Launch is what a driver starts a session from.
type Launch struct {
	core.Launch
	CLI          CLI
	Conversation string // to resume, or ""
	Env          Env    // what the process will get
	// Spawn starts the agent's program, with args before the agent's own and env
	// over Env. It ends the process of an earlier call. Its error is a *core.Failure.
	Spawn func(args []string, env ...string) (*proc.Process, error)
}

// Trusted reports whether the repository's hooks, MCP servers and settings may load.
func (l Launch) Trusted() bool { return l.TrustRepoConfig || l.Agent.Access == core.Full }

// Instructions returns the text of an instruction file in Dir, or "".
// A link that leads out of Dir, or to one of baton's own files, is not followed: an agent may have made it.
func (l Launch) Instructions(name string) string {
	const limit = 256 << 10
	root, err := os.OpenRoot(l.Dir)
	if err != nil {
		return ""
	}
	defer root.Close()
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() || l.IsPrivate(filepath.Join(l.Dir, name)) {
		return ""
	}
	file, err := root.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, limit))
	return string(text)
}

// UpToRepository returns dir and, if it is in a repository, the folders above it there.
func UpToRepository(dir string) []string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for dirs := []string{dir}; ; dirs = append(dirs, dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dirs
		}
		if dir == filepath.Dir(dir) {
			return dirs[:1]
		}
		dir = filepath.Dir(dir)
	}
}

// Env is an environment, as NAME=value. Of two with one name the later counts.
type Env []string

// Get returns a variable's value, or "".
func (e Env) Get(name string) string {
	for _, variable := range slices.Backward(e) {
		if key, value, _ := strings.Cut(variable, "="); key == name {
			return value
		}
	}
	return ""
}
