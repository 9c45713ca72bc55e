// Package worktree gives each issue a git worktree and a branch of its own.
// It never changes the person's checkout, never deletes work that is not
// committed, and never runs a program that an agent could have named.
//
// Each workspace has a folder under the root:
//
//	trees/ID          a worktree
//	drafts/ID.json    the worktree holds no work: it is being made or removed, or is the spare
//	held/N.json       issue N works in it
//	released/N.json   issue N had it, and gets the same path again
//	ignored/ID        what git ignored in a released worktree
//
// A worktree changes state by one rename, so a crash leaves it in one or the other.
package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"baton/core"
)

// Folders implements core.Workspaces on the git command.
type Folders struct {
	root       string
	log        *slog.Logger
	background sync.WaitGroup
	// registry is held to add or remove a worktree or to name a branch:
	// git trips over another worktree that is half there.
	registry sync.Mutex

	mu     sync.Mutex
	spaces map[string]*space
}

var _ core.Workspaces = (*Folders)(nil)

// New keeps its worktrees under root, which it makes when needed.
func New(root string, log *slog.Logger) *Folders {
	if absolute, err := filepath.Abs(root); err == nil {
		root = absolute
	}
	return &Folders{root: root, log: log, spaces: map[string]*space{}}
}

// space is one workspace's folder.
type space struct {
	*Folders
	dir    string
	swept  sync.Once
	making gate // held while the spare is made
	guard  atomic.Pointer[guard]

	// Guarded by Folders.mu.
	spare  *draft
	issues map[int]*issue
}

// issue is what is known only in memory of an issue that is in use.
type issue struct {
	*space
	core.IssueRef
	gate   gate
	users  int      // guarded by Folders.mu
	opened bool     // by this process, since it was last released
	notes  []string // not given yet
	beyond string   // what the thread was last told that checkpoints miss
}

// gate is a lock that a waiter can give up on.
type gate chan struct{}

func (g gate) enter(ctx context.Context) error {
	select {
	case g <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g gate) leave() { <-g }

func (f *Folders) space(w *core.Workspace) *space {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.spaces[w.Name]
	if s == nil {
		s = &space{Folders: f, dir: filepath.Join(f.root, w.Name), making: make(gate, 1), issues: map[int]*issue{}}
		f.spaces[w.Name] = s
	}
	return s
}

// enter gives the caller the issue to itself, until it leaves.
func (f *Folders) enter(ctx context.Context, w *core.Workspace, ref core.IssueRef) (*issue, error) {
	s := f.space(w)
	f.mu.Lock()
	is := s.issues[ref.Number]
	if is == nil {
		is = &issue{space: s, IssueRef: ref, gate: make(gate, 1)}
		s.issues[ref.Number] = is
	}
	is.users++
	f.mu.Unlock()
	if err := is.gate.enter(ctx); err != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		is.users--
		return nil, err
	}
	return is, nil
}

func (is *issue) leave() {
	is.mu.Lock()
	defer is.mu.Unlock()
	if is.users--; is.users == 0 && !is.opened {
		delete(is.issues, is.Number)
	}
	is.gate.leave()
}

// Isolated reports whether w wants worktrees and is in a git repository.
func (f *Folders) Isolated(w *core.Workspace) bool { return !w.Shared && Top(w.Dir) != "" }

// Open returns the issue's folder, and spawns nothing if it is there or a spare can
// be taken. A new worktree gets its branch at the next Open.
func (f *Folders) Open(ctx context.Context, w *core.Workspace, ref core.IssueRef) (core.Checkout, error) {
	if !f.Isolated(w) {
		if _, err := os.Stat(w.Dir); err != nil {
			return core.Checkout{}, fmt.Errorf("the workspace's folder is gone; bring it back, or correct `dir` in the config: %w", err)
		}
		return core.Checkout{Dir: w.Dir}, nil
	}
	is, err := f.enter(ctx, w, ref)
	if err != nil {
		return core.Checkout{}, err
	}
	defer is.leave()
	t, err := is.open(ctx, w)
	if err != nil {
		return core.Checkout{}, fmt.Errorf("cannot prepare the issue's worktree: %w", err)
	}
	if !is.opened {
		is.unshelve(t)
	}
	checkout := core.Checkout{Dir: t.workDir(), Notes: is.notes, New: t.Branch == ""}
	is.opened, is.notes = true, nil
	return checkout, nil
}

func (is *issue) open(ctx context.Context, w *core.Workspace) (*tree, error) {
	t, err := is.load(w, held)
	if err != nil {
		return nil, err
	}
	if t != nil && t.present() {
		return t, is.mend(ctx, w, t)
	}
	if t != nil { // deleted by hand
		if err := is.retire(t); err != nil {
			return nil, err
		}
	}
	if t, err = is.load(w, released); err != nil {
		return nil, err
	}
	if t == nil {
		if d := is.takeSpare(ctx, w); d != nil {
			return d.tree, is.adopt(d)
		}
	}
	return is.create(ctx, w, t)
}

// Held lists, in order, the issues that have a worktree now.
func (f *Folders) Held(w *core.Workspace) []int {
	var numbers []int
	for _, name := range f.space(w).list(held) {
		if n, err := strconv.Atoi(name); err == nil {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// list returns the names of the records in a state.
func (s *space) list(state string) []string {
	entries, err := os.ReadDir(filepath.Join(s.dir, state))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.log.Warn("cannot list worktrees", "error", err)
	}
	var names []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			names = append(names, name)
		}
	}
	return names
}

// Close removes the spares and waits for the work in the background.
// Every other call must have returned.
func (f *Folders) Close() {
	for _, s := range f.spaces {
		s.discard(s.swapSpare(nil))
	}
	f.background.Wait()
}

// Check tells whether issues can get a worktree.
func (f *Folders) Check(ctx context.Context, w *core.Workspace) core.Finding {
	finding := core.Finding{Subject: "git in workspace " + w.Name}
	if !f.Isolated(w) {
		return finding
	}
	repo, err := discover(ctx, w)
	base := ""
	if err == nil {
		base, err = repo.base(ctx, w)
	}
	if err == nil && repo.Subfolder != "" {
		if _, missing := repo.git.text(ctx, "cat-file", "-e", base+":"+repo.Subfolder); missing != nil {
			err = uncommittedFolder(repo.Subfolder)
		}
	}
	if known, ok := errors.AsType[*problem](err); ok {
		finding.Problem, finding.Cure = known.cause, known.cure
	} else if err != nil {
		finding.Problem, finding.Cure = err.Error(), "make `git status` work in "+w.Dir+" for the user that baton runs as"
	}
	return finding
}

// problem is an error whose cure is known.
type problem struct{ cause, cure string }

func (p *problem) Error() string { return p.cause + "; " + p.cure }

func uncommittedFolder(subfolder string) error {
	return &problem{"the folder `" + subfolder + "` is not committed in the repository around it, so agents start with it empty", "commit it, or set `isolation = \"shared\"`"}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
