package core

import (
	"context"
	"time"
)

// Workspaces gives each issue a folder to work in. It is safe for concurrent
// use, and keeps what it must remember on disk.
type Workspaces interface {
	// Isolated reports at once whether each issue gets a folder of its own.
	// If not, agents that can write take turns.
	Isolated(w *Workspace) bool

	// Open returns the issue's folder, making it or bringing it back, at the
	// same path, if need be. An error is fit to show in the thread.
	Open(ctx context.Context, w *Workspace, issue IssueRef) (Checkout, error)

	// LeftOut reports whether the workspace has uncommitted changes, which the issue's folder lacks.
	LeftOut(ctx context.Context, w *Workspace, issue IssueRef) bool

	// Checkpoint commits all that the folder holds, under the agent's name.
	// Without isolation it does nothing.
	Checkpoint(ctx context.Context, w *Workspace, issue IssueRef, agent string) (Changes, error)

	// Diff returns the issue's work as a patch against its base, cut at MaxAnswerBytes.
	Diff(ctx context.Context, w *Workspace, issue IssueRef) (string, error)

	// Retitle takes the words of a former title out of the name of the issue's
	// branch. It returns the new name if that branch holds work.
	Retitle(ctx context.Context, w *Workspace, issue IssueRef) (branch string, err error)

	// Release removes the issue's folder, if it has one, and loses no work.
	Release(ctx context.Context, w *Workspace, issue IssueRef) error

	// Forget deletes what is kept, besides their branches, of the folders released before a time.
	Forget(w *Workspace, before time.Time)

	// Held lists the numbers of the issues that have a folder now.
	Held(w *Workspace) []int

	// Spare returns the folder that the next new issue will get, and makes it if need be.
	Spare(ctx context.Context, w *Workspace) (dir string, err error)
	DropSpare(ctx context.Context, w *Workspace)
}

// IssueRef names an issue within its workspace.
type IssueRef struct {
	Number int
	Title  string
}

// DeletedTitle is the title of an issue whose opening message is gone.
const DeletedTitle = "(deleted)"

// Checkout is where an issue's agents work.
type Checkout struct {
	Dir   string
	Notes []string // Markdown for the thread, given once, such as of a failed set-up
	New   bool     // it has just been made, and gets its branch at the next Open
}

// Changes is what one run did to the issue's branch. Files is 0 if nothing.
type Changes struct {
	Branch         string
	Files          int
	Added, Removed int
}
