package worker

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"baton/core"
	"baton/core/lane"
	"baton/store"
)

const (
	// headStart keeps the cores free until a running agent's request has left for the model.
	headStart = 250 * time.Millisecond
	// receiptWithin bounds the wait for a CLI to say that it has its prompt: an ACP agent says nothing until its model does.
	receiptWithin = 500 * time.Millisecond
	// settledAfter is when a new issue has had its turn to renew the spares, if it runs here.
	settledAfter = 2 * time.Second
	// sparesKept is how long a workspace keeps its spare folder when nobody works.
	sparesKept = time.Hour
)

// spares keeps a folder and a started CLI ready in each workspace that is in
// use, so that a new thread waits for neither.
type spares struct {
	mu       sync.Mutex
	ctx      context.Context // nil while the pool takes no work
	wg       sync.WaitGroup
	active   []*activity       // the least recently used first
	handoffs map[string]string // "workspace/agent" → who ran after it last
}

type activity struct {
	workspace string
	openers   []string // the agents that issues began with, the latest last
	issue     int      // the number that its spares are for, or 0
	stirred   chan struct{}
	retire    context.CancelFunc
}

// Preheat makes the spares of the first workspaces, before anyone has called.
// It is also how they follow a config that has changed.
func (p *Pool) Preheat() {
	workspaces := p.Desk.Team().Workspaces
	for _, w := range workspaces[:min(len(workspaces), (p.Warm+1)/2)] {
		p.stir(w.Name, "")
	}
}

func (s *spares) open(ctx context.Context) (wait func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ctx, s.handoffs = ctx, map[string]string{}
	return s.wg.Wait
}

// stir notes that a workspace is in use, and has its spares renewed. opener is the agent that began an issue, if one did.
func (p *Pool) stir(workspace, opener string) {
	s := &p.spares
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.Warm == 0 || p.Size == 0 || s.ctx == nil || s.ctx.Err() != nil {
		return
	}
	a := &activity{workspace: workspace, stirred: make(chan struct{}, 1)}
	if at := slices.IndexFunc(s.active, func(other *activity) bool { return other.workspace == workspace }); at >= 0 {
		a = s.active[at]
		s.active = slices.Delete(s.active, at, at+1)
	} else {
		var ctx context.Context
		ctx, a.retire = context.WithCancel(s.ctx)
		s.wg.Go(func() { p.keepSpares(ctx, a) })
	}
	if s.active = append(s.active, a); len(s.active) > p.Warm {
		s.active[0].retire()
		s.active = s.active[1:]
	}
	if opener != "" {
		a.openers = append(slices.DeleteFunc(a.openers, func(name string) bool { return name == opener }), opener)
	}
	lane.Nudge(a.stirred)
}

func (p *Pool) keepSpares(ctx context.Context, a *activity) {
	var last *core.Workspace
	var failed time.Time
	changes := p.Desk.Store.Watch(store.IssueChanged)
	defer changes.Close()
	changed, unused := changes.C, time.After(sparesKept)
	var settled <-chan time.Time
	for ctx.Err() == nil {
		select {
		case <-a.stirred:
			unused, a.issue = time.After(sparesKept), 0
			w := p.Desk.Team().Workspace(a.workspace)
			if w == nil || w == last && time.Since(failed) < sparesKept || !lane.Sleep(ctx, headStart) {
				continue
			}
			last, failed = w, time.Time{}
			if err := p.renewSpares(ctx, w, a); err != nil && ctx.Err() == nil {
				// A set-up that fails slowly is not run again beside every run, but in an hour or at a reload.
				failed = time.Now()
				p.Log.Warn("no spare folder could be made, so new issues start more slowly", "workspace", w.Name, "cause", err)
			}
		case <-changed:
			changed, settled = nil, time.After(settledAfter)
		case <-settled: // an issue that did not run here may have taken the spares' number
			if len(a.stirred) > 0 {
				settled = time.After(settledAfter)
				continue
			}
			changes.Take()
			changed = changes.C
			if next, err := p.Desk.Store.NextIssueNumber(a.workspace); err == nil && a.issue != 0 && next != a.issue {
				p.Runtime.Dismiss(p.Data.IssueFiles(a.workspace, a.issue))
				lane.Nudge(a.stirred)
			}
		case <-unused:
			p.spares.mu.Lock()
			p.spares.active = slices.DeleteFunc(p.spares.active, func(other *activity) bool { return other == a })
			p.spares.mu.Unlock()
			a.retire()
		case <-ctx.Done():
		}
	}
	if last != nil {
		p.Workspaces.DropSpare(ctx, last)
	}
}

