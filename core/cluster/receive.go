package cluster

import (
	"context"
	"slices"
	"sync"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/lane"
	"baton/store"
)

// receive takes the deliveries for this machine and for its workspaces, whichever the config has now.
func (n *Node) receive(ctx context.Context) {
	db := n.Pool.Desk.Store
	reloaded := db.Watch(store.QueueChanged)
	defer reloaded.Close()
	for n.Pool.Size > 0 && ctx.Err() == nil {
		queues := n.queues()
		receiving, stop := context.WithCancel(ctx)
		var wg sync.WaitGroup
		wg.Go(func() {
			lane.Persist(receiving, n.Pool.Log, "receiving runs", func() error { return db.Receive(receiving, queues, n.Lease, n.take) })
		})
		for lane.SleepUntil(ctx, time.Time{}, reloaded.C) && slices.Equal(queues, n.queues()) {
			reloaded.Take()
		}
		stop()
		wg.Wait()
	}
}

func (n *Node) queues() []store.Queue {
	queues := []store.Queue{store.MachineQueue(n.Name)}
	for _, w := range n.Pool.Desk.Team().Workspaces {
		queues = append(queues, store.WorkspaceQueue(w.Name))
	}
	return queues
}

// take starts what is next for this machine. If the delivered run is left, and another
// machine has room, all are told. A full one looks by itself when a run ends.
func (n *Node) take(id core.RunID) error {
	desk := n.Pool.Desk
	if n.Full() { // then the others need not wait for a transaction that does nothing
		if room, err := desk.Store.RoomElsewhere(id, n.Name); !room {
			return err
		}
	}
	return desk.Do(func(c *issue.Change) error {
		if started, err := n.ClaimUpTo(c, id); started || err != nil {
			return err
		}
		room, err := c.RoomElsewhere(id, n.Name)
		if room {
			c.Notify(store.QueueChanged, 0)
		}
		return err
	})
}
