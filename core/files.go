package core

import (
	"fmt"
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

// Files is the folder that a workspace's agents share with its threads; "" gives the folder of all.
func (d DataDir) Files(workspace string) string { return d.path("files", workspace) }

// MakeFiles makes a workspace's Files, unless it is there.
func (d DataDir) MakeFiles(workspace string) error { return os.MkdirAll(d.Files(workspace), 0o700) }

// IssueFiles holds an issue's attachments, its transcript, and what its agents leave for the thread.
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

// CreateShared creates a file at a path within a workspace's Files. Agents can
// write there, so it follows no link that leads out.
func (d DataDir) CreateShared(workspace, path string) (*os.File, error) {
	root, name, err := d.OpenShared(workspace, path)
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

// OpenShared opens a workspace's Files, and returns the name that path has within it.
func (d DataDir) OpenShared(workspace, path string) (*os.Root, string, error) {
	dir := d.Files(workspace)
	name, err := filepath.Rel(dir, path)
	if err != nil {
		return nil, "", err
	}
	if err := d.MakeFiles(workspace); err != nil {
		return nil, "", err
	}
	root, err := os.OpenRoot(dir)
	return root, name, err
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
