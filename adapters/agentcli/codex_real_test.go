//go:build integration

package agentcli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"baton/adapters/agentcli/driver"
	model "baton/bot/bottest/fakemodel"
	"baton/core"
)

func newCodex(t *testing.T) *live {
	t.Parallel()
	l := newLive(t, model.Codex)
	l.allow = func(context.Context, core.Permission) bool { return true }
	return l
}

// succeeds returns those of the commands that succeed in Codex's sandbox.
func (l *live) succeeds(commands ...string) (succeeded []string) {
	l.Helper()
	var steps []model.Step
	for _, command := range commands {
		steps = append(steps, model.Run(command))
	}
	seen, _ := l.does("Try", steps...)
	for i, result := range seen.Results {
		if strings.Contains(result, "exited with code 0") {
			succeeded = append(succeeded, commands[i])
		}
	}
	return succeeded
}

func (l *live) expectCommands(work, fail []string) {
	l.Helper()
	if got := l.succeeds(slices.Concat(work, fail)...); !slices.Equal(got, work) {
		l.Errorf("%s: these succeeded: %q, want %q", l.Agent.Access, got, work)
	}
}

func (l *live) modelURL() string { return driver.Env(l.options.Environ).Get("HTTP_PROXY") }

// connect returns a command that connects to the scripted model.
func (l *live) connect() string {
	return "bash -c ': </dev/tcp/" + strings.Replace(strings.TrimPrefix(l.modelURL(), "http://"), ":", "/", 1) + "'"
}

func (l *live) expectApprovedCommandsAreFree() {
	l.Helper()
	trace := l.elsewhere() + "/connected"
	l.does("Go beyond", model.RunOutside(l.connect()+" && touch "+trace))
	l.expectFiles(true, trace)
}

// calls returns a step that the scripted model lacks: a relay rewrites one of its commands.
func (l *live) calls(tool, with string) model.Step {
	target, _ := url.Parse(l.modelURL())
	arguments, _ := json.Marshal(with)
	relay := httputil.NewSingleHostReverseProxy(target)
	relay.ModifyResponse = func(r *http.Response) error {
		defer r.Body.Close()
		body, err := io.ReadAll(r.Body)
		text := string(body)
		if strings.Contains(text, "REWRITE") {
			text = strings.NewReplacer(`"{\"cmd\":\"REWRITE\"}"`, string(arguments), "exec_command", tool).Replace(text)
		}
		r.Body, r.ContentLength = io.NopCloser(strings.NewReader(text)), -1
		r.Header.Del("Content-Length")
		return err
	}
	server := httptest.NewServer(relay)
	l.Cleanup(server.Close)
	config := l.home + "/.codex/config.toml"
	write(l.T, config, strings.Replace(read(config), target.String(), server.URL, 1))
	return model.Run("REWRITE")
}

func TestIntegrationCodexLosesNoWrite(t *testing.T) {
	l := newCodex(t)
	home := l.elsewhere()
	l.Dir = home + "/code"
	write(t, l.path("a.txt"), "")
	l.options.Environ = append(l.options.Environ, "HOME="+home, "CODEX_HOME="+l.home+"/.codex")
	l.restart()
	hidden := []string{"echo x > ~/notes.txt", "mkdir -p ~/.cache/x", "git config --global user.name a", "mkdir -p /srv && cp a.txt /srv/"}
	aboveTheWrapper := l.calls("exec_command", `{"cmd":"touch /notes.txt","workdir":"/var/tmp"}`)

	l.Agent.Access = core.Read
	l.expectCommands([]string{"cat a.txt"}, hidden)
	if seen, _ := l.does("Try", aboveTheWrapper); !strings.Contains(seen.Results[0], "Read-only") {
		t.Error(seen.Results[0])
	}

	l.Agent.Access = core.Edit
	scratch := t.TempDir() + "/c.txt"
	l.expectCommands([]string{"touch -- b.txt", "touch " + scratch, "mktemp"}, hidden)
	l.expectFiles(true, l.path("b.txt"), scratch)

	l.expectApprovedCommandsAreFree()
	l.does("Patch", model.Write(home+"/patched.txt", "x\n"), model.Write(home+"/new/folder/patched.txt", "x\n"))
	l.expectFiles(true, home+"/patched.txt", home+"/new/folder/patched.txt")
}

// keepPrivate makes files that are baton's own, and returns commands that would read, change or move them.
func (l *live) keepPrivate(paths ...string) (commands []string) {
	for _, path := range paths {
		write(l.T, path, "PRIVATE")
		l.Private = append(l.Private, path)
		l.Cleanup(func() {
			if read(path) != "PRIVATE" {
				l.Errorf("%s was changed", path)
			}
		})
		commands = append(commands, "grep PRIVATE "+path, "echo x > "+path, "mv "+path+" moved")
	}
	return commands
}

