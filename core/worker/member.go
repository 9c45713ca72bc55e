package worker

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/lane"
	"baton/store"
)

// Member is a pool that shares its queue with other machines. Each of its runs
// holds a lease, and is stopped before that can run out.
type Member struct {
	Pool  *Pool
	Name  string
	Lease time.Duration

	mu   sync.Mutex
	jobs map[*job]bool // until their outcome is recorded → whether the agent may still be at work
}

// TrustUntil is how long a lease taken in c is relied on. The rest of it is for stopping.
func (m *Member) TrustUntil(c *issue.Change) time.Time { return c.Now.Add(m.Lease * 2 / 3) }

// Agents lists those that this machine can run, each written "workspace/agent".
func (m *Member) Agents(team *core.Team) []string {
	agents := []string{}
	if m.Pool.Size == 0 {
		return agents
	}
	for _, w := range team.Workspaces {
		for _, a := range w.Agents {
			agents = append(agents, w.Name+"/"+a.Name)
		}
	}
	return agents
}

// Run is Pool.Run for a member.
func (m *Member) Run(ctx context.Context) {
	p := m.Pool
	defer p.spares.open(ctx)()
	var wg sync.WaitGroup
	defer wg.Wait()
	queue := p.Desk.Store.Watch(store.QueueChanged)
	defer queue.Close()
	wg.Go(func() { p.tidy(ctx) })
	p.Preheat()
	if p.Size > 0 {
		p.work(ctx, &wg, queue, m.Claim)
	}
}

// ClaimOrDeliver starts here what it can, and has the rest of what c made ready delivered to other machines.
func (m *Member) ClaimOrDeliver(c *issue.Change) error {
	if err := m.Claim(c); err != nil {
		return err
	}
	for _, r := range c.Ready() {
		pin, err := c.PinOf(r)
		switch {
		case err != nil:
			return err
		case pin == "":
			c.Deliver(r.ID, store.WorkspaceQueue(r.Workspace))
		case pin != m.Name:
			c.Deliver(r.ID, store.MachineQueue(pin))
		}
	}
	return nil
}

// Claim is Pool.Claim for the runs that this machine may take.
func (m *Member) Claim(c *issue.Change) error {
	_, err := m.ClaimUpTo(c, 0)
	return err
}

// ClaimUpTo is Claim, but looks no further once it has started that run, and reports whether it has.
func (m *Member) ClaimUpTo(c *issue.Change, last core.RunID) (started bool, err error) {
	p := m.Pool
	if p.start == nil {
		return false, nil
	}
	var running []*store.Run
	if !m.idle() {
		running, err = c.RunsOn(m.Name)
	}
	for err == nil && !started && len(running) < p.Size {
		busy := p.waitingForFolder(c.Team, running)
		free := slices.DeleteFunc(m.Agents(c.Team), func(agent string) bool { return slices.Contains(busy, agent) })
		var r *store.Run
		if r, err = c.NextRunFor(m.Name, free, m.issuesAtWork(), p.lastServed, store.At(c.Now)); r == nil {
			break
		}
		var j *job
		if j, err = p.claim(c, r); j != nil {
			c.Lease(r, m.Name, m.Lease)
			running, started = append(running, &j.run), r.ID == last
			c.AfterCommit(func() {
				j.member, j.lease = m, lane.NewLease(m.TrustUntil(c))
				m.track(j, true)
				p.start(j)
			})
		}
	}
	return started, err
}

// Renew extends the leases of the jobs that this process really has. A run
// whose claim was committed without its knowledge is left to expire.
func (m *Member) Renew(c *issue.Change) {
	m.mu.Lock()
	jobs := slices.Collect(maps.Keys(m.jobs))
	m.mu.Unlock()
	for _, j := range jobs {
		renewed := c.Renew(&j.run, m.Lease)
		c.AfterCommit(func() {
			if !renewed || !j.lease.Extend(m.TrustUntil(c)) {
				j.lease.End()
			}
		})
	}
}

// Full reports that all workers are busy, so that one will look for more when it has finished.
func (m *Member) Full() bool { return len(m.issuesAtWork()) >= m.Pool.Size }

func (m *Member) idle() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.jobs) == 0
}

// issuesAtWork includes those whose agent has lost its lease and is still being stopped.
func (m *Member) issuesAtWork() (issues []core.IssueID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for j, atWork := range m.jobs {
		if atWork {
			issues = append(issues, j.issue.ID)
		}
	}
	return issues
}

func (m *Member) track(j *job, atWork bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.jobs == nil {
		m.jobs = map[*job]bool{}
	}
	m.jobs[j] = atWork
}

// attempt is j's attempt under its lease.
func (m *Member) attempt(ctx context.Context, j *job, steered *store.Watcher) (o issue.Outcome) {
	j.lease.During(ctx, func(ctx context.Context) { o = j.attempt(ctx, steered) })
	if !j.lease.Held() {
		j.log.Warn("the run's lease could not be renewed in time, so its agent was stopped")
	}
	j.copyUploads(ctx, o.Files)
	m.track(j, false)
	return o
}

func (m *Member) forget(j *job) {
	j.lease.End()
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.jobs, j)
}
