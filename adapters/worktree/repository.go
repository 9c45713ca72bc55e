package worktree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"baton/core"
)

// repository is the person's checkout. baton only reads it.
type repository struct {
	git       git
	Top       string
	GitDir    string // holds its HEAD
	Common    string // holds the refs and objects
	Subfolder string // the workspace's dir, from Top
}

// Top returns the top of the git repository that dir is in, or "".
func Top(dir string) string {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return ""
	}
	for ; !hasRepository(dir); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
	return dir
}

func hasRepository(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	return err == nil && (!info.IsDir() || exists(filepath.Join(dir, ".git", "HEAD")))
}

// credential finds the password in a remote's address, or a token that stands for both user and password.
var credential = regexp.MustCompile(`https?://(?:[^/@:\s]*:([^/@\s]+)|([^/@:\s]{32,}))@`)

// Secrets returns those in the addresses of a workspace's remotes, which `git remote -v` shows to any agent.
func Secrets(w *core.Workspace) (secrets []string) {
	top := Top(w.Dir)
	if top == "" {
		return nil
	}
	config, _ := os.ReadFile(filepath.Join(top, ".git", "config")) // what baton cannot read, an agent cannot
	for _, match := range credential.FindAllStringSubmatch(string(config), -1) {
		secrets = append(secrets, match[1]+match[2])
	}
	return secrets
}

func discover(ctx context.Context, w *core.Workspace) (*repository, error) {
	g := git{dir: w.Dir}.reading()
	out, err := g.text(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir", "--show-prefix")
	if err != nil {
		return nil, err
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 4 {
		return nil, &problem{"git is older than 2.31, or the repository's path has a line break", "upgrade git, or move the repository"}
	}
	return &repository{git: g, Top: lines[0], GitDir: lines[1], Common: lines[2], Subfolder: strings.TrimSuffix(lines[3], "/")}, nil
}

// base returns the commit that a new issue starts from.
func (r *repository) base(ctx context.Context, w *core.Workspace) (string, error) {
	id, err := r.git.commit(ctx, cmp.Or(w.Base, "HEAD"))
	if err != nil || id != "" {
		return id, err
	}
	if w.Base != "" {
		return "", &problem{"the repository has no branch, tag or commit `" + w.Base + "`", "fetch it, or correct `base` in the config"}
	}
	// There is no commit yet. The fixed date gives all issues the same empty one, so their branches merge.
	nothing, err := r.git.text(ctx, "mktree")
	if err != nil {
		return "", err
	}
	const date = "2000-01-01T00:00:00Z"
	return r.git.as("baton").with("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date).text(ctx, "commit-tree", "-m", "Start", nothing)
}

// baseStamp sums up every file that git could read to resolve the base, so the
// same stamp means the same commit. It is "" where only git can tell.
func (r *repository) baseStamp(w *core.Workspace) string {
	name := cmp.Or(w.Base, "HEAD")
	if strings.ContainsAny(name, "~^:@") || exists(filepath.Join(r.Common, "reftable")) {
		return ""
	}
	var stamp strings.Builder
	refs := []string{name, "refs/" + name, "refs/tags/" + name, "refs/heads/" + name, "refs/remotes/" + name, "refs/remotes/" + name + "/HEAD"}
	const deepest = 20 // symbolic refs can form a ring
	for i := 0; i < min(len(refs), deepest); i++ {
		for _, dir := range []string{r.GitDir, r.Common} {
			content, _ := os.ReadFile(filepath.Join(dir, refs[i])) // most do not exist, which is part of the stamp
			fmt.Fprintf(&stamp, "%q", content)
			if target, ok := strings.CutPrefix(string(content), "ref: "); ok {
				refs = append(refs, strings.TrimSpace(target))
			}
		}
	}
	if info, err := os.Stat(filepath.Join(r.Common, "packed-refs")); err == nil {
		stamp.WriteString(fileStamp(info))
	}
	return stamp.String()
}

// LeftOut reports whether the person has changes that the issue's worktree lacks. Where git cannot tell, they have none.
func (f *Folders) LeftOut(ctx context.Context, w *core.Workspace, ref core.IssueRef) bool {
	is := &issue{space: f.space(w), IssueRef: ref} // not entered, so that no checkpoint waits for this
	t, _ := is.load(w, held)
	if t == nil {
		return false
	}
	g, err := is.guarded(ctx, git{dir: w.Dir}.reading(), t)
	if err != nil {
		return false
	}
	paths := []string{"--", "."}
	if data, err := filepath.Rel(w.Dir, filepath.Dir(f.root)); err == nil && filepath.IsLocal(data) && data != "." {
		paths = append(paths, ":(exclude,literal)"+data) // baton's own data is no change of theirs
	}
	st, err := g.status(ctx, paths...)
	return err == nil && slices.ContainsFunc(append(st.changed, st.gone...), func(path string) bool { return !t.copied(path) })
}
