package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"baton/core"
)

// attach gives the worktree its branch, making the record durable on the way.
// It is safe to repeat after a crash, and while an agent has begun to work.
func (is *issue) attach(ctx context.Context, t *tree) error {
	if err := is.nameBranch(ctx, t); err != nil {
		return err
	}
	if err := is.save(held, t); err != nil {
		return err
	}
	at, err := t.git().text(ctx, "rev-parse", "HEAD", t.ref(), "--symbolic-full-name", "HEAD")
	if err != nil || at != t.Tip+"\n"+t.Tip+"\nHEAD" {
		return nil // an agent has moved on already, and the checkpoint will follow it
	}
	return t.git().run(ctx, "symbolic-ref", "HEAD", t.ref())
}

// nameBranch makes a branch at the tip, unless the worktree has one that is its alone.
func (is *issue) nameBranch(ctx context.Context, t *tree) error {
	is.registry.Lock()
	defer is.registry.Unlock()
	name := is.name()
	create := func(branch string) error {
		return t.refs().run(ctx, "update-ref", "refs/heads/"+branch, t.Tip, "")
	}
	if t.Branch == "" && create("baton/"+name) == nil { // as is usual
		t.Branch = "baton/" + name
		return nil
	}
	listed, err := t.refs().text(ctx, "for-each-ref", "--format=%(refname:strip=2)%00%(worktreepath)",
		"refs/heads/[b]aton", fmt.Sprintf("refs/heads/baton-%d*", is.Number), fmt.Sprintf("refs/heads/baton/%d*", is.Number))
	if err != nil {
		return err
	}
	var taken []string
	for line := range strings.SplitSeq(listed, "\n") {
		branch, checkedOutAt, _ := strings.Cut(line, "\x00")
		// A commit to a branch that someone else has checked out would change their checkout.
		if branch != "" && branch == t.Branch && !t.isOther(checkedOutAt) {
			return nil
		}
		taken = append(taken, branch)
	}
	if slices.Contains(taken, "baton") { // it leaves no room for branches under "baton/"
		name = "baton-" + name
	} else {
		name = "baton/" + name
	}
	free := name
	for n := 2; slices.Contains(taken, free); n++ {
		free = fmt.Sprintf("%s-%d", name, n)
	}
	_ = os.Remove(filepath.Join(t.Common, "refs/heads", free+".lock")) // left if baton was killed on the next line
	if err := create(free); err != nil {
		return err
	}
	t.Branch = free
	return nil
}

// isOther reports whether a branch is checked out, and not in this worktree.
func (t *tree) isOther(checkedOutAt string) bool {
	return checkedOutAt != "" && !strings.HasSuffix(checkedOutAt, "/"+t.ID)
}

// Retitle renames the issue's branch after its title. One that has been pushed,
// that a person has checked out, or that is being rebased keeps its name.
func (f *Folders) Retitle(ctx context.Context, w *core.Workspace, ref core.IssueRef) (branch string, err error) {
	is, err := f.enter(ctx, w, ref)
	if err != nil {
		return "", err
	}
	defer is.leave()
	is.Title = ref.Title
	t, state, err := is.latest(w)
	if err != nil || t == nil || t.Branch == "" || t.unfinished() != "" || regexp.MustCompile(`^baton.`+is.name()+`(-[2-9])?$`).MatchString(t.Branch) {
		return "", err
	}
	ctx = context.WithoutCancel(ctx)
	listed, err := t.refs().text(ctx, "for-each-ref", "--format=%(objectname)%00%(worktreepath)", t.ref(), "refs/remotes/*/"+t.Branch)
	tip, checkedOutAt, _ := strings.Cut(listed, "\x00")
	if err != nil || tip == "" || strings.Contains(listed, "\n") || t.isOther(checkedOutAt) {
		return "", err
	}
	// `git branch -m` would write the old name into the logs of the new one.
	former, renamed := t.ref(), *t
	renamed.Branch, renamed.Tip = "", tip
	if err := is.nameBranch(ctx, &renamed); err != nil {
		return "", err
	}
	t.Branch = renamed.Branch
	if err = is.save(state, t); err == nil && checkedOutAt != "" {
		err = t.git().run(ctx, "symbolic-ref", "HEAD", t.ref())
	}
	if err == nil {
		err = t.refs().run(ctx, "update-ref", "--no-deref", "-d", former, tip)
	}
	if err != nil || tip == t.Base {
		return "", err
	}
	return t.Branch, nil
}

// name is the issue's part of its branch's name.
func (is *issue) name() string {
	if is.Title == core.DeletedTitle {
		return strconv.Itoa(is.Number)
	}
	return strconv.Itoa(is.Number) + slug(is.Title)
}

// slug turns "@Backend Fix sign-up!" into "-fix-sign-up".
func slug(title string) string {
	const longest = 40 // characters
	words := slices.DeleteFunc(strings.Fields(strings.ToLower(title)), func(word string) bool { return word[0] == '@' })
	var slug []rune
	for word := range strings.FieldsFuncSeq(strings.Join(words, " "), func(c rune) bool { return !unicode.In(c, unicode.L, unicode.M, unicode.N) }) {
		part := []rune("-" + word)
		if len(slug) > 0 && len(slug)+len(part) > longest {
			break
		}
		slug = append(slug, part[:min(len(part), longest)]...)
	}
	return string(slug)
}

// Diff returns what the issue's branch holds beyond its base. It is "" for an
// issue with no branch.
func (f *Folders) Diff(ctx context.Context, w *core.Workspace, ref core.IssueRef) (string, error) {
	is, err := f.enter(ctx, w, ref)
	if err != nil {
		return "", err
	}
	defer is.leave()
	t, _, err := is.latest(w)
	if err != nil || t == nil || t.Branch == "" {
		return "", err
	}
	if tip, err := t.refs().commit(ctx, t.ref()); err != nil {
		return "", err
	} else if tip == "" {
		return "", fmt.Errorf("the branch `%s` has been deleted, so there is no diff to show", t.Branch)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	patch := &capped{full: stop}
	err = t.refs().stream(ctx, patch, "diff-tree", "-r", "--patch", "--find-renames", "--no-ext-diff", "--no-textconv", t.Base, t.ref(), "--")
	if patch.text.Len() == core.MaxAnswerBytes {
		err = nil
	}
	// The mark for bad bytes is one byte long, so the limit holds.
	return strings.ToValidUTF8(patch.text.String(), "?"), err
}

// capped keeps the first MaxAnswerBytes.
type capped struct {
	text strings.Builder
	full func()
}

func (c *capped) Write(p []byte) (int, error) {
	room := core.MaxAnswerBytes - c.text.Len()
	if len(p) > room {
		c.full()
	}
	c.text.Write(p[:min(len(p), room)])
	return len(p), nil
}
