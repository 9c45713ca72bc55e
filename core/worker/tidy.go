package worker

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"baton/core"
	"baton/core/lane"
	"baton/store"
)

const (
	tidyEvery      = 6 * time.Hour
	firstTidyAfter = time.Minute // start-up has better things to do
	idleAfter      = 14 * 24 * time.Hour
	refusalsKept   = 60 * 24 * time.Hour
)

// tidy frees the folders of finished and idle issues, and deletes old logs and files.
func (p *Pool) tidy(ctx context.Context) {
	done := p.Desk.Store.Watch(store.IssueDone)
	defer done.Close()
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() { p.followRewording(ctx) })
	for next := time.Now().Add(firstTidyAfter); lane.SleepUntil(ctx, next, done.C); {
		for _, id := range done.Take() {
			p.release(ctx, core.IssueID(id))
		}
		if time.Now().Before(next) {
			continue
		}
		if err := p.sweep(ctx, time.Now()); err != nil {
			p.Log.Error("could not tidy up", "error", err)
		}
		next = time.Now().Add(tidyEvery)
	}
}

// sweep frees and deletes all that has had its time.
func (p *Pool) sweep(ctx context.Context, now time.Time) error {
	for _, w := range p.Desk.Team().Workspaces {
		p.Workspaces.Forget(w, now.Add(-p.KeepFiles))
		held := p.Workspaces.Held(w)
		for _, number := range p.onDisk(w, held) {
			i, err := p.Desk.Store.IssueNumbered(w.Name, number)
			if err != nil || ctx.Err() != nil {
				return err
			}
			if i == nil {
				continue
			}
			p.complain(ctx, i.ID, p.erase(ctx, w, i)) // this machine may have been away when it was due
			if slices.Contains(held, number) && (i.Status == core.Done || now.Sub(i.ActiveAt.Time()) > idleAfter) {
				p.release(ctx, i.ID)
			}
		}
	}
	for _, dir := range []string{p.Data.Logs(), p.Data.Files(""), p.Data.Uploads(0)} {
		expire(dir, now.Add(-p.KeepFiles))
	}
	return p.Desk.Store.Write(func(tx *store.Tx) error {
		tx.ForgetRefusals(store.At(now.Add(-refusalsKept)))
		return nil
	})
}

// onDisk adds to held the numbers of the issues that have files on this machine.
func (p *Pool) onDisk(w *core.Workspace, held []int) []int {
	numbers := slices.Clone(held)
	entries, _ := os.ReadDir(p.Data.Files(w.Name)) // there may be none
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// release frees an issue's folder, unless a run has been started on it meanwhile.
func (p *Pool) release(ctx context.Context, id core.IssueID) {
	defer p.folders.lock(id)()
	i, err := p.Desk.Store.Issue(id)
	var runs []*store.Run
	if err == nil {
		runs, err = p.Desk.Store.UnfinishedRuns(id)
	}
	if err == nil && !slices.ContainsFunc(runs, func(r *store.Run) bool { return r.State != core.Held }) {
		p.Runtime.Dismiss(p.Data.IssueFiles(i.Workspace, i.Number))
		if w := p.Desk.Team().Workspace(i.Workspace); w != nil {
			err = p.Workspaces.Release(ctx, w, i.Ref())
		}
	}
	if err != nil && ctx.Err() == nil {
		p.Log.Warn("an issue's folder is kept", "issue_id", id, "cause", err)
	}
}

// expire deletes the files below dir that are older than before, and the old
// folders that this empties. What cannot be deleted now is met again next time.
func expire(dir string, before time.Time) {
	var old []string
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return nil
		}
		if info, err := entry.Info(); err == nil && info.ModTime().Before(before) {
			old = append(old, path)
		}
		return nil
	})
	for _, path := range slices.Backward(old) {
		os.Remove(path)
	}
}

// folderLocks keeps an issue's folder from being opened and released at once.
type folderLocks struct{ held sync.Map }

func (f *folderLocks) lock(id core.IssueID) (unlock func()) {
	mine := make(chan struct{})
	for {
		theirs, taken := f.held.LoadOrStore(id, mine)
		if !taken {
			return func() {
				f.held.Delete(id)
				close(mine)
			}
		}
		<-theirs.(chan struct{})
	}
}
