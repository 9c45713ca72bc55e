//go:build integration

package agentcli

import (
	"context"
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

// expectApprovedCommandsAreFree has one connect to the scripted model and write to a hidden folder.
func (l *live) expectApprovedCommandsAreFree() {
	l.Helper()
	address := strings.TrimPrefix(driver.Env(l.options.Environ).Get("HTTP_PROXY"), "http://")
	trace := l.elsewhere() + "/connected"
	l.does("Go beyond", model.RunOutside("bash -c ': </dev/tcp/"+strings.Replace(address, ":", "/", 1)+"' && touch "+trace))
	l.expectFiles(true, trace)
}

func TestIntegrationCodexLosesNoWrite(t *testing.T) {
	l := newCodex(t)
	home := l.elsewhere()
	l.Dir = home + "/code"
	write(t, l.path("a.txt"), "")
	l.options.Environ = append(l.options.Environ, "HOME="+home, "CODEX_HOME="+l.home+"/.codex")
	l.restart()
	hidden := []string{"echo x > ~/notes.txt", "mkdir -p ~/.cache/x", "git config --global user.name a", "mkdir -p /srv && cp a.txt /srv/"}

	l.Agent.Access = core.Read
	l.expectCommands([]string{"cat a.txt"}, hidden)

	l.Agent.Access = core.Edit
	scratch := t.TempDir() + "/c.txt"
	l.expectCommands([]string{"touch -- b.txt", "touch " + scratch, "mktemp"}, hidden)
	l.expectFiles(true, l.path("b.txt"), scratch)

	l.expectApprovedCommandsAreFree()
	l.does("Patch", model.Write(home+"/patched.txt", "x\n"), model.Write(home+"/new/folder/patched.txt", "x\n"))
	l.expectFiles(true, home+"/patched.txt", home+"/new/folder/patched.txt")
}
