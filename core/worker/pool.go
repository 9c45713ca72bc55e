// Package worker runs agents. A run is claimed in the transaction that makes it
// possible, and its outcome is recorded in one more, with the hand-offs and the
// reply. So a run happens at least once, and its result counts exactly once.
// Nothing here waits for a chat API.
package worker

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/lane"
	"baton/store"
)

// Pool runs up to Size agents at once.
type Pool struct {
	Desk       *issue.Desk
	Runtime    core.Runtime
	Workspaces core.Workspaces
	Data       core.DataDir
	Size       int
	Warm       int // how many CLIs may wait for work
	KeepFiles  time.Duration
	Log        *slog.Logger
	// Private gives the Launch.Private of an agent that works in dir. It may be nil.
	Private func(w *core.Workspace, dir string) []string

	// These change only inside transactions, which run one at a time.
	start      func(*job) // nil unless Run is taking work
	lastServed string     // the workspace that last got a worker

	folders folderLocks
	spares  spares
}

// Run takes work until ctx ends. Runs that are cut short then go back into the queue.
func (p *Pool) Run(ctx context.Context) {
	defer p.spares.open(ctx)()
	var wg sync.WaitGroup
	defer wg.Wait()
	queue := p.Desk.Store.Watch(store.QueueChanged)
	defer queue.Close()
	if !lane.Persist(ctx, p.Log, "requeuing interrupted runs", p.recover) {
		return
	}
	wg.Go(func() { p.tidy(ctx) })
	p.Preheat()
	p.work(ctx, &wg, queue, p.Claim)
}

// work starts what claim takes, in wg, until ctx ends.
func (p *Pool) work(ctx context.Context, wg *sync.WaitGroup, queue *store.Watcher, claim func(*issue.Change) error) {
	start := func(j *job) {
		steered := p.Desk.Store.Watch(store.RunSteered)
		wg.Go(func() {
			defer steered.Close()
			j.do(ctx, steered)
		})
	}
	p.Desk.Store.Between(func() { p.start = start })
	stop := func() { p.Desk.Store.Between(func() { p.start = nil }) }
	defer context.AfterFunc(ctx, stop)()
	defer stop()

	for {
		var due store.Time
		lane.Persist(ctx, p.Log, "starting queued runs", func() error {
			return p.Desk.Do(func(c *issue.Change) (err error) {
				if err := claim(c); err != nil {
					return err
				}
				due, err = c.NextDelayEnd(store.At(c.Now))
				return err
			})
		})
		if !lane.SleepUntil(ctx, due.Time(), queue.C) {
			return
		}
	}
}

// recover concludes the runs that a crash left marked as running.
func (p *Pool) recover() error {
	return p.Desk.Do(func(c *issue.Change) error {
		runs, err := c.RunningRuns()
		if err != nil {
			return err
		}
		return p.ConcludeCrashed(c, runs)
	})
}

// ConcludeCrashed ends attempts whose process has gone.
func (p *Pool) ConcludeCrashed(c *issue.Change, runs []*store.Run) error {
	for _, r := range runs {
		i, err := c.Load(r.IssueID)
		if err != nil {
			return err
		}
		p.Log.Warn("run was interrupted by a crash", "workspace", i.Workspace, "issue", i.Number, "run", r.ID)
		if err := i.Conclude(i.Unfinished(r.ID), issue.Outcome{Crashed: true}); err != nil {
			return err
		}
	}
	return nil
}

// Claim gives ready runs to free workers, taking the workspaces in turn so that
// none starves another. The runs start once c is committed.
func (p *Pool) Claim(c *issue.Change) error {
	if p.start == nil {
		return nil
	}
	running, err := c.AgentsAtWork()
	for err == nil && len(running) < p.Size {
		var r *store.Run
		if r, err = p.next(c, running); r == nil {
			break
		}
		var j *job
		if j, err = p.claim(c, r); j != nil {
			running = append(running, &j.run)
			c.AfterCommit(func() { p.start(j) })
		}
	}
	return err
}

func (p *Pool) next(c *issue.Change, running []*store.Run) (*store.Run, error) {
	busy := p.waitingForFolder(c.Team, running)
	r, err := c.NextRun(p.lastServed, store.At(c.Now), busy)
	if r == nil && err == nil && p.lastServed != "" {
		return c.NextRun("", store.At(c.Now), busy)
	}
	return r, err
}

// claim starts r, and returns its job, or nil if the issue did something else with it.
func (p *Pool) claim(c *issue.Change, r *store.Run) (*job, error) {
	i, err := c.Load(r.IssueID)
	if err != nil {
		return nil, err
	}
	r = i.Unfinished(r.ID)
	previous := i.LastAgent
	started, err := i.Start(r)
	c.Flush()
	if !started {
		return nil, err
	}
	p.lastServed = r.Workspace
	return &job{
		pool: p, run: *r, issue: *i.Issue, workspace: i.Config, agent: i.Config.Agent(r.Agent), zone: c.Team.Zone,
		previous: previous, began: make(chan struct{}),
		log: p.Log.With("workspace", i.Workspace, "issue", i.Number, "run", r.ID, "agent", r.Agent),
	}, nil
}

// waitingForFolder lists the agents that can write in a shared folder where one is at work.
func (p *Pool) waitingForFolder(team *core.Team, running []*store.Run) []string {
	taken := map[string]bool{}
	for _, r := range running {
		if w := team.Workspace(r.Workspace); w != nil && !taken[w.Dir] && writes(w.Agent(r.Agent)) && !p.Workspaces.Isolated(w) {
			taken[w.Dir] = true
		}
	}
	var agents []string
	for _, w := range team.Workspaces {
		if !taken[w.Dir] || p.Workspaces.Isolated(w) {
			continue
		}
		for _, a := range w.Agents {
			if writes(a) {
				agents = append(agents, w.Name+"/"+a.Name)
			}
		}
	}
	return agents
}

func writes(a *core.Agent) bool { return a == nil || a.Access != core.Read }
