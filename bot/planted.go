package bot

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"baton/bot/config"
	"baton/core"
)

// With no config, an agent that edits the folder can write the one that a later start
// would obey, or its .env. So a mark is kept while it works, and stays if it has done either.

// configWatch is the Runtime of a baton with no config.
type configWatch struct {
	core.Runtime
	dir, mark string
}

func (b *Bot) watchForConfig() error {
	dir := b.config.Team.Workspaces[0].Dir
	watch := configWatch{b.runtime, dir, config.Mark(dir, b.config.Environ)}
	b.pool.Runtime = watch
	watch.clear() // a crash may have left it
	return os.MkdirAll(filepath.Dir(watch.mark), 0o700)
}

func (w configWatch) Run(ctx context.Context, t core.Turn) (core.Result, error) {
	if t.Dir == w.dir && t.Agent.Access == core.Edit && !exists(filepath.Join(w.dir, config.Name)) && !exists(w.mark) {
		if err := os.WriteFile(w.mark, w.state(), 0o600); err != nil {
			return core.Result{}, err
		}
		defer w.clear()
	}
	return w.Runtime.Run(ctx, t)
}

func (w configWatch) state() []byte {
	env, _ := os.ReadFile(filepath.Join(w.dir, ".env")) // there may be none
	return fmt.Appendf(nil, "%t %x", exists(filepath.Join(w.dir, config.Name)), sha256.Sum256(env))
}

func (w configWatch) clear() {
	if before, _ := os.ReadFile(w.mark); bytes.Equal(before, w.state()) {
		os.Remove(w.mark)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Trust refuses a config that an agent may have written, until the person has named it.
func Trust(path string, named bool, environ []string) error {
	mark := config.Mark(filepath.Dir(path), environ)
	if !exists(mark) || filepath.Base(path) != config.Name {
		return nil
	}
	if named {
		return os.Remove(mark)
	}
	return config.Problems{{
		File: path, Cause: "it or the .env beside it was written while an agent was editing this folder, and could give that agent any access",
		Cure: "read both, then run once with `--config " + path + "`",
	}}
}
