package agentcli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"baton/adapters/agentcli/driver"
	"baton/adapters/agentcli/proc"
	"baton/core"
)

const (
	// startLimit is how long a CLI may take to get ready for its prompt.
	startLimit = 90 * time.Second
	// interruptGrace is how long a CLI may take to tell what a stopped turn has spent.
	interruptGrace = 300 * time.Millisecond
)

// instance is one CLI, from its start through any number of turns to its end.
type instance struct {
	runtime *Runtime
	launch  driver.Launch

	ready   chan struct{} // closed when start has set the next two
	session driver.Session
	err     error

	mu     sync.Mutex
	p      *proc.Process
	killed bool
}

func (r *Runtime) newInstance(l core.Launch, conversation string) *instance {
	in := &instance{runtime: r, ready: make(chan struct{})}
	_, cli := commandOf(l.Agent)
	in.launch = driver.Launch{Launch: l, CLI: cli, Conversation: conversation, Env: environment(r.environ, l.Agent), Spawn: in.spawn}
	return in
}

func (in *instance) start() {
	defer close(in.ready)
	limit := time.AfterFunc(startLimit, in.kill)
	in.session, in.err = in.runtime.drivers[in.launch.Agent.Runtime](in.launch)
	if !limit.Stop() {
		in.err = in.launch.CLI.Broken("did not get ready for its prompt.",
			"Run it by hand to see what it waits for, and check the agent's `runtime` and `command`.", in.noise())
	}
}

// spawn starts the agent's program for a driver.
func (in *instance) spawn(args []string, env ...string) (*proc.Process, error) {
	return in.exec(slices.Concat(args, in.launch.Agent.Args), env)
}

func (in *instance) exec(args, env []string) (*proc.Process, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	l := in.launch
	if in.killed {
		return nil, l.CLI.Fail(core.Transient, "")
	}
	if in.p != nil {
		in.p.End()
	}
	words, _ := commandOf(l.Agent)
	path, err := lookPath(l.Env, l.Dir, words[0])
	if err == nil {
		in.p, err = in.runtime.family.Start(proc.Command{Path: path, Args: slices.Concat(words[1:], args), Dir: l.Dir, Env: slices.Concat(l.Env, env)})
	}
	if err != nil {
		return nil, cannotStart(l, path, err)
	}
	return in.p, nil
}

func cannotStart(l driver.Launch, path string, err error) *core.Failure {
	if _, missing := os.Stat(l.Dir); missing != nil {
		return l.CLI.Broken("has no folder to work in.", "Put the folder back, or correct the workspace's `dir`.", missing.Error())
	}
	if _, missing := os.Stat(path); errors.Is(missing, fs.ErrNotExist) {
		return l.CLI.Fail(core.NotInstalled, path)
	}
	return l.CLI.Broken("could not be started.", "Make it executable (`chmod +x`). If it is a script, check its `#!` line and that its lines do not end in CRLF.", err.Error())
}

// turn waits for the start and takes a turn, ending the process if ctx ends first.
func (in *instance) turn(ctx context.Context, report *driver.Report) error {
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		<-in.ready
		if err = in.err; err == nil {
			err = in.session.Turn(report)
		}
	}()
	select {
	case <-done:
		return err
	case <-ctx.Done():
	}

	var interrupting sync.WaitGroup
	defer interrupting.Wait()
	if session, ok := in.started().(driver.Interrupter); ok {
		interrupting.Go(session.Interrupt)
		select {
		case <-done:
		case <-time.After(interruptGrace):
		}
	}
	in.kill()
	<-done
	return ctx.Err()
}

// started returns the session, or nil if there is none yet.
func (in *instance) started() driver.Session {
	select {
	case <-in.ready:
		return in.session
	default:
		return nil
	}
}

// process returns the process, or nil if there is none yet.
func (in *instance) process() *proc.Process {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.p
}

func (in *instance) dead() bool {
	p := in.process()
	return p != nil && p.Exited()
}

func (in *instance) noise() string {
	if p := in.process(); p != nil {
		return p.Noise.String()
	}
	return ""
}

// kill ends the process tree now, and lets no other start.
func (in *instance) kill() {
	in.mu.Lock()
	in.killed = true
	p := in.p
	in.mu.Unlock()
	if p != nil {
		p.Kill()
	}
}

// end lets the CLI save its conversation and leave, and kills it if it does not.
func (in *instance) end() {
	if in.started() == nil {
		in.kill()
		<-in.ready
	}
	if p := in.process(); p != nil {
		p.Stdin.Close()
		p.Linger()
		p.End()
	}
}
