package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/lane"
	"baton/core/markdown"
	"baton/store"
)

const (
	stepEvery     = 2 * time.Second // how often the current step is stored
	stepLength    = 80
	requestWithin = 40 * time.Millisecond
	checkpointFor = 5 * time.Minute
)

var (
	errStopped  = errors.New("stopped")
	errOver     = errors.New("the run has been given to another machine")
	errTimedOut = errors.New("timed out")
)

// job is one attempt at a run. Its rows are copies from when it was claimed.
type job struct {
	pool      *Pool
	run       store.Run
	issue     store.Issue
	workspace *core.Workspace
	agent     *core.Agent
	zone      *time.Location
	log       *slog.Logger

	previous string // the agent that ran before it on the issue

	member *Member // nil on a single machine, as is lease
	lease  *lane.Lease

	began     chan struct{} // closed when the CLI has the prompt
	beginning sync.Once
}

func (j *job) do(ctx context.Context, steered *store.Watcher) {
	var outcome issue.Outcome
	if j.member == nil {
		outcome = j.attempt(ctx, steered)
	} else {
		defer j.member.forget(j)
		outcome = j.member.attempt(ctx, j, steered)
	}
	state := j.run.State
	saved := lane.Persist(ctx, j.log, "recording a run's outcome", func() error {
		return j.pool.Desk.On(j.issue.ID, func(i *issue.Issue) error {
			r := i.Unfinished(j.run.ID)
			if !j.isAttemptOf(r) {
				return nil // an earlier try was committed after all, or the lease was lost
			}
			err := i.Conclude(r, outcome)
			state = r.State
			return err
		})
	})
	j.makeRoom()
	if saved {
		log := j.log
		if outcome.Failure != nil {
			log = log.With("failure", outcome.Failure.Kind)
		}
		log.Info("run ended", "state", state, "took", time.Since(j.run.StartedAt.Time()).Round(time.Millisecond))
	}
}

// isAttemptOf reports whether r, as it is stored now, is still this job's to speak for.
func (j *job) isAttemptOf(r *store.Run) bool {
	return r != nil && r.State == core.Running && r.Starts == j.run.Starts
}

func (j *job) attempt(ctx context.Context, steered *store.Watcher) issue.Outcome {
	runCtx, cancel := context.WithCancelCause(ctx)
	steps := make(chan string, 1)
	var attending sync.WaitGroup
	attending.Go(func() { j.attend(runCtx, cancel, steered, steps) })
	defer attending.Wait()
	defer cancel(nil)

	var o issue.Outcome
	unlock := j.pool.folders.lock(j.issue.ID)
	checkout, err := j.pool.Workspaces.Open(runCtx, j.workspace, j.issue.Ref())
	unlock()
	if err == nil {
		j.tell(checkout.Notes...)
		attending.Go(func() { j.whileWorking(runCtx, checkout.Dir) })
		if checkout.New {
			j.finishFolder(runCtx, &attending)
		}
		o.Result, err = j.converse(runCtx, checkout.Dir, steps)
		select {
		case <-j.began:
			o.Began = true
		default:
		}
	}

	failure, failed := errors.AsType[*core.Failure](err)
	switch {
	case err == nil:
	case errors.Is(context.Cause(runCtx), errTimedOut):
		o.Failure = &core.Failure{
			Kind: core.TimedOut, Cause: fmt.Sprintf("It reached its time limit of %s.", issue.Span(j.agent.Timeout)),
			Cure: "Retry to let it go on, give it a smaller task, or raise its `timeout` in the config.",
		}
	case runCtx.Err() != nil:
		o.Interrupted = true
	case failed:
		o.Failure = failure
	default:
		o.Failure = &core.Failure{Kind: core.Broken, Cause: "baton could not prepare its work: " + markdown.Escape(err.Error())}
		if j.member != nil && checkout.Dir != "" {
			o.Failure.Kind = core.Transient // the database may have been away
		}
	}
	// At a shutdown the run goes back into the queue, and its folder waits for it.
	if checkout.Dir != "" && (err == nil || ctx.Err() == nil) {
		j.gather(ctx, &o)
	}
	return o
}

