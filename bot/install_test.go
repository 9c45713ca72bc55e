//go:build integration

package bot_test

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"baton/bot/bottest"
)

func runIn(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}

// cloneOfBaton holds what has been committed, and no more.
func cloneOfBaton(t *testing.T) string {
	top, clone := strings.TrimSpace(runIn(t, ".", nil, "git", "rev-parse", "--show-toplevel")), t.TempDir()
	runIn(t, clone, nil, "git", "clone", "--quiet", "--depth=1", "file://"+top, ".")
	return clone
}

func answersOnEachPlatform(t *testing.T, baton string) {
	for _, platform := range bottest.Platforms {
		t.Run(string(platform), func(t *testing.T) {
			a := newAccount(t)
			a.baton = baton
			firstAnswer(t, bottest.New(t, platform), a)
		})
	}
}

func TestIntegrationInstallFromAClone(t *testing.T) {
	clone, bin := cloneOfBaton(t), t.TempDir()
	runIn(t, clone, []string{"GOBIN=" + bin}, "go", "install", "./cmd/baton")
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	answersOnEachPlatform(t, filepath.Join(bin, "baton"))
}

// It needs goreleaser 2 on the PATH.
func TestIntegrationInstallFromAReleaseArchive(t *testing.T) {
	clone, unpacked := cloneOfBaton(t), t.TempDir()
	runIn(t, clone, nil, "git", "tag", "v9.8.7")
	runIn(t, clone, []string{"GORELEASER_CURRENT_TAG=v9.8.7"}, "goreleaser", "release", "--snapshot", "--clean")
	var native string
	for _, target := range []string{"linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"} {
		archives, _ := filepath.Glob(filepath.Join(clone, "dist", "baton_*_"+target+".tar.gz"))
		if len(archives) != 1 {
			t.Fatalf("the archives for %s are %q", target, archives)
		}
		holds(t, runIn(t, unpacked, nil, "tar", "-xvzf", archives[0]), "deploy/baton.service", "docs/operations.md")
		program := filepath.Join(unpacked, strings.TrimSuffix(filepath.Base(archives[0]), ".tar.gz"), "baton")
		if strings.HasPrefix(target, "linux") {
			isStatic(t, program)
		}
		if target == fmt.Sprintf("%s_%s", runtime.GOOS, runtime.GOARCH) {
			native = program
		}
	}
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	holds(t, runIn(t, unpacked, nil, native, "version"), "baton v9.8.7")
	answersOnEachPlatform(t, native)
}

func isStatic(t *testing.T, program string) {
	file, err := elf.Open(program)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Errorf("%s is linked dynamically", program)
	}
}
