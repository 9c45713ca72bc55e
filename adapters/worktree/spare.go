package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"baton/core"
)

// Spare returns the folder that the workspace's next new issue will get, ready
// for work. It makes one if there is none or the last is out of date, so a
// changed result means that the former folder is gone.
func (f *Folders) Spare(ctx context.Context, w *core.Workspace) (dir string, err error) {
	if !f.Isolated(w) {
		return w.Dir, nil
	}
	s := f.space(w)
	if err := s.making.enter(ctx); err != nil {
		return "", err
	}
	defer s.making.leave()
	d := s.peekSpare()
	if d != nil && d.current(ctx, w) && s.peekSpare() == d { // an issue may take it meanwhile
		return d.workDir(), nil
	}
	s.discard(s.swapSpare(nil))
	if d, err = s.begin(ctx, w, newID()); err != nil {
		return "", err
	}
	// What failed here may work when an issue comes, and must be shown to it if not.
	if err = s.build(ctx, w, d); err == nil && len(d.notes) > 0 {
		err = errors.New(d.notes[0])
	}
	if err != nil {
		s.discard(d)
		return "", err
	}
	s.swapSpare(d)
	return d.workDir(), nil
}

// DropSpare removes the workspace's spare, after waiting for one that is being made.
func (f *Folders) DropSpare(ctx context.Context, w *core.Workspace) {
	s := f.space(w)
	if s.making.enter(ctx) == nil {
		defer s.making.leave()
	}
	s.discard(s.swapSpare(nil))
}

func (s *space) peekSpare() *draft {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.spare
}

func (s *space) swapSpare(next *draft) *draft {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.spare
	s.spare = next
	return d
}

// takeSpare returns nil unless the spare is, or can quickly be made, just what a new worktree would be.
func (s *space) takeSpare(ctx context.Context, w *core.Workspace) *draft {
	d := s.swapSpare(nil)
	if d == nil {
		return nil
	}
	// git reads anew each file that is as young as the index, which is all of a fresh checkout. Nobody has changed these.
	_ = unix.Utimes(filepath.Join(d.gitDir(), "index"), nil) // failing costs only time
	if d.current(ctx, w) {
		return d
	}
	// Setup may depend on the commit, and a submodule that has left it would stay.
	if d.intact(w) && len(w.Setup) == 0 && !exists(filepath.Join(d.dir, ".gitmodules")) {
		moved, err := s.moveToBase(ctx, w, d)
		if err == nil {
			return moved
		}
		s.log.Debug("the spare worktree cannot follow the base", "cause", err)
	}
	s.background.Go(func() { s.discard(d) })
	return nil
}

// intact reports whether nothing but the base can have changed since the draft was made.
func (d *draft) intact(w *core.Workspace) bool {
	return d.recipe == recipe(w) && d.present() && exists(d.gitDir())
}

// current spawns git only if the files that name the base have changed.
func (d *draft) current(ctx context.Context, w *core.Workspace) bool {
	if !d.intact(w) {
		return false
	}
	if d.baseStamp != "" && d.baseStamp == d.repo.baseStamp(w) {
		return true
	}
	base, err := d.repo.base(ctx, w)
	return err == nil && base == d.Base
}

// moveToBase checks out the base as it is now in the same folder, so that the CLI
// which waits there can stay. It returns a copy, as Spare may still be looking at d.
func (s *space) moveToBase(ctx context.Context, w *core.Workspace, d *draft) (*draft, error) {
	base, err := d.repo.base(ctx, w)
	if err != nil {
		return nil, err
	}
	if err := d.refs().run(ctx, "diff-tree", "-r", "--quiet", d.Base, base, "--", ":(glob)**/.gitattributes"); err != nil {
		return nil, fmt.Errorf("its attributes may have changed, and git would not write the other files anew: %w", err)
	}
	moved := *d
	moved.tree = new(*d.tree)
	moved.Base, moved.Tip, moved.Copied = base, base, nil
	for _, path := range d.Copied { // the commit may have them now
		if err := os.RemoveAll(filepath.Join(d.dir, path)); err != nil {
			return nil, err
		}
	}
	g, err := s.guarded(ctx, d.git(), d.tree)
	if err != nil {
		return nil, err
	}
	if err := g.run(ctx, "reset", "--quiet", "--hard", base); err != nil {
		return nil, err
	}
	if err := errors.Join(fillSubmodules(ctx, g, d.repo.Top), moved.copyFiles(w), d.claim.Truncate(0)); err != nil {
		return nil, err
	}
	if _, err := d.claim.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	return &moved, moved.write(d.claim)
}
