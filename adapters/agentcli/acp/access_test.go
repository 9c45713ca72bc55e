package acp

import (
	"errors"
	"os"
	"testing"
)

func TestWritable(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	if err := errors.Join(os.Symlink(outside, dir+"/link"), os.Symlink(outside+"/new", dir+"/dangling")); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{
		dir + "/new/file.go":  true,
		dir + "/.gitignore":   true,
		dir + "/.git":         false,
		dir + "/.git/config":  false,
		dir + "/.opencode/x":  false,
		dir + "/link/file":    false,
		dir + "/link/../file": false,
		dir + "/dangling":     false,
		dir + "2/file":        false,
		"file":                false,
	} {
		if writable(dir, path) != want {
			t.Errorf("%s: want %t", path, want)
		}
	}
}
