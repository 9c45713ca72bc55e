package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"baton/core"
)

const setupTimeout = 15 * time.Minute

// recipe sums up what a worktree is made from, apart from its commit.
func recipe(w *core.Workspace) string {
	var sum strings.Builder
	fmt.Fprintf(&sum, "%q %q %q %q %t", w.Dir, w.Base, w.Copy, w.Setup, w.TrustRepoConfig)
	err := eachToCopy(w, func(name string, info fs.FileInfo) error {
		sum.WriteString(name)
		if !info.IsDir() {
			sum.WriteString(fileStamp(info))
		}
		return nil
	})
	fmt.Fprint(&sum, err)
	return sum.String()
}

func fileStamp(info fs.FileInfo) string {
	return fmt.Sprintln(info.Size(), info.ModTime().UnixNano(), info.Mode(), info.Sys().(*syscall.Stat_t).Ino)
}

// eachToCopy visits what the patterns match, and all that is inside it. A
// match that is a link is followed; a link inside a matched folder is not.
func eachToCopy(w *core.Workspace, visit func(name string, info fs.FileInfo) error) error {
	source := os.DirFS(w.Dir)
	var errs []error
	for _, pattern := range w.Copy {
		matches, err := doublestar.Glob(source, pattern, doublestar.WithNoFollow())
		errs = append(errs, err)
		for _, match := range matches {
			if insideRepository(w.Dir, path.Dir(match)) {
				continue
			}
			errs = append(errs, fs.WalkDir(source, match, func(name string, entry fs.DirEntry, err error) error {
				if err != nil {
					return err
				}
				if entry.IsDir() && (entry.Name() == ".git" || name != "." && hasRepository(filepath.Join(w.Dir, name))) {
					return fs.SkipDir
				}
				info, err := entry.Info()
				if err != nil || entry.Name() == ".git" {
					return err
				}
				return visit(name, info)
			}))
		}
	}
	return errors.Join(errs...)
}

// insideRepository reports whether dir belongs to git's own files or to another
// repository under top, such as one of baton's worktrees.
func insideRepository(top, dir string) bool {
	for ; dir != "."; dir = path.Dir(dir) {
		if path.Base(dir) == ".git" || hasRepository(filepath.Join(top, dir)) {
			return true
		}
	}
	return false
}

// copyFiles brings in the files of `copy` that the commit does not have.
func (t *tree) copyFiles(w *core.Workspace) error {
	// Through a Root, no link in the commit can lead a write out of the worktree.
	target, err := os.OpenRoot(t.workDir())
	if err != nil {
		return err
	}
	defer target.Close()
	return eachToCopy(w, func(name string, info fs.FileInfo) error {
		if _, err := target.Lstat(name); err == nil {
			return nil
		}
		if inTree := path.Join(t.Subfolder, name); !t.copied(inTree) {
			t.Copied = append(t.Copied, inTree)
		}
		if err := target.MkdirAll(path.Dir(name), 0o777); err != nil {
			return err
		}
		return copyEntry(filepath.Join(w.Dir, name), info, target, name)
	})
}

func copyEntry(source string, info fs.FileInfo, target *os.Root, name string) error {
	switch {
	case info.IsDir():
		return target.Mkdir(name, info.Mode().Perm()|0o700)
	case info.Mode()&fs.ModeSymlink != 0:
		to, err := os.Readlink(source)
		if err != nil {
			return err
		}
		return target.Symlink(to, name)
	case !info.Mode().IsRegular():
		return nil
	}
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := target.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

// runSetup returns an error in Markdown, with the end of the output.
func runSetup(ctx context.Context, w *core.Workspace, dir string) error {
	if len(w.Setup) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	var output tail
	cmd := command(ctx, dir, w.Setup[0], w.Setup[1:]...)
	cmd.Stdout, cmd.Stderr = &output, &output
	err := cmd.Run()
	if cmd.Process != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // whatever it left running; usually nothing
	}
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("it did not end within %.0f minutes", setupTimeout.Minutes())
	}
	block := ""
	if output.String() != "" {
		block = "\n```\n" + strings.ReplaceAll(output.String(), "```", "'''") + "\n```"
	}
	return fmt.Errorf("%w. The agents go on without it; correct `setup` in the config.%s", err, block)
}

// submodule is a repository that the index points at.
type submodule struct{ path, commit string }

func submodules(ctx context.Context, g git) ([]submodule, error) {
	entries, err := g.fields(ctx, "ls-files", "--stage", "-z")
	var found []submodule
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry, "160000 "); ok {
			about, name, _ := strings.Cut(rest, "\t")
			found = append(found, submodule{name, strings.Fields(about)[0]})
		}
	}
	return found, err
}

// nestedGit runs git in a repository that lies inside a worktree.
func nestedGit(ctx context.Context, dir string) (git, error) {
	return git{dir: dir}.reading().as("baton").with("GIT_DIR="+filepath.Join(dir, ".git"), "GIT_WORK_TREE="+dir).guarded(ctx, false)
}

// fillSubmodules clones the submodules that the person's checkout at source
// has, from there: that needs no network and no password, and changes no config.
func fillSubmodules(ctx context.Context, g git, source string) error {
	if !exists(filepath.Join(g.dir, ".gitmodules")) {
		return nil
	}
	all, err := submodules(ctx, g)
	errs := []error{err}
	for _, sub := range slices.DeleteFunc(all, func(sub submodule) bool { return !hasRepository(filepath.Join(source, sub.path)) }) {
		errs = append(errs, fillSubmodule(ctx, filepath.Join(source, sub.path), filepath.Join(g.dir, sub.path), sub.commit))
	}
	return errors.Join(errs...)
}

func fillSubmodule(ctx context.Context, source, dir, commit string) error {
	if !hasRepository(dir) {
		if err := (git{dir: source}).run(ctx, "clone", "--quiet", "--no-checkout", "--", source, dir); err != nil {
			return err
		}
	}
	g, err := nestedGit(ctx, dir)
	if err != nil {
		return err
	}
	for _, args := range [][]string{
		{"checkout", "--quiet", "--force", "--detach", commit},
		{"update-ref", "refs/remotes/baton/" + commit, commit}, // marks it as no agent's work
		{"config", "remote.origin.pushurl", os.DevNull},        // origin is the person's checkout
	} {
		if err := g.run(ctx, args...); err != nil {
			return err
		}
	}
	return fillSubmodules(ctx, g, source)
}
