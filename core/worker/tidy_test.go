package worker_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/secret"
	"baton/core/worker"
	"baton/store"
)

// folders knows which issues have one.
type folders struct {
	core.Workspaces
	held     []int
	retitled map[int]bool
	keptFor  time.Duration
}

func (f *folders) Held(*core.Workspace) []int { return slices.Clone(f.held) }

func (f *folders) Release(_ context.Context, _ *core.Workspace, i core.IssueRef) error {
	f.held = slices.DeleteFunc(f.held, func(number int) bool { return number == i.Number })
	return nil
}

func (f *folders) Retitle(_ context.Context, _ *core.Workspace, i core.IssueRef) (string, error) {
	f.retitled[i.Number] = true
	return "", nil
}

func (f *folders) Forget(_ *core.Workspace, before time.Time) { f.keptFor = time.Since(before) }

type noProcesses struct{ core.Runtime }

func (noProcesses) Dismiss(string) {}

func TestOldFilesAndIdleFoldersGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const day = 24 * time.Hour
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		data := core.DataDir(t.TempDir())
		db, err := store.Open(data.Database())
		must(err)
		defer db.Close()
		shop := &core.Workspace{Name: "shop", Agents: []*core.Agent{{Name: "QA"}}}
		desk := &issue.Desk{Store: db, Secrets: &secret.Masker{}, Team: func() *core.Team {
			return &core.Team{Workspaces: []*core.Workspace{shop}, Zone: time.UTC}
		}}
		open := func(calls ...string) {
			must(desk.Do(func(c *issue.Change) error {
				i, err := c.Open(shop, store.Issue{})
				must(err)
				return i.Take(&store.Comment{Body: "kept", SentAt: store.At(c.Now)}, core.Decision{Calls: calls}, core.Author{})
			}))
		}
		write := func(paths ...string) {
			for _, path := range paths {
				must(os.MkdirAll(filepath.Dir(path), 0o700))
				must(os.WriteFile(path, nil, 0o600))
				must(os.Chtimes(path, time.Now(), time.Now()))
			}
		}

		open()     // 1 idles
		open("QA") // 2 has a run that waits all this time
		old := []string{data.Log(1), filepath.Join(data.IssueFiles("shop", 1), "in", "a.png"), filepath.Join(data.Uploads(1), "b.csv")}
		kept := []string{filepath.Join(data.Worktrees(), "work.go"), data.Log(2)}
		write(append(old, kept[0])...)
		time.Sleep(20 * day)
		open() // 3 is recent
		write(kept[1])

		held := &folders{held: []int{1, 2, 3}, retitled: map[int]bool{}}
		pool := &worker.Pool{Desk: desk, Runtime: noProcesses{}, Workspaces: held, Data: data, KeepFiles: 30 * day, Log: slog.New(slog.DiscardHandler)}
		ctx, stop := context.WithTimeout(t.Context(), 11*day)
		defer stop()
		pool.Run(ctx)

		if !slices.Equal(held.held, []int{2, 3}) {
			t.Errorf("issues %v have folders, want 2 and 3", held.held)
		}
		if held.keptFor != pool.KeepFiles {
			t.Errorf("ignored files are kept for %s", held.keptFor)
		}
		if !held.retitled[1] || !held.retitled[2] {
			t.Errorf("only the branches of %v were held to their titles", held.retitled)
		}
		for _, path := range slices.Concat(old, kept) {
			if _, err := os.Stat(path); (err == nil) != slices.Contains(kept, path) {
				t.Errorf("%s: %v", path, err)
			}
		}
		if c, err := db.Comment(1); err != nil || c.Body != "kept" {
			t.Errorf("the comment is %v (%v)", c, err)
		}
	})
}