// renewSpares gets ready for the workspace's next issue. A CLI is told at its start whose files it may read.
func (p *Pool) renewSpares(ctx context.Context, w *core.Workspace, a *activity) error {
	dir, err := p.Workspaces.Spare(ctx, w)
	if err != nil {
		return err
	}
	db := p.Desk.Store
	if waiting, _ := db.NewIssuesWaiting(w.Name); waiting > 0 {
		return nil // one of those may take the folder, and stirs when it starts
	}
	if a.issue, err = db.NextIssueNumber(w.Name); err != nil {
		return nil // the next run tries again
	}
	if err := os.MkdirAll(p.outDir(w, a.issue), 0o700); err != nil {
		return err
	}
	p.spares.mu.Lock()
	likeliest := slices.Clone(a.openers)
	p.spares.mu.Unlock()
	slices.Reverse(likeliest)
	// Half of the bound is left for hand-offs and follow-ups.
	p.prepare(w, a.issue, dir, slices.Concat(likeliest, []string{w.Lead}, w.Roster()), max(1, p.Warm/2/len(p.Desk.Team().Workspaces)))
	return nil
}

// prepare starts CLIs in dir for the first agents named, up to most. Agents that can share one count once.
func (p *Pool) prepare(w *core.Workspace, issue int, dir string, names []string, most int) {
	var chosen []core.Launch
	for _, name := range names {
		agent := w.Agent(name)
		if agent == nil || agent.Runtime == core.AnyCommand || len(chosen) == most {
			continue
		}
		launch := p.launch(w, issue, agent, dir)
		if !slices.ContainsFunc(chosen, func(other core.Launch) bool { return other.Key() == launch.Key() }) {
			chosen = append(chosen, launch)
		}
	}
	// The runtime keeps what was asked for last the longest.
	for _, launch := range slices.Backward(chosen) {
		p.Runtime.Prepare(launch)
	}
}

// lookAhead gets ready, while the job's agent works in dir, for the next agent on its issue and for the next issue.
func (j *job) lookAhead(dir string) {
	p := j.pool
	if p.Warm == 0 {
		return
	}
	defer j.stir()
	if j.crowded() {
		return
	}
	var likeliest []string
	queued, _ := p.Desk.Store.UnfinishedRuns(j.issue.ID) // a guess can do without
	for _, r := range queued {
		if r.State == core.Queued {
			likeliest = append(likeliest, r.Agent)
		}
	}
	if j.workspace.Handoff != core.HandoffOff {
		p.spares.mu.Lock()
		likeliest = append(likeliest, p.spares.handoffs[j.workspace.Name+"/"+j.agent.Name])
		p.spares.mu.Unlock()
		roster := j.workspace.Roster()
		self := slices.Index(roster, j.agent.Name)
		likeliest = slices.Concat(likeliest, roster[self+1:], roster[:self])
	}
	// One that has been here before goes on in its own process.
	known, _ := p.Desk.Store.Conversations(j.issue.ID)
	p.prepare(j.workspace, j.issue.Number, dir, slices.DeleteFunc(likeliest, func(name string) bool {
		return name == j.agent.Name || slices.ContainsFunc(known, func(c *store.Conversation) bool { return c.Agent == name })
	}), 1)
}

// crowded reports whether so many runs are ahead of the issue's next that a CLI
// would be pushed out before that came. One that waits still works for a while, on the cores that they need.
func (j *job) crowded() bool {
	waiting, _ := j.pool.Desk.Store.NewIssuesWaiting(j.issue.Workspace) // a guess can do without
	return waiting >= j.pool.Warm
}

// makeRoom ends the CLIs of a crowded issue whose run is over, unless its next has begun.
func (j *job) makeRoom() {
	if j.agent.Runtime == core.AnyCommand || !j.crowded() {
		return
	}
	if runs, _ := j.pool.Desk.Store.UnfinishedRuns(j.issue.ID); !slices.ContainsFunc(runs, func(r *store.Run) bool { return r.State == core.Running }) {
		j.pool.Runtime.Dismiss(j.pool.Data.IssueFiles(j.issue.Workspace, j.issue.Number))
	}
}

// stir tells the pool of this job, as a hint of what comes next.
func (j *job) stir() {
	if j.pool.Warm == 0 {
		return
	}
	if j.previous == "" {
		j.pool.stir(j.workspace.Name, j.agent.Name)
		return
	}
	if j.run.Handoff {
		j.pool.spares.mu.Lock()
		j.pool.spares.handoffs[j.workspace.Name+"/"+j.previous] = j.agent.Name
		j.pool.spares.mu.Unlock()
	}
	j.pool.stir(j.workspace.Name, "")
}
