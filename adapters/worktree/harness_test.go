package worktree

import (
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"baton/core"
)

// No test sees the git config of whoever runs it, so baton has no git identity.
func TestMain(m *testing.M) {
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Setenv("SLACK_BOT_TOKEN", "made-up-token")
	m.Run()
}

// shop is a person's repository, with baton's folders beside it.
type shop struct {
	testing.TB
	*Folders
	w    *core.Workspace
	home string
	repo string
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

const firstCommit = "echo one > a.txt; echo .env > .gitignore; git add -A; git commit -qm first"

func newShop(t *testing.T, script string) *shop {
	t.Parallel()
	return makeShop(t, script)
}

func makeShop(t testing.TB, script string) *shop {
	home := must(filepath.EvalSymlinks(t.TempDir()))
	s := &shop{TB: t, home: home, repo: filepath.Join(home, "my 가게")}
	s.w = &core.Workspace{Name: "shop", Dir: s.repo}
	s.sh(home, "git init -q -b main --template= 'my 가게'; cd 'my 가게'; "+script)
	s.start()
	return s
}

// start begins a new baton, as after a crash: the former one is not closed.
func (s *shop) start() {
	s.Folders = New(filepath.Join(s.home, "data", "work trees"), slog.New(slog.NewTextHandler(failer{s}, nil)))
	s.Cleanup(s.Close)
}

type failer struct{ testing.TB }

func (f failer) Write(p []byte) (int, error) {
	f.Errorf("logged: %s", p)
	return len(p), nil
}

// sh acts as a person or an agent.
func (s *shop) sh(dir, script string) string {
	s.Helper()
	cmd := exec.CommandContext(s.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = append(environment(), "HOME="+s.home, "GIT_AUTHOR_NAME=Mina", "GIT_AUTHOR_EMAIL=m@example.com", "GIT_COMMITTER_NAME=Mina", "GIT_COMMITTER_EMAIL=m@example.com")
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.Errorf("%s: %v\n%s", script, err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

func ref(n int) core.IssueRef { return core.IssueRef{Number: n, Title: "@Backend Fix sign-up!"} }

// open opens a new worktree twice, as a worker does.
func (s *shop) open(n int) core.Checkout {
	c := must(s.Open(s.Context(), s.w, ref(n)))
	if c.New {
		c.Notes, c.New = append(c.Notes, must(s.Open(s.Context(), s.w, ref(n))).Notes...), false
	}
	return c
}

func (s *shop) leftOut(n int) bool { return s.LeftOut(s.Context(), s.w, ref(n)) }

func (s *shop) save(n int) core.Changes {
	return must(s.Checkpoint(s.Context(), s.w, ref(n), "Backend"))
}

func (s *shop) release(n int) {
	s.Helper()
	s.equal(s.Release(s.Context(), s.w, ref(n)), nil)
}

func (s *shop) files(n int) string {
	return s.sh(s.repo, fmt.Sprintf("git ls-tree -r --name-only baton/%d-fix-sign-up", n))
}

func (s *shop) equal(got, want any) {
	s.Helper()
	if !reflect.DeepEqual(got, want) {
		s.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func (s *shop) contains(got any, want string) {
	s.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		s.Errorf("got %v, want it to hold %q", got, want)
	}
}

// untouched holds the person's files, index, HEAD and branch to what they are now.
func (s *shop) untouched() (check func()) {
	read := func() map[string]string {
		files := map[string]string{}
		s.equal(fs.WalkDir(os.DirFS(s.repo), ".", func(name string, entry fs.DirEntry, err error) error {
			theirs := !strings.HasPrefix(name, ".git/") || name == ".git/index" || name == ".git/HEAD" || name == ".git/refs/heads/main"
			if err == nil && theirs && !entry.IsDir() {
				files[name] = string(must(os.ReadFile(filepath.Join(s.repo, name))))
			}
			return err
		}), nil)
		return files
	}
	before := read()
	return func() {
		s.Helper()
		s.equal(read(), before)
	}
}
