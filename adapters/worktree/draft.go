package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"baton/core"
)

// draft is a worktree that no issue has, and that so holds no work.
type draft struct {
	*tree
	// claim is its record, locked, which tells another baton that it is no leftover.
	claim *os.File
	repo  *repository
	notes []string // what went wrong in preparing it

	baseStamp, recipe string // what it was made from
}

func (s *space) claim(t *tree, flags int) (*draft, error) {
	f, err := os.OpenFile(s.record(drafts, t.ID), os.O_RDWR|flags, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(fmt.Errorf("another baton is using worktree %s: %w", t.ID, err), f.Close())
	}
	return &draft{tree: t, claim: f}, nil
}

// begin starts a draft at the workspace's base. Its folder is not there yet.
func (s *space) begin(ctx context.Context, w *core.Workspace, id string) (*draft, error) {
	repo, err := discover(ctx, w)
	if err != nil {
		return nil, err
	}
	t := s.tree(w, id)
	t.Common, t.Subfolder = repo.Common, repo.Subfolder
	stamp := repo.baseStamp(w) // before the base is read, so that a change between the two is noticed
	if t.Base, err = repo.base(ctx, w); err != nil {
		return nil, err
	}
	t.Tip = t.Base
	for _, state := range []string{drafts, held, released} {
		if err := os.MkdirAll(filepath.Join(s.dir, state), 0o700); err != nil {
			return nil, err
		}
	}
	// The root may lie inside the person's checkout, where `git add` must not find it.
	if ignore := filepath.Join(s.root, ".gitignore"); !exists(ignore) {
		if err := os.WriteFile(ignore, []byte("*\n"), 0o600); err != nil {
			return nil, err
		}
	}
	s.swept.Do(func() { s.sweep(w, repo) })
	d, err := s.claim(t, os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return nil, err
	}
	d.repo, d.baseStamp, d.recipe = repo, stamp, recipe(w)
	return d, nil
}

// sweep removes the drafts that a crash left.
func (s *space) sweep(w *core.Workspace, repo *repository) {
	for _, id := range s.list(drafts) {
		t := s.tree(w, id)
		t.Common = repo.Common
		if d, err := s.claim(t, 0); err == nil {
			s.discard(d)
		}
	}
}

func (s *space) discard(d *draft) {
	if d == nil {
		return
	}
	defer d.claim.Close()
	err := s.remove(d.tree)
	if err == nil {
		err = os.Remove(d.claim.Name())
	}
	if err != nil {
		s.log.Warn("cannot remove an unused worktree", "dir", d.dir, "error", err)
	}
}

// build checks the draft out and prepares it. Setup runs at the base and never
// at the tip, where an agent may have rewritten what it runs.
func (s *space) build(ctx context.Context, w *core.Workspace, d *draft) error {
	if err := s.remove(d.tree); err != nil {
		return err
	}
	if err := s.register(ctx, d.tree, d.Base); err != nil {
		return err
	}
	g, err := s.guarded(ctx, d.git(), d.tree)
	if err != nil {
		return err
	}
	if err := g.run(ctx, "read-tree", "--reset", "-u", d.Base); err != nil {
		return err
	}
	if !exists(d.workDir()) {
		d.warn("The worktree is incomplete", uncommittedFolder(d.Subfolder))
		if err := os.MkdirAll(d.workDir(), 0o777); err != nil {
			return err
		}
	}
	d.warn("A submodule could not be checked out", fillSubmodules(ctx, g, d.repo.Top))
	d.warn("`copy` failed", d.copyFiles(w))
	d.warn("`setup` failed", runSetup(ctx, w, d.workDir()))
	if d.Tip != d.Base {
		if err := g.run(ctx, "reset", "--quiet", "--hard", d.Tip); err != nil {
			return err
		}
		d.warn("A submodule could not be checked out", fillSubmodules(ctx, g, d.repo.Top))
	}
	if len(w.Setup) > 0 {
		d.warn("What `setup` changed could not be listed", d.notePrepared(ctx, g))
	}
	return errors.Join(ctx.Err(), d.write(d.claim))
}

func (d *draft) warn(what string, err error) {
	if err != nil {
		d.notes = append(d.notes, what+": "+err.Error())
	}
}

// adopt makes the draft the issue's, in one rename.
func (is *issue) adopt(d *draft) error {
	if err := os.Rename(d.claim.Name(), is.path(held)); err != nil {
		is.discard(d)
		return err
	}
	is.notes = append(is.notes, d.notes...)
	return d.claim.Close()
}

// create makes the issue's worktree: a new one, or that of its released record again.
func (is *issue) create(ctx context.Context, w *core.Workspace, former *tree) (*tree, error) {
	id := newID()
	if former != nil {
		id = former.ID
	}
	d, err := is.begin(ctx, w, id)
	if err != nil {
		return nil, err
	}
	if former != nil && former.Branch != "" {
		err = d.resume(ctx, former)
	}
	if err == nil {
		err = is.build(ctx, w, d)
	}
	if err != nil {
		is.discard(d)
		return nil, err
	}
	if err := is.adopt(d); err != nil {
		return nil, err
	}
	_ = os.Remove(is.path(released)) // if there is one, the held record outranks it anyway
	if d.Branch == "" {
		return d.tree, nil
	}
	return d.tree, is.attach(context.WithoutCancel(ctx), d.tree)
}

// resume sets the draft to go on from a released worktree's branch.
func (d *draft) resume(ctx context.Context, former *tree) error {
	tip, err := d.refs().commit(ctx, former.ref())
	if err != nil {
		return err
	}
	if tip == "" {
		d.notes = append(d.notes, "The branch `"+former.Branch+"` is gone, so this issue starts again from the workspace's base.")
		return nil
	}
	d.Tip, d.Branch = tip, former.Branch
	if base, err := d.refs().commit(ctx, former.Base); err != nil || base == "" {
		return err
	}
	d.Base = former.Base
	return nil
}
