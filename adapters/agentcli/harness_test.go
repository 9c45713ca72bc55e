package agentcli

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"baton/core"
)

// desk is one agent at work on one issue, and all that it reported.
type desk struct {
	*testing.T
	core.Launch
	runtime *Runtime
	options Options
	allow   func(context.Context, core.Permission) bool

	mu           sync.Mutex
	conversation string
	steps        []string
	asked        []core.Permission
	log          strings.Builder
}

func newDesk(t *testing.T, agent *core.Agent, environ []string) *desk {
	d := &desk{T: t, Launch: core.Launch{Agent: agent, Dir: t.TempDir(), FilesDir: t.TempDir()}}
	d.options = Options{Installation: rand.Text(), Environ: environ, Warm: 2}
	d.runtime = New(d.options)
	t.Cleanup(func() {
		d.runtime.Close()
		if t.Failed() {
			t.Logf("the run's log:\n%s", d.log.String())
		}
	})
	return d
}

// restart ends every process and takes up changed options.
func (d *desk) restart() {
	d.runtime.Close()
	d.runtime = New(d.options)
}

func (d *desk) locked(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
}

func (d *desk) run(ctx context.Context, prompt string) (core.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	return d.runtime.Run(ctx, core.Turn{
		Launch: d.Launch, Issue: 1, Conversation: d.conversation, Prompt: prompt, OutDir: d.FilesDir, Log: &d.log,
		Began: func(id string) { d.locked(func() { d.conversation = id }) },
		Step:  func(words string) { d.locked(func() { d.steps = append(d.steps, words) }) },
		Approve: func(ctx context.Context, p core.Permission) bool {
			d.locked(func() { d.asked = append(d.asked, p) })
			return d.allow != nil && d.allow(ctx, p)
		},
	})
}

func (d *desk) ask(prompt string) core.Result {
	d.Helper()
	result, err := d.run(d.Context(), prompt)
	if err != nil {
		d.Fatalf("the run failed: %#v", err)
	}
	return result
}

func (d *desk) answers(prompt, want string) core.Result {
	d.Helper()
	result := d.ask(prompt)
	if result.Answer != want {
		d.Fatalf("the answer is %.200q, want %.200q", result.Answer, want)
	}
	return result
}

func (d *desk) fails(want core.FailureKind) core.Failure {
	d.Helper()
	result, err := d.run(d.Context(), "Hello")
	failure, ok := errors.AsType[*core.Failure](err)
	if !ok || failure.Kind != want || failure.Cause == "" || failure.Cure == "" {
		d.Fatalf("got %.200q and %#v, want a failure of kind %s with a cause and a cure", result.Answer, err, want)
	}
	return *failure
}

// stops runs a turn, and stops it once ready holds.
func (d *desk) stops(ready func() bool) core.Result {
	d.Helper()
	ctx, stop := context.WithCancel(d.Context())
	defer stop()
	var result core.Result
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = d.run(ctx, "Work")
		done <- err
	}()
	eventually(d.T, "the agent is at work", func() bool { return ready() || len(done) > 0 })
	stop()
	if err := <-done; !errors.Is(err, context.Canceled) {
		d.Fatalf("got %#v, want the context's error", err)
	}
	return result
}

func (d *desk) path(name string) string { return filepath.Join(d.Dir, name) }

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func read(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSpace(string(text))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// alive reports whether a process runs. A zombie does not.
func alive(t *testing.T, pid string) bool {
	t.Helper()
	if _, err := strconv.Atoi(pid); err != nil {
		t.Fatalf("%q is no process id", pid)
	}
	if exists("/proc/self") {
		stat := read("/proc/" + pid + "/stat")
		return stat != "" && !strings.Contains(stat, ") Z ")
	}
	state, _ := exec.CommandContext(t.Context(), "ps", "-o", "stat=", "-p", pid).Output()
	return len(state) > 0 && state[0] != 'Z'
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}
