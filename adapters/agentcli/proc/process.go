// Package proc starts agents' processes and ends them with all that they
// started, also children that left the process group or outlived a crash.
// It never signals a process that does not descend from one of its own.
package proc

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
)

// grace is how long a process may take to leave after it was asked to.
const grace = 500 * time.Millisecond

// Command is a program to start.
type Command struct {
	Path string
	Args []string
	Dir  string
	Env  []string
}

// Process is a running program. Whoever starts one calls End.
type Process struct {
	Stdin io.WriteCloser
	// Stdout ends when the process has, even if a child still holds the pipe.
	Stdout io.Reader
	// Noise keeps the end of stderr, and of stdout's lines that are not JSON.
	Noise Tail

	family *Family
	mark   string
	pid    int
	stdout *os.File
	exited chan struct{}
	state  *os.ProcessState
	end    sync.Once
}

// Start runs the command in a session of its own, with no terminal to ask on.
func (f *Family) Start(c Command) (*Process, error) {
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childOut.Close()
	stderr, childErr, err := os.Pipe()
	if err != nil {
		stdout.Close()
		return nil, err
	}
	defer childErr.Close()

	p := &Process{family: f, mark: f.newMark(), stdout: stdout, Stdout: &output{file: stdout}, exited: make(chan struct{})}
	cmd := &exec.Cmd{
		Path: c.Path, Args: append([]string{c.Path}, c.Args...), Dir: c.Dir,
		Env:    append(slices.Clip(c.Env), markVariable+"="+p.mark),
		Stdout: childOut, Stderr: childErr, SysProcAttr: attributes(),
	}
	if p.Stdin, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		stdout.Close()
		stderr.Close()
		return nil, err
	}
	p.pid = cmd.Process.Pid
	go p.watch(cmd, stderr)
	return p, nil
}

func (p *Process) watch(cmd *exec.Cmd, stderr *os.File) {
	var reading sync.WaitGroup
	reading.Go(func() { _, _ = io.CopyBuffer(&p.Noise, &output{file: stderr}, make([]byte, 4<<10)) })
	_ = cmd.Wait() // the state tells all that the error does
	p.state = cmd.ProcessState
	p.Abort()
	_ = p.stdout.SetReadDeadline(time.Now())
	_ = stderr.SetReadDeadline(time.Now())
	reading.Wait()
	stderr.Close()
	close(p.exited)
}

// Send writes one line of JSON to the process. It may be called concurrently.
// A process that no longer reads is noticed by its output ending.
func (p *Process) Send(message any) {
	encoder := json.NewEncoder(p.Stdin)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(message)
}

// Wait returns how the process ended.
func (p *Process) Wait() *os.ProcessState {
	<-p.exited
	return p.state
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Linger waits a moment for the process to end by itself, and reports whether it did.
func (p *Process) Linger() bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(grace):
		return false
	}
}

// Abort kills the process group without waiting. End deals with the rest.
func (p *Process) Abort() { _ = syscall.Kill(-p.pid, syscall.SIGKILL) }

// Kill ends the process and all that it started, politely first, and waits.
// What it wrote can still be read.
func (p *Process) Kill() {
	tree := newHunt(func(e entry) bool { return e.mark == p.mark })
	if !p.Exited() {
		tree.sessions[p.pid] = true
		tree.signal(syscall.SIGTERM)
		if !p.Linger() {
			p.Abort()
		}
	}
	tree.kill()
	<-p.exited
}

// End kills the process and frees its pipes. If it has already exited, End
// returns at once, and what it left behind is ended shortly after.
func (p *Process) End() {
	p.end.Do(func() {
		if p.Exited() {
			p.family.tidyLater(p.mark, 0)
		} else {
			p.Kill()
		}
		p.stdout.Close()
	})
}

// Rest says that the process now waits for work. Shortly after, whatever it
// started and let go of (with nohup, say) is ended.
func (p *Process) Rest() { p.family.tidyLater(p.mark, p.pid) }

// Wake says that the process works again, and takes back a pending Rest.
func (p *Process) Wake() { p.family.spare(p.mark) }

// output reads a pipe until its deadline, which is set when the process has
// exited, and then only what is already in it.
type output struct {
	file    *os.File
	drained int
}

func (o *output) Read(b []byte) (int, error) {
	const largestPipe = 1 << 20
	n, err := o.file.Read(b)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	if raw, err := o.file.SyscallConn(); err == nil && o.drained < largestPipe {
		_ = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), b) })
	}
	if n <= 0 {
		return 0, io.EOF
	}
	o.drained += n
	return n, nil
}
