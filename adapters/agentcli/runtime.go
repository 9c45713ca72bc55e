// Package agentcli runs agents as AI CLIs or plain commands. An agent gets only
// the environment and the access that it is given, and nothing that a run
// starts outlives it for long.
package agentcli

import (
	"cmp"
	"context"
	"log/slog"
	"sync"

	"baton/adapters/agentcli/driver"
	"baton/adapters/agentcli/proc"
	"baton/core"
)

// loggedNoise is how much of the end of stderr goes into a run's log.
const loggedNoise = 12 << 10

// Options configure a Runtime.
type Options struct {
	Installation string   // the data folder's stable, random id
	Environ      []string // baton's environment, of which agents get a part
	Warm         int      // how many processes may wait for work
	Log          *slog.Logger
}

// Runtime is the core.Runtime for every core.RuntimeName.
type Runtime struct {
	environ driver.Env
	log     *slog.Logger
	family  *proc.Family
	drivers map[core.RuntimeName]driver.Start
	pool    pool

	mu      sync.Mutex // orders a call's start against Close
	open    context.Context
	shut    context.CancelFunc
	running sync.WaitGroup
}

var _ core.Runtime = (*Runtime)(nil)

// New returns a Runtime that has started nothing yet.
func New(o Options) *Runtime {
	r := &Runtime{
		environ: o.Environ,
		log:     cmp.Or(o.Log, slog.New(slog.DiscardHandler)),
		family:  proc.NewFamily(o.Installation),
		drivers: drivers(),
		pool:    pool{size: max(o.Warm, 0), idleLimit: idleLimit, leaving: map[*waiting]chan struct{}{}},
	}
	r.open, r.shut = context.WithCancel(context.Background())
	return r
}

// Sweep ends what a crashed baton of this installation left behind.
// Call it only while holding the data folder's lock.
func (r *Runtime) Sweep() {
	if count := r.family.Sweep(); count > 0 {
		r.log.Info("ended processes left by a crash", "count", count)
	}
}

// Close ends all processes and waits. Runs in progress return context.Canceled.
func (r *Runtime) Close() {
	r.mu.Lock()
	r.shut()
	r.mu.Unlock()
	r.running.Wait()
	r.pool.close()
	r.family.Close()
}

// enter makes Close end the context returned, and wait for leave.
func (r *Runtime) enter(ctx context.Context) (_ context.Context, leave func()) {
	ctx, cancel := context.WithCancel(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open.Err() != nil {
		cancel()
		return ctx, cancel
	}
	r.running.Add(1)
	stop := context.AfterFunc(r.open, cancel)
	return ctx, func() {
		stop()
		cancel()
		r.running.Done()
	}
}

// Prepare starts a spare process in the background, for the next turn that has
// no conversation and this launch, whatever its agent's name, instructions and timeout.
func (r *Runtime) Prepare(l core.Launch) {
	if l.Agent.Runtime != core.AnyCommand {
		r.pool.prepare(r.newInstance(l, ""))
	}
}

// DropSpares ends, in the background, all that Prepare has started and no turn
// has taken. Processes that hold a conversation stay.
func (r *Runtime) DropSpares() { r.pool.dropAll(func(w *waiting) bool { return w.conversation == "" }) }

// Dismiss ends, in the background, the processes that wait for a turn on one issue.
func (r *Runtime) Dismiss(filesDir string) {
	r.pool.dropAll(func(w *waiting) bool { return w.instance.launch.FilesDir == filesDir })
}

// Run takes one turn.
func (r *Runtime) Run(ctx context.Context, t core.Turn) (core.Result, error) {
	ctx, leave := r.enter(ctx)
	defer leave()
	if ctx.Err() != nil {
		return core.Result{}, ctx.Err()
	}
	report := driver.NewReport(ctx, t)
	in, err := r.turn(ctx, report)
	if err != nil || t.Agent.Runtime == core.AnyCommand { // an AI CLI's is chatter when all went well
		report.Log(string(proc.LastLines([]byte(in.noise()), loggedNoise)))
	}
	result := report.Close()

	if err == nil && report.Conversation() != "" {
		in.process().Noise.Reset()
		r.pool.keep(in, t.Issue, report.Conversation())
		return result, nil
	}
	in.end()
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return result, err
}

// turn takes the turn on a waiting process if it can, else on a new one.
func (r *Runtime) turn(ctx context.Context, report *driver.Report) (*instance, error) {
	t := report.Turn
	if in := r.pool.take(t); in != nil {
		err := in.turn(ctx, report)
		if err == nil || ctx.Err() != nil || report.Conversation() != "" {
			return in, err
		}
		r.log.Debug("replacing a waiting process", "agent", t.Agent.Name, "cause", err)
		in.end()
	}
	in := r.newInstance(t.Launch, t.Conversation)
	go in.start() // turn waits for it
	return in, in.turn(ctx, report)
}
