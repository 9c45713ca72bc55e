// Package doctor examines a set-up, and gives each fault with its cure. It
// posts nothing, asks no model and makes no data, so it may run beside `baton serve`.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"baton/adapters/agentcli"
	"baton/adapters/worktree"
	"baton/bot/config"
	"baton/bot/datadir"
	"baton/core"
	"baton/core/secret"
	"baton/store"
)

// atOnce keeps a large team's CLIs from starving each other into a time-out.
const atOnce = 6

// check examines one part of the set-up.
type check func(context.Context) []core.Finding

// Examine runs every check on the config that load returns. The findings' order is always the same.
func Examine(ctx context.Context, load func() (*config.Config, error)) []core.Finding {
	c, err := load()
	if err != nil {
		return configFaults(err)
	}
	var secrets secret.Masker
	secrets.Learn(c.Secrets()...)
	runtime := agentcli.New(agentcli.Options{Installation: "doctor", Environ: c.Environ})
	defer runtime.Close()
	data := core.DataDir(c.DataDir)
	folders := worktree.New(data.Worktrees(), slog.New(slog.DiscardHandler))
	defer folders.Close()

	checks := []check{
		single(func(context.Context) core.Finding { return core.Finding{Subject: "config " + c.Path} }),
		single(func(context.Context) core.Finding { return finding("data folder "+c.DataDir, datadir.Check(c.DataDir)) }),
		func(ctx context.Context) []core.Finding {
			if c.DatabaseURL != "" {
				return checkPostgres(ctx, c)
			}
			return []core.Finding{checkDatabase(ctx, data)}
		},
	}
	for _, w := range c.Team.Workspaces {
		secrets.Learn(agentcli.Secrets(c.Environ, w.Agents)...)
		checks = append(checks, single(func(context.Context) core.Finding { return checkUsers(w) }))
		if folders.Isolated(w) {
			checks = append(checks, single(func(ctx context.Context) core.Finding { return folders.Check(ctx, w) }))
		}
		for _, a := range launches(w.Agents) {
			checks = append(checks, single(func(ctx context.Context) core.Finding { return runtime.Check(ctx, a, w.Dir) }))
		}
	}
	checks = append(checks, chatChecks(c)...)

	results := make([][]core.Finding, len(checks))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, check := range checks {
		group.Go(func() error { results[i] = check(ctx); return nil })
	}
	_ = group.Wait() // a check has findings, and no error
	findings := slices.Concat(results...)
	for i, f := range findings {
		findings[i] = core.Finding{Subject: secrets.Hide(f.Subject), Problem: secrets.Hide(f.Problem), Cure: secrets.Hide(f.Cure)}
	}
	return findings
}

func single(examine func(context.Context) core.Finding) check {
	return func(ctx context.Context) []core.Finding { return []core.Finding{examine(ctx)} }
}

// finding parts an error that reads "cause; cure".
func finding(subject string, err error) core.Finding {
	f := core.Finding{Subject: subject}
	if err != nil {
		f.Problem, f.Cure, _ = strings.Cut(err.Error(), "; ")
	}
	return f
}

func configFaults(err error) (findings []core.Finding) {
	problems, ok := errors.AsType[config.Problems](err)
	if !ok {
		if missing, ok := errors.AsType[*fs.PathError](err); ok {
			err = fmt.Errorf("there is no %s", missing.Path)
		}
		return []core.Finding{{Subject: "config", Problem: err.Error(), Cure: "run `baton init`, or name the file with --config"}}
	}
	for _, p := range problems {
		findings = append(findings, core.Finding{Subject: p.Place(), Problem: p.Cause, Cure: p.Cure})
	}
	return findings
}

func checkDatabase(ctx context.Context, data core.DataDir) core.Finding {
	if err := datadir.FitsSQLite(data); err != nil {
		return finding("database", err)
	}
	var format store.Format
	db, err := store.Inspect(ctx, data.Database())
	if err == nil {
		defer db.Close()
		if format, err = db.Format(); err == nil {
			err = db.Verify()
		}
	}
	_, newer := errors.AsType[*store.NewerError](err)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return core.Finding{Subject: "database: `baton serve` will make it"}
	case newer:
		return finding("database", err)
	case err != nil:
		return core.Finding{Subject: "database", Problem: "it cannot be read: " + err.Error(),
			Cure: "run baton as the owner of " + data.Database() + ", or if it is damaged, go back to a backup with `baton restore --replace`"}
	case format.Has < format.Wants:
		return core.Finding{Subject: "database: `baton serve` will back it up and upgrade it"}
	}
	return core.Finding{Subject: "database"}
}

func checkUsers(w *core.Workspace) core.Finding {
	f := core.Finding{Subject: "workspace " + w.Name + " in " + w.Dir}
	if len(w.Channels) > 0 && len(w.Users) == 0 {
		f.Problem, f.Cure = "`users` is empty, so nobody in its channels may call an agent", askTheBot
	}
	return f
}

// launches merges agents whose CLI starts in the same way into one, under all their names.
func launches(agents []*core.Agent) (merged []*core.Agent) {
	for _, a := range agents {
		at := slices.IndexFunc(merged, func(b *core.Agent) bool {
			return a.Runtime == b.Runtime && a.Model == b.Model &&
				slices.Equal(a.Command, b.Command) && slices.Equal(a.Args, b.Args) && slices.Equal(a.PassEnv, b.PassEnv)
		})
		if at >= 0 {
			merged[at].Name += ", " + a.Name
		} else {
			merged = append(merged, new(*a))
		}
	}
	return merged
}
