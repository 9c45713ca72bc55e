package core

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// DataDir is baton's data folder. Its methods say where things are kept in it.
type DataDir string

func (d DataDir) Database() string  { return d.path("baton.db") }
func (d DataDir) Worktrees() string { return d.path("worktrees") }
func (d DataDir) Logs() string      { return d.path("logs") }

// Log is a run's full log.
func (d DataDir) Log(run RunID) string { return filepath.Join(d.Logs(), fmt.Sprintf("%d.log", run)) }

// Files holds a workspace's IssueFiles; "" gives the folder of all.
func (d DataDir) Files(workspace string) string { return d.path("files", workspace) }

// IssueFiles holds an issue's attachments, its transcript, and what its agents leave for the thread.
// They are let into no other issue's.
func (d DataDir) IssueFiles(workspace string, number int) string {
	return filepath.Join(d.Files(workspace), strconv.Itoa(number))
}

// Attachment is where an issue's attachment is kept, under a name that is safe in a path.
func (d DataDir) Attachment(workspace string, number int, id int64, name string) string {
	return filepath.Join(d.IssueFiles(workspace, number), "in", fmt.Sprint(id), name)
}

// Machine is the file that holds this machine's name among those on a shared database.
func (d DataDir) Machine() string { return d.path("baton.machine") }

// Diffs and Diff name copies in a shared database. No such files are written.
func (d DataDir) Diffs() string { return d.path("diffs") }
func (d DataDir) Diff(workspace string, number int) string {
	return filepath.Join(d.Diffs(), workspace, strconv.Itoa(number))
}

// Upload is where this machine keeps a file of Uploads, given its path on any.
func (d DataDir) Upload(path string) string {
	return d.path(path[strings.LastIndex(path, "/uploads/")+1:])
}

// Uploads holds a run's files on their way to the thread, out of the agents' reach; 0 gives the folder of all.
func (d DataDir) Uploads(run RunID) string {
	if run == 0 {
		return d.path("uploads")
	}
	return d.path("uploads", fmt.Sprint(run))
}

func (d DataDir) path(names ...string) string {
	return filepath.Join(append([]string{string(d)}, names...)...)
}

// CreateShared creates a file at a path within an IssueFiles. Agents can
// write there, so it follows no link that leads out.
func (d DataDir) CreateShared(path string) (*os.File, error) {
	root, name, err := d.OpenShared(path)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return nil, err
	}
	if err := root.RemoveAll(name); err != nil {
		return nil, err
	}
	return root.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
}

// RemoveShared removes a path within an IssueFiles, and follows no link that leads out.
func (d DataDir) RemoveShared(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	root, name, err := d.OpenShared(path)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.RemoveAll(name)
}

// OpenShared opens the IssueFiles that holds path, and returns the name that path has within it.
func (d DataDir) OpenShared(path string) (issue *os.Root, name string, err error) {
	parts := strings.SplitN(strings.TrimPrefix(path, d.Files("")+"/"), "/", 3)
	if len(parts) < 3 || parts[0] == "" {
		return nil, "", fmt.Errorf("%s is not among an issue's files", path)
	}
	if err := os.MkdirAll(filepath.Join(d.Files(parts[0]), parts[1]), 0o700); err != nil {
		return nil, "", err
	}
	workspace, err := os.OpenRoot(d.Files(parts[0]))
	if err != nil {
		return nil, "", err
	}
	defer workspace.Close()
	issue, err = workspace.OpenRoot(parts[1])
	return issue, parts[2], err
}

// Resolve follows the links in as much of an absolute path as exists, and one that leads to nothing yet.
func Resolve(path string) string {
	const mostLinks = 40
	rest := ""
	for links := 0; ; {
		if resolved, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
			return filepath.Join(resolved, rest)
		}
		target, err := os.Readlink(path)
		switch {
		case err != nil || links == mostLinks:
			path, rest = filepath.Dir(path), filepath.Join(filepath.Base(path), rest)
		case filepath.IsAbs(target):
			path, links = target, links+1
		default:
			parent, _ := filepath.EvalSymlinks(filepath.Dir(path)) // it exists, as the link does
			path, links = filepath.Join(parent, target), links+1
		}
	}
}

// Holds reports whether path leads to dir or into it. Neither need exist.
// It ignores letter case, as some file systems do.
func Holds(dir, path string) bool {
	below, err := filepath.Rel(strings.ToLower(Resolve(dir)), strings.ToLower(Resolve(path)))
	return err == nil && filepath.IsLocal(below)
}
