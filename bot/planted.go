package bot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"baton/bot/config"
	"baton/core"
)

// With no config, an agent that edits the folder can write the one that the next
// start would obey. So a mark is kept while it works, and stays if a config has appeared.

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
	if t.Dir == w.dir && t.Agent.Access == core.Edit && !w.hasConfig() {
		if err := os.WriteFile(w.mark, nil, 0o600); err != nil {
			return core.Result{}, err
		}
		defer w.clear()
	}
	return w.Runtime.Run(ctx, t)
}

func (w configWatch) hasConfig() bool {
	_, err := os.Lstat(filepath.Join(w.dir, config.Name))
	return !errors.Is(err, os.ErrNotExist)
}

func (w configWatch) clear() {
	if !w.hasConfig() {
		os.Remove(w.mark)
	}
}

// Trust refuses a config that an agent may have written, until the person has named it.
func Trust(path string, named bool, environ []string) error {
	mark := config.Mark(filepath.Dir(path), environ)
	if _, err := os.Stat(mark); err != nil || filepath.Base(path) != config.Name {
		return nil
	}
	if named {
		return os.Remove(mark)
	}
	return fmt.Errorf("%s appeared while an agent was editing this folder, and could give it any access; read it, then delete it or run once with `--config %[1]s`", path)
}