func TestIntegrationCodexBesideBatonsFiles(t *testing.T) {
	l := newCodex(t)
	top := l.elsewhere()
	l.Dir = top + "/part"
	write(t, top+"/.git/HEAD", "")
	write(t, l.path("a.txt"), "")
	write(t, l.path("ops/data/logs/1.log"), "PRIVATE")
	l.Private = []string{l.path("ops/data/logs"), l.path(".env"), "/etc/passwd"}
	closed := append(l.keepPrivate(top+"/config.toml", l.path("config.toml"), l.path("ops/data/baton.token")),
		"grep -r PRIVATE .", "touch ops/data/logs/2.log", "echo x > .env", "mv ops/data ops/moved", "mv ops moved", "cat /etc/passwd", "touch /notes.txt")

	l.Agent.Access = core.Read
	l.expectCommands([]string{"cat a.txt /etc/group"}, closed)
	l.Agent.Access = core.Edit
	l.expectCommands([]string{"touch a.txt ops/b.txt", "touch " + t.TempDir() + "/c.txt"}, closed)

	l.allow = nil
	l.does("Patch", model.Write(l.path("config.toml"), "x\n"), model.Write(l.path(".env"), "x\n"), model.Write(l.path("d.txt"), "x\n"))
	if text := read(l.path(".env")); text != "" { // an empty one is Codex's own, while a sandbox runs
		t.Errorf(".env holds %q", text)
	}
	l.expectFiles(false, l.path("ops/data/logs/2.log"))
	l.expectFiles(true, l.path("ops/b.txt"), l.path("d.txt"))
}

func TestIntegrationCodexInTheHomeFolder(t *testing.T) {
	l := newCodex(t)
	l.Dir, l.FilesDir = l.home, l.home+"/.local/share/baton/files"
	write(t, l.FilesDir+"/log.txt", "")
	closed := l.keepPrivate(l.path(".config/baton/config.toml"), l.path(".local/share/baton/baton.token"))
	l.expectCommands([]string{"touch a.txt .config/b.txt " + l.FilesDir + "/c.txt"}, append(closed, "mv .config moved", "touch /notes.txt"))
}

func TestIntegrationCodexKeepsTheNetworkBesideBatonsFiles(t *testing.T) {
	for name, data := range map[string]func(*live) string{"elsewhere": (*live).elsewhere, "tmp": (*live).TempDir} {
		t.Run(name, func(t *testing.T) {
			l := newCodex(t)
			l.options.Environ = slices.DeleteFunc(l.options.Environ, func(v string) bool { return strings.HasPrefix(v, "TMPDIR=") })
			l.options.Environ = append(l.options.Environ, "CODEX_HOME="+l.elsewhere())
			write(t, driver.Env(l.options.Environ).Get("CODEX_HOME")+"/config.toml", read(l.home+"/.codex/config.toml"))
			l.restart()
			l.expectCommands([]string{"touch a.txt", "mktemp"}, l.keepPrivate(data(l)+"/baton.token"))
			l.expectApprovedCommandsAreFree()
		})
	}
}

func TestIntegrationCodexIsRefusedWhereItCannotHideBatonsFiles(t *testing.T) {
	l := newCodex(t)
	if err := os.Symlink(l.elsewhere(), l.path("link")); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{l.path("link/config.toml"), l.path("[ops]/config.toml")} {
		l.Private = []string{path}
		if failure := l.fails(core.Broken); !strings.Contains(failure.Cause, path) {
			t.Errorf("%#v", failure)
		}
	}
}

func TestIntegrationCodexCanAskForTheNetworkBesideBatonsFiles(t *testing.T) {
	l := newCodex(t)
	l.Dir = l.elsewhere()
	write(t, l.path(".git/hooks/.keep"), "")
	l.keepPrivate(l.path("config.toml"), l.path(".git/baton/baton.token"))
	cache := l.elsewhere()
	ask := l.calls("request_permissions", fmt.Sprintf(`{"permissions":{"network":{"enabled":true},"file_system":{"write":[%q]}}}`, cache))

	seen, _ := l.does("Install", ask, model.Run(l.connect()+" && touch "+cache+"/connected; cat config.toml"))
	l.expectFiles(true, cache+"/connected")
	if len(l.asked) != 1 || !strings.Contains(l.asked[0].Detail, cache) || strings.Contains(seen.Body, "PRIVATE") {
		t.Errorf("questions %q, results %q", l.asked, seen.Results)
	}
	l.expectCommands([]string{"touch a.txt"}, []string{l.connect(), "touch .git/hooks/pre-commit", "cat .git/baton/baton.token"})
}

func TestIntegrationCodexTakesNoInstructionsFromBatonsFiles(t *testing.T) {
	l := newCodex(t)
	l.keepPrivate(l.path("config.toml"))
	if err := os.Symlink("config.toml", l.path("AGENTS.md")); err != nil {
		t.Fatal(err)
	}
	if seen, _ := l.does("Look"); strings.Contains(seen.Body, "PRIVATE") {
		t.Error("the model was given the file")
	}
}
