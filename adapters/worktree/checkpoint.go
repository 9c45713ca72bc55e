package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"baton/core"
)

// ErrKept is matched by the error of a worktree whose work cannot be committed
// as it stands. The worktree and the work are still there.
var ErrKept = errors.New("the work stays in the issue's worktree")

// Checkpoint commits all that the worktree holds to the issue's branch, and
// reports what changed since the last one. No agent may be running in it.
func (f *Folders) Checkpoint(ctx context.Context, w *core.Workspace, ref core.IssueRef, agent string) (core.Changes, error) {
	if !f.Isolated(w) {
		return core.Changes{}, nil
	}
	is, err := f.enter(ctx, w, ref)
	if err != nil {
		return core.Changes{}, err
	}
	defer is.leave()
	t, err := is.load(w, held)
	if err != nil || t == nil || !t.present() {
		return core.Changes{}, err
	}
	before, base := t.Tip, t.Base
	nested, err := is.checkpoint(ctx, w, t, agent)
	if err != nil {
		return core.Changes{}, fmt.Errorf("cannot make a checkpoint: %w", err)
	}
	if len(nested) > 0 || exists(filepath.Join(t.dir, ".gitmodules")) {
		if err := requireNoNestedWork(ctx, t.git(), nested); errors.Is(err, ErrKept) && err.Error() != is.beyond {
			is.beyond = err.Error()
			is.notes = append(is.notes, is.beyond+". The branch and `@baton diff` do not have it.")
		}
	}
	if t.Base != base { // the commits that it took in are no change of the agent's
		before = t.Base
	}
	return t.changesSince(ctx, before)
}

// checkpoint returns the repositories inside the worktree that it passed over.
func (is *issue) checkpoint(ctx context.Context, w *core.Workspace, t *tree, agent string) (nested []string, err error) {
	t.removeLocks()
	if err := is.mend(ctx, w, t); err != nil {
		return nil, err
	}
	if name := t.unfinished(); name != "" {
		return nil, fmt.Errorf("a git %s is under way, so %w; ask an agent to finish or abort it", name, ErrKept)
	}
	g, err := is.guarded(ctx, t.git().as(agent), t)
	if err != nil {
		return nil, err
	}
	st, err := g.status(ctx)
	if err != nil {
		return nil, err
	}
	prepared := len(t.Prepared)
	st = t.withoutPrepared(st)
	parents := []string{st.head}
	strayed := st.branch != t.Branch || st.head == ""
	if strayed {
		if parents, err = is.rejoin(ctx, t, st.head); err != nil {
			return nil, err
		}
	}
	tip := parents[0]
	if st.dirty() || len(parents) > 1 || st.head == "" {
		if tip, err = t.commit(ctx, g, st, parents, fmt.Sprintf("Checkpoint of issue %d by %s", is.Number, agent)); err != nil {
			return nil, err
		}
	}
	if err := is.keepIfDropped(ctx, t, parents[0]); err != nil {
		return nil, err
	}
	if strayed || tip != st.head {
		if err := g.run(ctx, "update-ref", "--no-deref", "-m", "baton: checkpoint", t.ref(), tip); err != nil {
			return nil, err
		}
	}
	if strayed {
		if err := g.run(ctx, "symbolic-ref", "HEAD", t.ref()); err != nil {
			return nil, err
		}
	}
	if tip == t.Tip && !strayed && len(t.Prepared) == prepared {
		return st.nested, nil
	}
	if st.head != t.Tip {
		t.followBase(ctx, w, tip)
	}
	t.Tip = tip
	return st.nested, is.save(held, t)
}

// followBase moves the issue's base if an agent has merged or rebased onto
// newer commits of the workspace's. Where git cannot tell, the base stays.
func (t *tree) followBase(ctx context.Context, w *core.Workspace, tip string) {
	upstream, err := git{dir: w.Dir}.reading().commit(ctx, cmp.Or(w.Base, "HEAD"))
	if err != nil || upstream == "" {
		return
	}
	shared, err := t.refs().text(ctx, "merge-base", upstream, tip)
	if err != nil {
		return
	}
	if had, err := t.refs().descends(ctx, t.Tip, shared); err == nil && !had {
		t.Base = shared
	}
}

// unfinished names an operation that a commit from outside would wreck.
func (t *tree) unfinished() string {
	for _, op := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"BISECT_LOG", "bisect"},
	} {
		if exists(filepath.Join(t.gitDir(), op[0])) {
			return op[1]
		}
	}
	return ""
}

// rejoin returns the parents by which the issue's branch takes in the work of
// an agent that left it. The branch that the agent went to is never moved.
func (is *issue) rejoin(ctx context.Context, t *tree, head string) ([]string, error) {
	if err := is.nameBranch(ctx, t); err != nil { // it may have been renamed or deleted
		return nil, err
	}
	own, err := t.refs().commit(ctx, t.ref())
	if err != nil || head == "" {
		return []string{own}, err
	}
	if ahead, err := t.refs().descends(ctx, head, own); err != nil || ahead || own == t.Base {
		return []string{head}, err
	}
	return []string{own, head}, nil
}

