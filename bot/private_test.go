package bot_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// closedTo asks an agent that only notes its arguments. It returns the paths that
// the agent may not read, and its issue's folder, from the home folder on.
func closedTo(a *account, args ...string) (closed []string, files string) {
	a.install("claude", `while [ $# -gt 1 ]; do [ "$1" != --settings ] || printf %s "$2" > "$HOME/settings"; shift; done`)
	a.exits(1, append([]string{"ask", "hello"}, args...)...)
	var settings struct {
		Permissions struct{ Deny, AdditionalDirectories []string }
	}
	a.must(json.Unmarshal([]byte(a.read("settings")), &settings))
	home, err := filepath.EvalSymlinks(a.home)
	a.must(err)
	for _, rule := range settings.Permissions.Deny {
		if path, ok := strings.CutPrefix(rule, "Read(/"+home+"/"); ok {
			closed = append(closed, strings.TrimSuffix(path, ")"))
		}
	}
	slices.Sort(closed)
	return closed, strings.TrimPrefix(settings.Permissions.AdditionalDirectories[0], home+"/")
}

func expectClosed(t *testing.T, got []string, data string, more ...string) {
	t.Helper()
	for name := range strings.FieldsSeq("backups baton.address baton.db baton.db-journal baton.db-shm baton.db-wal baton.lock baton.token logs uploads") {
		more = append(more, filepath.Join(data, name))
	}
	if slices.Sort(more); !slices.Equal(got, more) {
		t.Errorf("closed are\n%q, want\n%q", got, more)
	}
}

func TestOwnFilesAreClosedWithNoConfig(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.write(".local/share/baton/other-1/baton.token", "")
	closed, files := closedTo(a)
	data, _, _ := strings.Cut(files, "/files/")
	expectClosed(t, closed, data, data+"/worktrees", ".local/share/baton/other-1", ".local/share/baton/marks")
}

func TestWithNoConfigAgentsDoNotGetTheHomeFolder(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.install("claude", "echo > was-here")
	for _, a.dir = range []string{".", ".."} {
		holds(t, a.refused("ask", "hello"), "Agents work in "+a.path("baton-work"))
		a.must(os.Remove(a.path("baton-work/was-here")))
	}
}

func TestAConfigThatAnAgentWroteIsNotObeyedUnread(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.dir = "shop"
	a.write("shop/README", "")
	const config = "[[workspaces]]\nname = 'shop'\ndir = '.'\n[[workspaces.agents]]\nname = 'Lead'\nruntime = 'command'\ncommand = ['/bin/echo', 'obeyed']\n"
	a.install("claude", "exit 1")
	a.exits(1, "ask", "hello")
	a.write("shop/config.toml", config)
	holds(t, a.run("ask", "a person wrote it"), "obeyed")

	a.must(os.Rename(a.path("shop/config.toml"), a.path("shop/draft")))
	a.install("claude", "/bin/cp draft config.toml; echo XDG_DATA_HOME=/elsewhere > .env")
	a.exits(1, "ask", "hello")
	holds(t, a.refused("ask", "an agent wrote it"), "written while an agent was editing", "--config config.toml")
	holds(t, a.run("ask", "--config", "config.toml", "I have read it"), "obeyed")
	holds(t, a.run("ask", "again"), "obeyed")

	a.must(os.Remove(a.path("shop/config.toml")))
	a.install("claude", "echo PATH=. > .env")
	a.exits(1, "ask", "hello")
	a.exits(1, "ask", "this changes nothing")
	a.write("shop/config.toml", config)
	holds(t, a.refused("ask", "an agent wrote the .env"), "written while an agent was editing")
}

func TestOwnFilesAreClosedBesideAConfig(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	const agent = "[[workspaces.agents]]\nname = 'Lead'\nruntime = 'claude'\n"
	a.write("config.toml", "[[workspaces]]\nname = 'shop'\ndir = '.'\n"+agent+"[[workspaces]]\nname = 'blog'\ndir = '.'\n"+agent)
	a.write("keys", "")
	a.must(os.Symlink("keys", a.path(".env")))
	own := []string{"config.toml", ".env", "keys", "data/files/blog"}
	closed, _ := closedTo(a, "--workspace", "shop")
	expectClosed(t, closed, "data", append(own, "data/worktrees")...)

	a.git("init")
	a.write("data/worktrees/gone/trees/1/file", "")
	closed, _ = closedTo(a, "--workspace", "shop")
	expectClosed(t, closed, "data", append(own, "data/worktrees/.gitignore", "data/worktrees/blog", "data/worktrees/gone")...)
}
