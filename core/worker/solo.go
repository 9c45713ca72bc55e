package worker

import (
	"context"
	"slices"
	"sync"

	"baton/core"
	"baton/core/issue"
	"baton/store"
)

// Solo lends a pool's workers only to the issues that it is told to Take.
// Whatever else is queued, or was cut off by a crash, is left as it is.
type Solo struct {
	Pool   *Pool
	issues []core.IssueID // changes only inside transactions
}

// Take adds an issue.
func (s *Solo) Take(id core.IssueID) error {
	return s.Pool.Desk.On(id, func(i *issue.Issue) error {
		if slices.Contains(s.issues, id) {
			return nil
		}
		c := i.Tx()
		c.AfterCommit(func() {
			if !slices.Contains(s.issues, id) { // a change in the same commit may have come first
				s.issues = append(s.issues, id)
			}
		})
		c.Notify(store.QueueChanged, 0)
		runs, err := c.UnfinishedRuns(id)
		if at := slices.IndexFunc(runs, func(r *store.Run) bool { return r.State == core.Running }); at >= 0 {
			return i.Conclude(i.Unfinished(runs[at].ID), issue.Outcome{Crashed: true})
		}
		return err
	})
}

// Claim is Pool.Claim for the issues taken.
func (s *Solo) Claim(c *issue.Change) error {
	p := s.Pool
	runs, err := s.unfinished(c.Queries)
	if err != nil || p.start == nil {
		return err
	}
	running := slices.DeleteFunc(slices.Clone(runs), func(r *store.Run) bool { return r.State != core.Running })
	for _, r := range runs {
		if r.State != core.Queued || !r.Ready || r.NotBefore > store.At(c.Now) || len(running) >= p.Size ||
			slices.Contains(p.waitingForFolder(c.Team, running), r.Workspace+"/"+r.Agent) {
			continue
		}
		j, err := p.claim(c, r)
		if err != nil {
			return err
		}
		if j == nil {
			return s.Claim(c) // the issue's next run may be ready now
		}
		running = append(running, &j.run)
		c.AfterCommit(func() { p.start(j) })
	}
	return nil
}

// Run is Pool.Run for the issues taken.
func (s *Solo) Run(ctx context.Context) {
	p := s.Pool
	defer p.spares.open(ctx)()
	var wg sync.WaitGroup
	defer wg.Wait()
	queue := p.Desk.Store.Watch(store.QueueChanged)
	defer queue.Close()
	p.work(ctx, &wg, queue, s.Claim)
}

// AtWork reports whether an issue taken has a run under way.
func (s *Solo) AtWork() (atWork bool, err error) {
	db := s.Pool.Desk.Store
	db.Between(func() {
		var runs []*store.Run
		runs, err = s.unfinished(db.Queries)
		atWork = slices.ContainsFunc(runs, func(r *store.Run) bool { return r.State == core.Running })
	})
	return atWork, err
}

func (s *Solo) unfinished(q store.Queries) (all []*store.Run, err error) {
	for _, id := range s.issues {
		runs, err := q.UnfinishedRuns(id)
		if err != nil {
			return nil, err
		}
		all = append(all, runs...)
	}
	return all, nil
}
