package worker

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"baton/core/lane"
	"baton/store"
)

// logGap folds a busy log's lines into few writes.
const logGap = 500 * time.Millisecond

// copyUploads puts the run's files where the machine that posts can read them.
func (j *job) copyUploads(ctx context.Context, paths []string) {
	for _, path := range paths {
		lane.Persist(ctx, j.log, "copying a file to the database", func() error {
			err := j.pool.Desk.Store.Copy(path)
			if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
				return nil // the thread is told that it is gone
			}
			return err
		})
	}
}

// bring returns an attachment's path on this machine. Another may have fetched it.
func (j *job) bring(a *store.Attachment) (string, error) {
	if !j.pool.Desk.Store.Shared() || a.Path == "" {
		return a.Path, nil
	}
	path := j.pool.Data.Attachment(j.workspace.Name, j.issue.Number, a.ID, filepath.Base(a.Path))
	from, err := j.pool.Desk.Store.OpenCopy(path)
	if errors.Is(err, fs.ErrNotExist) {
		return path, nil // it has had its time
	} else if err != nil {
		return "", err
	}
	defer from.Close()
	size, _ := from.Seek(0, io.SeekEnd) // seeking in a copy reads nothing
	if info, err := os.Lstat(path); err == nil && info.Size() == size {
		return path, nil
	}
	to, err := j.pool.Data.CreateShared(path)
	if err != nil {
		return "", err
	}
	_, _ = from.Seek(0, io.SeekStart)
	_, err = io.Copy(to, from)
	return path, errors.Join(err, to.Close())
}

// followLog copies what is added to l into the database, until stop.
func (j *job) followLog(l *runLog) (stop func()) {
	if j.member == nil {
		return func() {}
	}
	var copied int64
	if info, err := os.Stat(l.path); err == nil {
		copied = info.Size() // by earlier attempts
	}
	flush := func() {
		file, err := os.Open(l.path)
		if err != nil {
			return
		}
		defer file.Close()
		n, err := j.pool.Desk.Store.ExtendCopy(l.path, io.NewSectionReader(file, copied, 2*longestLog))
		if copied += n; n > 0 && err == nil {
			j.note("that its log has grown", func(tx *store.Tx) { tx.Notify(store.IssueChanged, int64(j.issue.ID)) })
		}
	}
	l.grown = make(chan struct{}, 1)
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() {
		for lane.SleepUntil(ctx, time.Time{}, l.grown) && lane.Sleep(ctx, logGap) {
			flush()
		}
		flush()
	})
	return func() {
		cancel()
		wg.Wait()
	}
}
