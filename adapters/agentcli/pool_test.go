package agentcli

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"baton/core"
)

// twoTurns is a CLI that answers twice and adds its pid to a file when it starts.
func twoTurns(t *testing.T, edits ...func(string) string) *desk {
	return replaying(t, "claude/two-turns", append(edits, before(`"dir":"in"`, "echo $PPID >> pids"))...)
}

const firstAnswer, secondAnswer = "The file says REPO_MARK.", "Second answer."

func (d *desk) pids() []string { return strings.Fields(read(d.path("pids"))) }

func (d *desk) prepare() (pid string) {
	count := len(d.pids())
	d.runtime.Prepare(d.Launch)
	eventually(d.T, "the spare runs", func() bool { return len(d.pids()) > count })
	return d.pids()[count]
}

func (d *desk) awaitEnd(pid string) {
	d.Helper()
	eventually(d.T, "process "+pid+" is gone", func() bool { return !alive(d.T, pid) })
}

func (d *desk) kill(pid string) {
	id, _ := strconv.Atoi(pid)
	if err := syscall.Kill(id, syscall.SIGKILL); err != nil {
		d.Fatal(err)
	}
}

func TestFollowUpKeepsItsProcess(t *testing.T) {
	t.Parallel()
	d := twoTurns(t, before(firstAnswer, "sleep 600 >/dev/null 2>&1 & echo $! > stray"))
	expectUsage(t, d.answers("One", firstAnswer).Usage, 300, 40, 0.001716)
	d.awaitEnd(read(d.path("stray")))

	reloaded := *d.Agent
	d.Agent = &reloaded
	expectUsage(t, d.answers("Two", secondAnswer).Usage, 150, 20, 0.000858)
	if d.runtime.Close(); alive(t, d.pids()[0]) {
		t.Error("it outlived Close")
	}
}

func TestFollowUpGetsAnotherProcess(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*desk){
		"other access":       func(d *desk) { d.Agent.Access = core.Read },
		"other model":        func(d *desk) { d.Agent.Model = "other" },
		"other trust":        func(d *desk) { d.TrustRepoConfig = true },
		"a new conversation": func(d *desk) { d.conversation = "" },
		"it died":            func(d *desk) { d.kill(d.pids()[0]) },
		"the folder was made anew": func(d *desk) {
			if err := os.RemoveAll(d.Dir); err != nil {
				d.Fatal(err)
			}
			write(d.T, d.path("pids"), "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := twoTurns(t)
			d.answers("One", firstAnswer)
			first := d.pids()[0]
			change(d)
			resumes := d.conversation != ""
			if d.answers("Two", firstAnswer); resumes && alive(t, first) {
				t.Error("two processes hold one conversation")
			}
		})
	}
}

func TestSpares(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		change    func(*desk)
		processes int
	}{
		"serve another agent": {func(d *desk) {
			other := *d.Agent
			other.Name, other.Instructions, other.Timeout = "QA", "Test.", time.Hour
			d.Agent = &other
		}, 1},
		"are not doubled":          {func(d *desk) { d.runtime.Prepare(d.Launch) }, 1},
		"go with old instructions": {func(d *desk) { write(d.T, d.path(".claude/rules/style.md"), "New.") }, 2},
		"go with the user's old settings": {func(d *desk) {
			write(d.T, filepath.Join(d.runtime.environ.Get("HOME"), ".claude/settings.json"), "{}")
		}, 2},
		"are replaced when dead": {func(d *desk) { d.kill(d.pids()[0]) }, 2},
		"do not resume":          {func(d *desk) { d.conversation = "old" }, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := twoTurns(t)
			d.prepare()
			tt.change(d)
			if d.answers("One", firstAnswer); len(d.pids()) != tt.processes {
				t.Errorf("%d processes started, want %d", len(d.pids()), tt.processes)
			}
		})
	}
}

func TestDroppingSparesKeepsConversations(t *testing.T) {
	t.Parallel()
	d := twoTurns(t)
	d.answers("One", firstAnswer)
	spare := d.prepare()
	d.runtime.DropSpares()
	d.awaitEnd(spare)
	d.answers("Two", secondAnswer)
}

func TestWaitingIsBounded(t *testing.T) {
	t.Parallel()
	d := twoTurns(t)
	var pids []string
	for _, model := range []string{"a", "b", "c"} {
		agent := *d.Agent
		agent.Model = model
		d.Agent = &agent
		pids = append(pids, d.prepare())
	}
	if d.awaitEnd(pids[0]); !alive(t, pids[1]) || !alive(t, pids[2]) {
		t.Error("a newer spare went")
	}

	d.restart()
	d.runtime.pool.idleLimit = time.Millisecond
	d.answers("One", firstAnswer)
	d.awaitEnd(d.pids()[3])

	d.options.Warm = 0
	d.restart()
	d.runtime.Prepare(d.Launch)
	d.answers("One", firstAnswer)
	if d.awaitEnd(d.pids()[4]); len(d.pids()) != 5 {
		t.Error("a spare started")
	}
}
