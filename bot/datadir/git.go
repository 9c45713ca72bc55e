package datadir

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

var patternEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// HideFromGit makes the repository that dir is in, if any, ignore these names
// in dir. It writes to the repository's info/exclude, which is never committed.
func HideFromGit(dir string, names ...string) error {
	git := exec.CommandContext(context.Background(), "git", "-C", dir, "rev-parse", "--path-format=absolute", "--git-path", "info/exclude", "--show-prefix")
	git.Env = []string{"HOME=" + os.Getenv("HOME")} // a surrounding git's variables would name another repository
	out, err := git.Output()
	if err != nil {
		return nil // no git, or no repository
	}
	path, prefix, _ := strings.Cut(strings.TrimSuffix(string(out), "\n"), "\n")

	old, _ := os.ReadFile(path) // it may not exist, and OpenFile reports any other trouble
	lines := strings.Split(string(old), "\n")
	var missing []string
	for _, name := range names {
		if pattern := "/" + patternEscaper.Replace(prefix+name); !slices.Contains(lines, pattern) {
			missing = append(missing, pattern)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString("\n# baton\n" + strings.Join(missing, "\n") + "\n")
	return errors.Join(err, file.Close())
}
