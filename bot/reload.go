package bot

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"baton/bot/config"
	"baton/core/lane"
)

// settleFor lets an editor finish saving before the file is read.
const settleFor = 200 * time.Millisecond

// followConfig reloads the config when it or an instruction file is saved, and on SIGHUP.
func (b *Bot) followConfig(ctx context.Context) {
	if b.config.Path == "" {
		return
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	var events <-chan fsnotify.Event
	var overflows <-chan error
	watcher, err := fsnotify.NewWatcher()
	if err == nil {
		defer func() { _ = watcher.Close() }()
		events, overflows = watcher.Events, watcher.Errors
	} else {
		b.log.Warn("the config cannot be watched; send SIGHUP to reload it", "cause", err)
	}

	files := b.watch(watcher, b.config)
	var saved <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-events:
			if slices.Contains(files, event.Name) && event.Op != fsnotify.Chmod {
				saved = time.After(settleFor)
			}
		case err := <-overflows:
			b.log.Warn("a change to the config may have been missed, so it is read again", "cause", err)
			saved = time.After(settleFor)
		case <-hangups:
			saved = time.After(0)
		case <-saved:
			if c := b.reload(ctx); c != nil {
				files = b.watch(watcher, c)
			}
		}
	}
}

// watch returns the files that c was read from. It watches their folders, since editors save by renaming.
func (b *Bot) watch(watcher *fsnotify.Watcher, c *config.Config) (files []string) {
	for _, file := range append([]string{c.Path}, c.Includes...) {
		files = append(files, file)
		if target, err := filepath.EvalSymlinks(file); err == nil {
			files = append(files, target)
		}
	}
	for _, file := range files {
		if watcher == nil {
			break
		}
		if err := watcher.Add(filepath.Dir(file)); err != nil {
			b.log.Warn("a file cannot be watched; send SIGHUP to reload it", "file", file, "cause", err)
		}
	}
	return files
}

// reload puts the config's workspaces and agents in force, or returns nil if it is broken.
// Runs under way keep the settings that they started with.
func (b *Bot) reload(ctx context.Context) *config.Config {
	c, err := config.Load(b.config.Path, b.config.Environ)
	if err != nil {
		b.log.Error("the changed config is refused, and the old one stays", "problems", err)
		return nil
	}
	b.setTeam(c.Team)
	lane.Persist(ctx, b.log, "applying the config", func() error { return b.desk.Do(b.reconsider) })
	b.runtime.DropSpares()
	b.pool.Preheat()
	if c.AtStart != b.config.AtStart {
		b.log.Warn("only workspaces, agents and the timezone are reloaded; restart baton for the other changes")
	}
	b.log.Info("config reloaded")
	return c
}