// whileWorking looks ahead once the agent is well under way.
func (j *job) whileWorking(ctx context.Context, dir string) {
	if j.agent.Runtime != core.AnyCommand {
		select {
		case <-j.began:
		case <-time.After(receiptWithin):
		case <-ctx.Done():
		}
	}
	if lane.Sleep(ctx, headStart) {
		j.lookAhead(dir)
	} else {
		j.stir()
	}
}

// finishFolder gives a new folder its branch, and tells the thread what it lacks. A command may need
// the branch at once. A CLI has the cores for a moment first, far less than its model takes to answer.
func (j *job) finishFolder(runCtx context.Context, attending *sync.WaitGroup) {
	ctx := context.WithoutCancel(runCtx)
	isCommand := j.agent.Runtime == core.AnyCommand
	if isCommand {
		j.reopen(ctx)
	}
	attending.Go(func() {
		if !isCommand {
			lane.Sleep(runCtx, requestWithin)
			j.reopen(ctx)
		}
		if j.pool.Workspaces.LeftOut(ctx, j.workspace, j.issue.Ref()) {
			j.tell("The workspace's checkout has uncommitted changes. This issue starts from a commit, so they are not included.")
		}
	})
}

func (j *job) reopen(ctx context.Context) {
	checkout, err := j.pool.Workspaces.Open(ctx, j.workspace, j.issue.Ref())
	if err != nil {
		j.log.Warn("the issue's folder is not in order", "cause", err)
	}
	j.tell(checkout.Notes...)
}

// gather saves what the agent did besides answering: its edits and its files.
func (j *job) gather(ctx context.Context, o *issue.Outcome) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkpointFor)
	defer cancel()
	var err error
	if writes(j.agent) {
		o.Changes, err = j.pool.Workspaces.Checkpoint(ctx, j.workspace, j.issue.Ref(), j.agent.Name)
	}
	if err != nil {
		j.log.Error("checkpoint failed", "error", err)
		o.Notes = append(o.Notes, "The work is safe in the issue's folder, but could not be committed: "+markdown.Escape(err.Error()))
	}
	j.reopen(ctx) // the checkpoint may have something to say
	files, notes := j.collectFiles()
	o.Files, o.Notes = files, append(o.Notes, notes...)
}

// attend ends the attempt at its timeout or a Stop, and stores its current step.
func (j *job) attend(ctx context.Context, cancel context.CancelCauseFunc, steered *store.Watcher, steps <-chan string) {
	timeout := time.NewTimer(j.agent.Timeout)
	defer timeout.Stop()
	var step string
	var stepDue <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-timeout.C:
			cancel(errTimedOut)
		case <-steered.C:
			lane.Persist(ctx, j.log, "reading a run", func() error {
				r, err := j.pool.Desk.Store.Run(j.run.ID)
				if err == nil && r.Stopping {
					cancel(errStopped)
				}
				return err
			})
		case step = <-steps:
			if stepDue == nil {
				stepDue = time.After(stepEvery)
			}
		case <-stepDue:
			stepDue = nil
			words := markdown.Line(j.pool.Desk.Secrets.Hide(markdown.Clean(step)), stepLength)
			j.note("the current step", func(tx *store.Tx) { tx.SetStep(&j.run, words) })
		}
	}
}

// note stores something that the run can do without.
func (j *job) note(what string, write func(*store.Tx)) {
	err := j.pool.Desk.Store.Write(func(tx *store.Tx) error {
		if j.member != nil {
			if r, err := tx.Run(j.run.ID); !j.isAttemptOf(r) {
				return err
			}
		}
		write(tx)
		return nil
	})
	if err != nil {
		j.log.Error("could not store "+what, "error", err)
	}
}

// tell posts notices at once, ahead of the result.
func (j *job) tell(notes ...string) {
	if len(notes) == 0 {
		return
	}
	err := j.pool.Desk.On(j.issue.ID, func(i *issue.Issue) error {
		if j.isAttemptOf(i.Unfinished(j.run.ID)) {
			i.Remark(notes...)
		}
		return nil
	})
	if err != nil {
		j.log.Error("could not store a notice", "error", err)
	}
}
