package bottest

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"baton/bot"
	"baton/bot/config"
)

// programs is the folder that holds the built programs.
var programs string

// Main is the TestMain of a package that uses the harness. It also fails if a goroutine is left behind.
func Main(m *testing.M) {
	// These tests mostly wait, so more of them fit than there are cores.
	if err := flag.Set("test.parallel", "12"); err != nil {
		panic(err)
	}
	var err error
	if programs, err = os.MkdirTemp("", "baton-programs"); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(code int) {
		os.RemoveAll(programs)
		os.Exit(code)
	}))
}

func builder(pkg string) func(testing.TB) string {
	build := sync.OnceValues(func() (string, error) {
		path := filepath.Join(programs, filepath.Base(pkg))
		cmd := exec.CommandContext(context.Background(), "go", "build", "-o", path, pkg)
		if out, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("build %s: %w\n%s", pkg, err, out)
		}
		return path, nil
	})
	return func(t testing.TB) string {
		path, err := build()
		if err != nil {
			t.Fatal(err)
		}
		return path
	}
}

// Binary returns the path of the real baton, built on first use.
var Binary = builder("baton/cmd/baton")

var standIn = builder("baton/bot/bottest/standin")

// process is a running baton: the real binary if it has a pid, else in this process.
type process struct {
	pid   int
	stop  func()
	ended chan struct{}
	err   error
}

// Start runs baton in this process, where the race detector sees it, and waits until it is connected.
func (h *Harness) Start() {
	h.T.Helper()
	c, err := config.Load(h.WriteConfig(), h.Env)
	h.Must(err)
	ctx, stop := context.WithCancel(context.Background())
	h.launch(func() *process { return &process{stop: stop} }, func() error { return bot.Serve(ctx, c, io.Discard, &h.logs) })
}

// StartBinary runs the real binary, which can be killed, and waits until it is connected.
func (h *Harness) StartBinary() {
	h.T.Helper()
	cmd := h.Command("serve")
	cmd.Stdout, cmd.Stderr = &h.logs, &h.logs
	h.launch(func() *process {
		h.Must(cmd.Start())
		return &process{pid: cmd.Process.Pid, stop: func() { _ = cmd.Process.Signal(syscall.SIGTERM) }}
	}, cmd.Wait)
}

// Command returns a command for the real binary, on the harness's config.
func (h *Harness) Command(args ...string) *exec.Cmd {
	h.WriteConfig()
	return h.CommandAsIs(args...)
}

// CommandAsIs is Command on the config as it was last written.
func (h *Harness) CommandAsIs(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), cmp.Or(h.Program, Binary(h.T)), append([]string{"--config", h.configPath()}, args...)...)
	cmd.Env = h.Env
	return cmd
}

func (h *Harness) launch(start func() *process, wait func() error) {
	h.T.Helper()
	logged := len(h.Logs())
	p := start()
	p.ended, h.running = make(chan struct{}), p
	go func() {
		p.err = wait()
		close(p.ended)
	}()
	Await(h.T, "baton to connect", func() bool {
		select {
		case <-p.ended:
			h.running = nil
			h.T.Fatalf("baton ended: %v", p.err)
		default:
		}
		return strings.Contains(h.Logs()[logged:], "msg=connected platform="+string(h.Chat.Platform()))
	})
}

// PID is that of the running binary.
func (h *Harness) PID() int { return h.running.pid }

// Stop ends baton politely, if it runs, and waits.
func (h *Harness) Stop() {
	h.T.Helper()
	if p := h.running; p != nil {
		p.stop()
		if h.awaitEnd(); p.err != nil {
			h.T.Errorf("baton did not stop cleanly: %v", p.err)
		}
	}
}

// Kill is kill -9, of a baton from StartBinary.
func (h *Harness) Kill() {
	h.T.Helper()
	if h.running.pid == 0 {
		h.T.Fatal("only a baton from StartBinary can be killed")
	}
	h.Must(syscall.Kill(h.running.pid, syscall.SIGKILL))
	h.awaitEnd()
}

func (h *Harness) awaitEnd() {
	h.T.Helper()
	ended := h.running.ended
	h.running = nil
	Await(h.T, "baton to end", func() bool {
		select {
		case <-ended:
			return true
		default:
			return false
		}
	})
}

// Alive reports whether a process exists, and is not merely waiting to be reaped.
func Alive(pid int) bool {
	if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err == nil {
		return !strings.Contains(string(stat), ") Z ")
	}
	return syscall.Kill(pid, 0) == nil
}

// Owns is Alive for a pid seen long ago, which may since have gone to another test's process.
func (h *Harness) Owns(pid int) bool {
	if runtime.GOOS != "linux" {
		return Alive(pid)
	}
	environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)) // one that is ending has none
	home := h.Env[slices.IndexFunc(h.Env, func(v string) bool { return strings.HasPrefix(v, "HOME=") })]
	return strings.Contains(string(environ), home+"\x00")
}
