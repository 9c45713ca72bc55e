package worker

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"baton/core"
	"baton/core/markdown"
)

const mostUploads = 10 // from one run

// outDir is where the agent leaves files for the thread. It is the same for
// each turn on the issue, as agents remember it.
func (p *Pool) outDir(w *core.Workspace, issue int) string {
	return filepath.Join(p.Data.IssueFiles(w.Name, issue), "out")
}

func (j *job) outDir() string { return j.pool.outDir(j.workspace, j.issue.Number) }

// collectFiles moves what the agent left in outDir to the run's uploads, and
// returns all that is there now, with notes on what was left out.
func (j *job) collectFiles() (paths, notes []string) {
	uploads := j.pool.Data.Uploads(j.run.ID)
	leftOut, err := j.moveOutput(uploads)
	if err != nil {
		leftOut = append(leftOut, markdown.Escape(err.Error()))
	}
	if len(leftOut) > 0 {
		notes = []string{fmt.Sprintf("Not all of %s's files are uploaded: %s.", markdown.Escape(j.agent.Name), strings.Join(leftOut, "; "))}
	}
	// An attempt that a crash cut short may have left files here too.
	entries, _ := os.ReadDir(uploads) // there is no folder if there were no files
	for _, entry := range entries {
		paths = append(paths, filepath.Join(uploads, entry.Name()))
	}
	return paths, notes
}

func (j *job) moveOutput(to string) (leftOut []string, err error) {
	shared, name, err := j.pool.Data.OpenShared(j.outDir())
	if err != nil {
		return nil, err
	}
	defer shared.Close()
	if info, err := shared.Lstat(name); err != nil || !info.IsDir() {
		return nil, shared.RemoveAll(name)
	}
	out, err := shared.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	defer out.Close()

	seen := 0
	err = fs.WalkDir(out.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if seen++; seen > mostUploads {
			leftOut = append(leftOut, fmt.Sprintf("there are more than %d, so ask for an archive", mostUploads))
			return fs.SkipAll
		}
		if err := j.copyOut(out, path, filepath.Join(to, strings.ReplaceAll(path, "/", "_"))); err != nil {
			leftOut = append(leftOut, markdown.Code(path)+" "+markdown.Escape(err.Error()))
			return nil
		}
		return out.Remove(path)
	})
	if err != nil || len(leftOut) == 0 {
		return leftOut, err
	}
	// What was left out is kept for the agent, where the next run will not find it again.
	kept := fmt.Sprintf("%s-%d-%d", name, j.run.ID, j.run.Starts)
	return leftOut, shared.Rename(name, kept)
}

// copyOut copies one file, with known secrets masked. from follows no link out of its folder.
func (j *job) copyOut(from *os.Root, path, to string) error {
	file, err := from.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe would block
	if err != nil {
		return errors.New("cannot be read, or is a link to somewhere else")
	}
	defer file.Close()
	switch info, err := file.Stat(); {
	case err != nil || !info.Mode().IsRegular():
		return errors.New("is not an ordinary file")
	case info.Size() == 0:
		return errors.New("is empty")
	case info.Size() > core.MaxAttachmentBytes:
		return fmt.Errorf("is over the limit of %d MB", core.MaxAttachmentBytes>>20)
	}
	var data strings.Builder
	if _, err := io.Copy(&data, io.LimitReader(file, core.MaxAttachmentBytes)); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = copied.WriteString(j.pool.Desk.Secrets.Hide(data.String()))
	return errors.Join(err, copied.Sync(), copied.Close())
}
