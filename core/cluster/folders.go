package cluster

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"strings"

	"baton/core"
	"baton/store"
)

// Folders lets every machine show an issue's diff: it is copied to the database at each checkpoint.
type Folders struct {
	core.Workspaces
	Store   *store.Store
	Data    core.DataDir
	Machine string
	Hide    func(string) string // masks the secrets that only this machine knows
	Log     *slog.Logger
}

func (f Folders) Checkpoint(ctx context.Context, w *core.Workspace, issue core.IssueRef, agent string) (core.Changes, error) {
	changes, err := f.Workspaces.Checkpoint(ctx, w, issue, agent)
	if err != nil || !f.Isolated(w) {
		return changes, err
	}
	patch, err := f.Workspaces.Diff(ctx, w, issue)
	if err == nil {
		err = f.Store.PutCopy(f.Data.Diff(w.Name, issue.Number), strings.NewReader(f.Hide(patch)))
	}
	if err != nil {
		f.Log.Warn("other machines will show an older diff", "workspace", w.Name, "issue", issue.Number, "cause", err)
	}
	return changes, nil
}

// Diff is as of the last checkpoint, unless the issue is on this machine.
func (f Folders) Diff(ctx context.Context, w *core.Workspace, issue core.IssueRef) (string, error) {
	row, err := f.Store.IssueNumbered(w.Name, issue.Number)
	if row == nil {
		return "", err
	}
	if pin, err := f.Store.Pin(row.ID); err != nil {
		return "", err
	} else if pin == f.Machine {
		return f.Workspaces.Diff(ctx, w, issue)
	}
	patch, err := f.Store.ReadCopy(f.Data.Diff(w.Name, issue.Number))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(patch), err
}