// stage does the job of `git add -A`, which would look inside submodules under their own config.
func (t *tree) stage(ctx context.Context, g git, st status) error {
	var add []string
	drop := st.gone
	for _, path := range st.changed {
		if t.copied(path) { // an agent may have staged it
			drop = append(drop, path)
		} else {
			add = append(add, path)
		}
	}
	if len(drop) > 0 {
		if err := g.given(drop).run(ctx, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
			return err
		}
	}
	if len(add) == 0 {
		return nil
	}
	return g.given(add).run(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
}

// commit moves no branch. It returns the only parent if nothing differs from it.
func (t *tree) commit(ctx context.Context, g git, st status, parents []string, message string) (string, error) {
	if err := t.stage(ctx, g, st); err != nil {
		return "", err
	}
	content, err := g.text(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	if same, err := g.text(ctx, "rev-parse", parents[0]+"^{tree}"); err != nil || same == content && len(parents) == 1 {
		return parents[0], err
	}
	args := []string{"commit-tree", "--no-gpg-sign", "-m", message, content}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return g.text(ctx, args...)
}

// keepIfDropped gives the last checkpoint a ref of its own if an agent has reset or rewritten it away.
func (is *issue) keepIfDropped(ctx context.Context, t *tree, head string) error {
	if kept, err := t.refs().descends(ctx, head, t.Tip); err != nil || kept || t.Tip == t.Base {
		return err
	}
	return t.refs().run(ctx, "update-ref", fmt.Sprintf("refs/baton/kept/%d/%.12s", is.Number, t.Tip), t.Tip)
}

func (t *tree) changesSince(ctx context.Context, before string) (core.Changes, error) {
	changes := core.Changes{Branch: t.Branch}
	if before == t.Tip {
		return changes, nil
	}
	out, err := t.refs().text(ctx, "diff-tree", "-r", "--numstat", "--find-renames", "--no-ext-diff", "--no-textconv", before, t.Tip, "--")
	for line := range strings.Lines(out) {
		counts := strings.SplitN(line, "\t", 3)
		added, _ := strconv.Atoi(counts[0]) // "-" for a binary file, which has no lines
		removed, _ := strconv.Atoi(counts[1])
		changes.Files, changes.Added, changes.Removed = changes.Files+1, changes.Added+added, changes.Removed+removed
	}
	return changes, err
}

// Release commits what is left and removes the worktree. Its branch stays,
// unless it holds nothing. No agent may be running in it.
func (f *Folders) Release(ctx context.Context, w *core.Workspace, ref core.IssueRef) error {
	is, err := f.enter(ctx, w, ref)
	if err != nil {
		return err
	}
	defer is.leave()
	t, err := is.load(w, held)
	if err != nil || t == nil {
		return err
	}
	if t.present() {
		nested, err := is.checkpoint(ctx, w, t, "baton")
		if err != nil {
			return err
		}
		if err := requireNoNestedWork(ctx, t.git(), nested); err != nil {
			return err
		}
		is.opened = false // so that the next Open brings back what a failure leaves on the shelf
		if err := is.shelve(ctx, t); err != nil {
			return err
		}
	}
	if t.Branch != "" && t.Tip == t.Base {
		t.dropEmptyBranch(ctx)
	}
	if err := is.retire(t); err != nil {
		return err
	}
	is.opened = false
	return nil
}

// dropEmptyBranch leaves a branch that has moved, or that someone else has checked out.
func (t *tree) dropEmptyBranch(ctx context.Context) {
	checkouts, err := t.refs().text(ctx, "worktree", "list", "--porcelain")
	if err == nil && strings.Count(checkouts, "\nbranch "+t.ref()+"\n") <= 1 && t.refs().run(ctx, "update-ref", "--no-deref", "-d", t.ref(), t.Base) == nil {
		t.Branch = ""
	}
}

// retire removes a worktree whose work is safe, and remembers how to bring it back.
func (is *issue) retire(t *tree) error {
	if err := is.save(released, t); err != nil {
		return err
	}
	draft := is.record(drafts, t.ID)
	if err := os.Rename(is.path(held), draft); err != nil {
		return err
	}
	if d, err := is.claim(t, 0); err == nil { // otherwise a sweep is removing it
		is.discard(d)
	}
	return nil
}

// requireNoNestedWork fails if the worktree holds what its branch cannot: an
// agent's own repository, or changes inside a submodule.
func requireNoNestedWork(ctx context.Context, g git, nested []string) error {
	kept := func(path string) error {
		return fmt.Errorf("`%s` is a repository of its own with changes that no checkpoint holds, so %w", filepath.Base(path), ErrKept)
	}
	if len(nested) > 0 {
		return kept(nested[0])
	}
	all, err := submodules(ctx, g)
	if err != nil {
		return err
	}
	for _, sub := range all {
		dir := filepath.Join(g.dir, sub.path)
		if entries, _ := os.ReadDir(dir); len(entries) == 0 {
			continue
		}
		if !hasRepository(dir) {
			return kept(dir)
		}
		inner, err := nestedGit(ctx, dir)
		if err != nil {
			return err
		}
		st, err := inner.status(ctx)
		if err != nil {
			return err
		}
		own, err := inner.text(ctx, "rev-list", "-1", "--all", "--not", "--remotes", "--tags")
		if err != nil {
			return err
		}
		if own != "" || st.dirty() {
			return kept(dir)
		}
		if err := requireNoNestedWork(ctx, inner, st.nested); err != nil {
			return err
		}
	}
	return nil
}
