// Package bot builds baton's parts from the config, and runs them.
package bot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"

	"baton/adapters/agentcli"
	"baton/adapters/web"
	"baton/adapters/worktree"
	"baton/bot/config"
	"baton/core"
	"baton/core/cluster"
	"baton/core/command"
	"baton/core/intake"
	"baton/core/issue"
	"baton/core/outbox"
	"baton/core/schedule"
	"baton/core/secret"
	"baton/core/worker"
	"baton/store"
)

// Bot is one baton, on one data folder.
type Bot struct {
	config  *config.Config
	team    atomic.Pointer[core.Team]
	secrets secret.Masker
	log     *slog.Logger

	home     *home
	store    *store.Store
	chats    map[core.Platform]core.Chat
	runtime  *agentcli.Runtime
	folders  *worktree.Folders
	desk     *issue.Desk
	intake   *intake.Intake
	commands *command.Commands
	pool     *worker.Pool
	outbox   *outbox.Outbox
	solo     *worker.Solo  // set while it serves only `baton ask`
	node     *cluster.Node // set on PostgreSQL
	mute     bool          // it is a `baton worker`
	dashboard
}

// inbox joins the two halves of core.Inbox.
type inbox struct {
	*intake.Intake
	*command.Commands
}

// Serve runs baton until ctx ends. It tells out where the dashboard is, and logs to logs.
func Serve(ctx context.Context, c *config.Config, out, logs io.Writer) error {
	b, err := Open(ctx, c, logs)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "Open the dashboard:", b.SignInLink())
	return errors.Join(b.Run(ctx), b.Close())
}

// Open takes the data folder, checks the tokens, and builds the parts. It starts no work.
func Open(ctx context.Context, c *config.Config, logs io.Writer) (*Bot, error) {
	return open(ctx, &Bot{config: c}, logs)
}

func open(ctx context.Context, b *Bot, logs io.Writer) (_ *Bot, err error) {
	c := b.config
	b.log = slog.New(slog.NewTextHandler(maskedWriter{logs, &b.secrets}, nil))
	b.secrets.Learn(c.Secrets()...)
	b.setTeam(c.Team)
	defer func() {
		if err != nil {
			err = errors.Join(err, b.Close())
		}
	}()

	if b.home, err = takeHome(c.DataDir); err != nil {
		return nil, err
	}
	if !b.mute {
		if err := b.listen(ctx); err != nil {
			return nil, err
		}
	}
	if b.store, err = b.openStore(ctx); err != nil {
		return nil, err
	}
	b.runtime = agentcli.New(agentcli.Options{Installation: b.home.id, Environ: c.Environ, Warm: c.WarmProcesses, Log: b.log})
	b.runtime.Sweep()
	b.folders = worktree.New(b.home.Worktrees(), b.log)
	b.desk = &issue.Desk{Store: b.store, Team: b.team.Load, Secrets: &b.secrets}
	b.pool = &worker.Pool{
		Desk: b.desk, Runtime: b.runtime, Workspaces: b.folders, Data: b.home.DataDir,
		Size: c.Workers, Warm: c.WarmProcesses, KeepFiles: c.KeepFilesFor, Log: b.log, Private: b.private,
	}
	b.desk.Claim = b.pool.Claim
	if c.Path == "" {
		if err := b.watchForConfig(); err != nil {
			return nil, err
		}
	}
	if b.store.Shared() {
		if err := b.join(); err != nil {
			return nil, err
		}
	}
	if b.mute {
		return b, nil
	}

	b.chats = map[core.Platform]core.Chat{core.Web: web.Chat{Data: b.home.DataDir, Store: b.store}}
	if b.solo == nil {
		maps.Copy(b.chats, newChats(c, b.store, b.log))
	}
	if err := b.verifyChats(ctx); err != nil {
		return nil, err
	}
	b.commands = &command.Commands{Desk: b.desk, Chats: b.chats, Log: b.log}
	if b.node == nil {
		b.outbox = b.newOutbox(b.chats)
		if err := b.outbox.Recover(); err != nil {
			return nil, err
		}
	}
	if b.intake, err = intake.New(b.desk, b.chats, b.pool.Workspaces, b.home.DataDir, b.log); err != nil {
		return nil, err
	}
	if err := b.openDashboard(); err != nil {
		return nil, err
	}
	return b, nil
}

func (b *Bot) newOutbox(chats map[core.Platform]core.Chat) *outbox.Outbox {
	return &outbox.Outbox{Desk: b.desk, Chats: chats, Data: b.home.DataDir, Log: b.log}
}

// Run works until ctx ends, and returns when every part has stopped.
func (b *Bot) Run(ctx context.Context) (err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var wg sync.WaitGroup
	if b.node != nil {
		wg.Go(func() { err = b.node.Run(ctx); stop() })
	} else {
		wg.Go(func() { b.pool.Run(ctx) })
		wg.Go(func() { b.outbox.Run(ctx) })
		wg.Go(func() { b.intake.RunErrands(ctx) })
	}
	wg.Go(func() { b.intake.CatchUp(ctx) })
	wg.Go(func() { (&schedule.Clock{Desk: b.desk, Chats: b.chats, Log: b.log}).Run(ctx) })
	wg.Go(func() { b.followConfig(ctx) })
	wg.Go(func() { shedMemory(ctx, b.store) })
	wg.Go(func() { b.web.Serve(ctx, b.listener) })
	wg.Go(func() { b.web.KeepIndexed(ctx) })
	for _, chat := range b.chats {
		wg.Go(func() { chat.Run(ctx, inbox{b.intake, b.commands}) })
	}
	b.log.Info("baton is running", "workspaces", len(b.team.Load().Workspaces), "workers", b.config.Workers, "data", b.config.DataDir, "dashboard", b.base)
	wg.Wait()
	return err
}

// Close ends the agents' processes and gives up the data folder.
func (b *Bot) Close() (err error) {
	if b.runtime != nil {
		b.runtime.Close()
	}
	if b.folders != nil {
		b.folders.Close()
	}
	if b.store != nil {
		err = b.store.Close()
	}
	if b.home != nil {
		err = errors.Join(err, b.closeDashboard(), b.home.release())
	}
	return err
}

// setTeam makes team the one in force, once its agents' secrets are known.
func (b *Bot) setTeam(team *core.Team) {
	for _, w := range team.Workspaces {
		b.secrets.Learn(agentcli.Secrets(b.config.Environ, w.Agents)...)
		b.secrets.Learn(worktree.Secrets(w)...)
		for _, a := range w.Agents {
			if w.IssueBudgetUSD+w.DailyBudgetUSD > 0 && !agentcli.ReportsCost(a.Runtime) {
				b.log.Warn(fmt.Sprintf("the budget cannot be enforced for this agent: the %s runtime may report no cost", a.Runtime),
					"workspace", w.Name, "agent", a.Name)
			}
		}
	}
	b.team.Store(team)
}

// maskedWriter hides secrets in the log, which is written a record at a time.
type maskedWriter struct {
	w       io.Writer
	secrets *secret.Masker
}

func (m maskedWriter) Write(record []byte) (int, error) {
	_, err := io.WriteString(m.w, m.secrets.Hide(string(record)))
	return len(record), err
}
