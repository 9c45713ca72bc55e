package worktree

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"baton/core"
)

// The states of a worktree, each a folder of records.
const (
	drafts   = "drafts"
	held     = "held"
	released = "released"
)

// tree is a worktree. Its exported fields are its record on disk.
type tree struct {
	ID        string
	Common    string // the repository's .git folder
	Subfolder string
	Base      string   // the commit that it started from, or has caught up with
	Tip       string   // its last checkpoint
	Branch    string   // "" until it is named
	Copied    []string // files and folders never to commit
	// Prepared has the digest of each file that setup changed, and that no agent has changed since.
	Prepared map[string]string

	dir     string
	trusted bool
}

func (s *space) tree(w *core.Workspace, id string) *tree {
	return &tree{ID: id, dir: filepath.Join(s.dir, "trees", id), trusted: w.TrustRepoConfig}
}

func (t *tree) workDir() string { return filepath.Join(t.dir, t.Subfolder) }
func (t *tree) gitDir() string  { return filepath.Join(t.Common, "worktrees", t.ID) }
func (t *tree) ref() string     { return "refs/heads/" + t.Branch }

// present is false for a link too, which could lead to the person's checkout.
func (t *tree) present() bool {
	info, err := os.Lstat(t.dir)
	return err == nil && info.IsDir()
}

func (t *tree) copied(path string) bool {
	return slices.ContainsFunc(t.Copied, func(copied string) bool { return path == copied || strings.HasPrefix(path, copied+"/") })
}

// git names every folder itself, so the worktree's .git file has no say.
func (t *tree) git() git {
	return git{dir: t.dir}.as("baton").with("GIT_DIR="+t.gitDir(), "GIT_COMMON_DIR="+t.Common, "GIT_WORK_TREE="+t.dir)
}

// refs is for work on branches, which needs no worktree.
func (t *tree) refs() git { return git{dir: t.Common}.as("baton").with("GIT_DIR=" + t.Common) }

func (s *space) record(state, name string) string { return filepath.Join(s.dir, state, name+".json") }
func (is *issue) path(state string) string        { return is.record(state, strconv.Itoa(is.Number)) }

// load returns nil if the issue has no record in that state.
func (is *issue) load(w *core.Workspace, state string) (*tree, error) {
	data, err := os.ReadFile(is.path(state))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var stored tree
	if err := json.Unmarshal(data, &stored); err != nil || !filepath.IsLocal(stored.ID) {
		return nil, &problem{is.path(state) + " is damaged", "delete it to start afresh; the old worktree and branch will stay"}
	}
	t := is.tree(w, stored.ID)
	return t, json.Unmarshal(data, t)
}

// latest returns the issue's record, held or else released, or nil.
func (is *issue) latest(w *core.Workspace) (t *tree, state string, err error) {
	if t, err = is.load(w, held); t != nil || err != nil {
		return t, held, err
	}
	t, err = is.load(w, released)
	return t, released, err
}

// save replaces the issue's record, durably and in one step.
func (is *issue) save(state string, t *tree) error {
	path := is.path(state)
	f, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	if err := errors.Join(t.write(f), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func (t *tree) write(f *os.File) error {
	if err := json.NewEncoder(f).Encode(t); err != nil {
		return err
	}
	return f.Sync()
}

// register makes the worktree known to git, at a commit, and leaves its files
// alone. git wants an empty folder for that, so it is lent one.
func (s *space) register(ctx context.Context, t *tree, commit string) error {
	s.registry.Lock()
	defer s.registry.Unlock()
	lent := filepath.Join(s.dir, drafts, t.ID)
	if err := errors.Join(os.RemoveAll(lent), os.RemoveAll(t.gitDir()), os.MkdirAll(t.dir, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(lent)
	// Relative links would start at the lent folder.
	g := t.refs()
	g.settings = [][2]string{{"worktree.useRelativePaths", "false"}}
	if err := g.run(ctx, "worktree", "add", "--quiet", "--no-checkout", "--detach", lent, commit); err != nil {
		return err
	}
	return t.link()
}

// link points the worktree and its repository at each other, if they do not.
func (t *tree) link() error {
	dotGit := filepath.Join(t.dir, ".git")
	if info, err := os.Lstat(dotGit); err == nil && !info.Mode().IsRegular() {
		// An agent's `git init`, perhaps with commits in it.
		if err := os.Rename(dotGit, t.dir+".git-"+rand.Text()[:6]); err != nil {
			return err
		}
	}
	for path, want := range map[string]string{dotGit: "gitdir: " + t.gitDir() + "\n", filepath.Join(t.gitDir(), "gitdir"): dotGit + "\n"} {
		if got, _ := os.ReadFile(path); string(got) != want {
			_ = os.Remove(path) // a hard link is not written through; WriteFile reports any real trouble
			if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

// mend undoes what a crash, a person or an agent did to the worktree's
// plumbing. If nothing is wrong it spawns nothing.
func (is *issue) mend(ctx context.Context, w *core.Workspace, t *tree) error {
	if !exists(filepath.Join(t.gitDir(), "index")) {
		if err := is.reregister(ctx, w, t); err != nil {
			return err
		}
	}
	if !is.opened { // later, a lock may be a running agent's
		t.removeLocks()
	}
	if err := errors.Join(t.link(), os.MkdirAll(t.workDir(), 0o777)); err != nil {
		return err
	}
	if t.Branch == "" {
		return is.attach(ctx, t)
	}
	return nil
}

// reregister adopts a worktree that git has forgotten: it was pruned, or the repository was cloned anew.
func (is *issue) reregister(ctx context.Context, w *core.Workspace, t *tree) error {
	repo, err := discover(ctx, w)
	if err != nil {
		return err
	}
	t.Common = repo.Common
	if t.Tip, err = t.refs().commit(ctx, t.Tip); err == nil && t.Tip == "" {
		t.Base, err = repo.base(ctx, w)
		t.Tip = t.Base
	}
	if err != nil {
		return err
	}
	if err := is.register(ctx, t, t.Tip); err != nil {
		return err
	}
	if err := is.attach(ctx, t); err != nil {
		return err
	}
	return t.git().run(ctx, "read-tree", t.Tip)
}

// removeLocks is for when no agent is running, so any lock is a dead git's.
func (t *tree) removeLocks() {
	for _, path := range []string{filepath.Join(t.gitDir(), "index"), filepath.Join(t.gitDir(), "HEAD"), filepath.Join(t.Common, t.ref())} {
		_ = os.Remove(path + ".lock") // git names one that is still in its way
	}
}

// remove deletes the worktree and git's record of it.
func (s *space) remove(t *tree) error {
	if os.RemoveAll(t.dir) != nil {
		// Some tools make their folders read-only.
		_ = filepath.WalkDir(t.dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700)
			}
			return nil
		})
		if err := os.RemoveAll(t.dir); err != nil {
			return fmt.Errorf("cannot remove a worktree: %w", err)
		}
	}
	s.registry.Lock()
	defer s.registry.Unlock()
	return errors.Join(os.RemoveAll(t.gitDir()), os.RemoveAll(filepath.Join(s.dir, drafts, t.ID)))
}

func newID() string { return "baton-" + strings.ToLower(rand.Text()[:10]) }
