package bot

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"sync"

	"baton/adapters/worktree"
	"baton/bot/config"
	"baton/bot/datadir"
	"baton/core"
	"baton/core/cluster"
	"baton/core/issue"
	"baton/core/lane"
	"baton/core/worker"
	"baton/store"
)

var errNoPostgres = errors.New("BATON_DATABASE_URL is not set: give it the address of the PostgreSQL database, in the environment or the .env")

var errNeedsServe = errors.New("with BATON_DATABASE_URL set, a question needs a `baton serve` on this data folder: start one, and ask again")

// Work runs agents for the config's workspaces until ctx ends. It connects to no chat, and serves no dashboard.
func Work(ctx context.Context, c *config.Config, logs io.Writer) error {
	if c.DatabaseURL == "" {
		return errNoPostgres
	}
	b, err := open(ctx, &Bot{config: c, mute: true}, logs)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	var wg sync.WaitGroup
	wg.Go(func() { b.followConfig(ctx) })
	wg.Go(func() { shedMemory(ctx, b.store) })
	b.log.Info("baton is working", "machine", b.node.Name, "workspaces", len(c.Team.Workspaces), "workers", c.Workers, "data", c.DataDir)
	err = b.node.Run(ctx)
	stop()
	wg.Wait()
	return errors.Join(err, b.Close())
}

func postgres(c *config.Config, data core.DataDir) store.Postgres {
	return store.Postgres{URL: c.DatabaseURL, Data: data, Stall: cluster.Stall(c.Lease)}
}

func (b *Bot) openStore(ctx context.Context) (*store.Store, error) {
	if b.config.DatabaseURL == "" {
		if err := datadir.FitsSQLite(b.home.DataDir); err != nil {
			return nil, err
		}
		return store.Open(b.home.Database())
	}
	if b.solo != nil {
		return nil, errNeedsServe
	}
	db, err := postgres(b.config, b.home.DataDir).Open(ctx)
	if err != nil {
		return nil, errors.New(b.secrets.Hide(err.Error()))
	}
	if err := datadir.FitsPostgres(ctx, b.home.DataDir, db.Queries); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// join makes this baton one among those on its database.
func (b *Bot) join() error {
	name, err := machineName(b.home.DataDir)
	if err != nil {
		return err
	}
	b.pool.Workspaces = cluster.Folders{Workspaces: b.folders, Store: b.store, Data: b.home.DataDir, Machine: name, Hide: b.secrets.Hide, Log: b.log}
	b.node = &cluster.Node{Member: &worker.Member{Pool: b.pool, Name: name, Lease: b.config.Lease}, MoveAfter: b.config.MoveAfter}
	if !b.mute {
		b.node.Lead, b.node.LookBack = b.lead, func() { b.intake.LookBack() }
	}
	b.desk.Claim = b.node.ClaimOrDeliver
	return b.node.Join()
}

// lead begins as after a crash: the last leader's posts may be on their way.
func (b *Bot) lead(ctx context.Context, term *lane.Lease) {
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() { b.intake.RunErrands(ctx) })
	wg.Go(func() { b.node.Forget(ctx) })
	b.intake.LookBack()
	outbox := b.newOutbox(cluster.WhileLeading(term, b.chats))
	if lane.Persist(ctx, b.log, "reading the outbox", outbox.Recover) {
		outbox.Run(ctx)
	}
}

// reconsider applies a changed config. A worker's says nothing of the workspaces that it lacks.
func (b *Bot) reconsider(c *issue.Change) error {
	if b.mute {
		c.Notify(store.QueueChanged, 0)
		return nil
	}
	return c.Reconsider()
}

// machineName stays with the data folder, as the worktrees do: a container's host name changes.
func machineName(data core.DataDir) (string, error) {
	kept, err := os.ReadFile(data.Machine())
	if name := strings.TrimSpace(string(kept)); name != "" || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return name, err
	}
	host, err := os.Hostname()
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("%s-%.5s", host, strings.ToLower(rand.Text()))
	return name, os.WriteFile(data.Machine(), []byte(name+"\n"), 0o600)
}

// CopyToPostgres copies the data folder's SQLite database and files into an
// empty PostgreSQL database, and returns the number of issues. They stay with this machine.
func CopyToPostgres(ctx context.Context, c *config.Config) (issues int64, err error) {
	if c.DatabaseURL == "" {
		return 0, errNoPostgres
	}
	if _, err := os.Stat(core.DataDir(c.DataDir).Database()); err != nil {
		return 0, fmt.Errorf("there is no SQLite database to copy: %w; name its data folder with --config or --data-dir", err)
	}
	home, err := takeHome(c.DataDir)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, home.release()) }()
	_, unnamed := os.Stat(home.Machine())
	defer func() {
		if err != nil && unnamed != nil {
			os.Remove(home.Machine()) // the folder is still SQLite's
		}
	}()
	name, err := machineName(home.DataDir)
	if err != nil {
		return 0, err
	}
	from, err := store.Open(home.Database())
	if err != nil {
		return 0, err
	}
	defer from.Close()
	to, err := postgres(c, home.DataDir).Open(ctx)
	if err != nil {
		return 0, err
	}
	defer to.Close()
	b := &Bot{config: c, log: slog.New(slog.DiscardHandler)}
	b.secrets.Learn(c.Secrets()...)
	b.setTeam(c.Team)
	folders := worktree.New(home.Worktrees(), b.log)
	defer folders.Close()
	return to.Import(ctx, from, name, func(i *store.Issue) (patch string) {
		if w := c.Team.Workspace(i.Workspace); w != nil && folders.Isolated(w) {
			patch, _ = folders.Diff(ctx, w, i.Ref()) // a deleted branch has none
		}
		return b.secrets.Hide(patch)
	})
}
