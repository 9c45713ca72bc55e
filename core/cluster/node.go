// Package cluster lets several batons share one PostgreSQL database. Each holds
// a lease, as does each run, and one of those that talk to the chat leads: it
// alone posts. Whoever cannot renew a lease stops before another may take over.
// On SQLite, none of this runs.
package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/lane"
	"baton/core/worker"
	"baton/store"
)

// beatsPerLease leaves room for three renewals in a row to fail or be late.
const beatsPerLease = 6

// Stall is how long a process may stand still in a transaction, while all others wait.
func Stall(lease time.Duration) time.Duration { return lease / beatsPerLease }

var errReplaced = errors.New("another baton has started under this machine's name")

// Node is one baton among several.
type Node struct {
	*worker.Member
	MoveAfter time.Duration

	// Lead does, until ctx ends, what only one may do at a time. It is nil for a baton that only works.
	Lead func(ctx context.Context, term *lane.Lease)

	// LookBack tells the leader that another serve has gone, maybe with messages that only it was sent. It must not block.
	LookBack func()

	// These change only inside transactions.
	life                  string
	serves                []string // those present at the last beat
	term                  *lane.Lease
	terms                 chan *lane.Lease
	lastBeat, steadySince time.Time
}

// Join announces the machine, and concludes the runs that its last life left. It comes before Run.
func (n *Node) Join() error {
	n.life, n.terms = rand.Text(), make(chan *lane.Lease, 1)
	return n.Pool.Desk.Do(func(c *issue.Change) error {
		c.PutMachine(n.machine(c.Team), n.Lease)
		runs, err := c.RunsOn(n.Name)
		if err != nil {
			return err
		}
		return n.Pool.ConcludeCrashed(c, runs)
	})
}

func (n *Node) machine(team *core.Team) *store.Machine {
	return &store.Machine{Name: n.Name, Life: n.life, Serves: n.Lead != nil, Workers: n.Pool.Size, Agents: n.Agents(team)}
}

// Run takes part until ctx ends, or until another process takes the machine's name.
func (n *Node) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var wg sync.WaitGroup
	wg.Go(func() { n.listen(ctx) })
	wg.Go(func() { n.Member.Run(ctx) })
	wg.Go(func() { n.receive(ctx) })
	wg.Go(func() { n.lead(ctx) })
	err := n.keepBeating(ctx)
	stop()
	wg.Wait()
	if err != nil {
		return fmt.Errorf("%w, %s; if this data folder is a copy of another, delete %s", err, n.Name, n.Pool.Data.Machine())
	}
	n.leave()
	return nil
}

func (n *Node) keepBeating(ctx context.Context) error {
	desk := n.Pool.Desk
	left := desk.Store.Watch(store.MachinesChanged)
	defer left.Close()
	for pause := n.Lease / beatsPerLease; ; {
		began := time.Now()
		if err := desk.Store.WriteFirst(desk.Transaction(n.beat)); errors.Is(err, errReplaced) {
			return err
		} else if err != nil {
			n.Pool.Log.Error("could not renew this machine's leases", "error", err)
		}
		select {
		case <-time.After(pause - time.Since(began)):
		case <-left.C:
		case <-ctx.Done():
			return nil
		}
	}
}

// beat renews this machine's leases, and deals with those that others have let run out.
func (n *Node) beat(c *issue.Change) error {
	machines, err := c.Machines()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(machines, func(m *store.Machine) bool { return m.Name == n.Name && m.Life != n.life }) {
		return errReplaced
	}
	c.PutMachine(n.machine(c.Team), n.Lease)
	n.Renew(c)
	n.standForLead(c, machines)
	n.watchServes(c, machines)

	// After a gap, the fault may have been the database's, and the others need their time to come back.
	if c.Now.Sub(n.lastBeat) > n.Lease/2 {
		n.steadySince = c.Now
	}
	c.AfterCommit(func() { n.lastBeat = c.Now })
	if c.Now.Sub(n.steadySince) >= n.Lease/2 {
		if err := n.sweep(c, machines); err != nil {
			return err
		}
	}
	c.Flush()
	return n.Claim(c) // what was delivered to a process that died with it
}

// leave lets another machine lead at once. If it fails, the lease runs out instead.
func (n *Node) leave() {
	err := n.Pool.Desk.Do(func(c *issue.Change) error {
		c.PutMachine(n.machine(c.Team), 0)
		c.Notify(store.MachinesChanged, 0)
		return nil
	})
	if err != nil {
		n.Pool.Log.Warn("could not tell the other machines that this one has stopped", "cause", err)
	}
}

func (n *Node) listen(ctx context.Context) {
	for failures := 0; ; failures++ {
		err := n.Pool.Desk.Store.Listen(ctx, func() { failures = 0 })
		if !lane.Sleep(ctx, min(lane.Backoff(failures, nil), n.Lease/beatsPerLease)) {
			return
		}
		n.Pool.Log.Warn("not hearing of other machines' changes; connecting again", "cause", err)
	}
}
