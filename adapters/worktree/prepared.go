package worktree

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// notePrepared records what setup changed and git does not ignore, such as a
// lock file. That is no agent's work, and setup makes it again when needed.
func (t *tree) notePrepared(ctx context.Context, g git) error {
	st, err := g.status(ctx)
	t.Prepared = map[string]string{}
	for _, path := range slices.Concat(st.changed, st.gone) {
		if digest, err := t.digest(path); err == nil && !t.copied(path) {
			t.Prepared[path] = digest
		}
	}
	return err
}

// withoutPrepared leaves out the files that are as setup left them. The others are the agents' from now on.
func (t *tree) withoutPrepared(st status) status {
	still := map[string]string{}
	untouched := func(path string) bool {
		was, prepared := t.Prepared[path]
		if !prepared {
			return false
		}
		if is, err := t.digest(path); err != nil || is != was {
			return false
		}
		still[path] = was
		return true
	}
	st.changed, st.gone = slices.DeleteFunc(st.changed, untouched), slices.DeleteFunc(st.gone, untouched)
	t.Prepared = still
	return st
}

// digest sums up a file or a link, and is "" where there is none.
func (t *tree) digest(path string) (string, error) {
	path = filepath.Join(t.dir, path)
	info, err := os.Lstat(path)
	switch {
	case os.IsNotExist(err):
		return "", nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		target, err := os.Readlink(path)
		return "link " + target, err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("%v %x", info.Mode(), sum.Sum(nil)), err
}
