package cluster

import (
	"errors"
	"io"
	"io/fs"
	"slices"

	"baton/core/issue"
	"baton/store"
)

// sweep concludes the runs whose lease has run out, and sees to those that no machine can take.
func (n *Node) sweep(c *issue.Change, machines []*store.Machine) error {
	expired, err := c.ExpiredRuns()
	if err == nil {
		err = n.Pool.ConcludeCrashed(c, expired)
	}
	if err != nil {
		return err
	}
	ready, err := c.ReadyRuns(store.At(c.Now))
	for _, r := range ready {
		if err := n.seeTo(c, r, machines); err != nil {
			return err
		}
	}
	return err
}

func (n *Node) seeTo(c *issue.Change, r *store.ReadyRun, machines []*store.Machine) error {
	anyCan, waited := false, c.Now.Sub(r.QueuedAt.Time())
	holderIsKnown := false
	for _, m := range machines {
		// One that has only just stopped is probably being restarted.
		around := m.Present || m.Unseen < n.Lease
		can := around && slices.Contains(m.Agents, r.Workspace+"/"+r.Agent)
		if can && (r.Pin == "" || r.Pin == m.Name) {
			return nil
		}
		anyCan = anyCan || can
		if m.Name == r.Pin {
			if holderIsKnown = true; !around {
				waited = m.Unseen
			}
		}
	}
	moves := anyCan && (waited >= n.MoveAfter || !holderIsKnown)
	if !moves && r.Stranded {
		return nil
	}
	i, err := c.Load(r.IssueID)
	switch {
	case err != nil:
		return err
	case moves:
		changed, err := n.hasDiff(i.Issue)
		n.Pool.Log.Warn("an issue moves", "workspace", i.Workspace, "issue", i.Number, "from", r.Pin)
		i.Move(r.Pin, changed)
		return err
	case anyCan:
		i.Strand(r, n.MoveAfter)
	default:
		i.Strand(r, 0)
	}
	return nil
}

func (n *Node) hasDiff(i *store.Issue) (bool, error) {
	diff, err := n.Pool.Desk.Store.OpenCopy(n.Pool.Data.Diff(i.Workspace, i.Number))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer diff.Close()
	size, err := diff.Seek(0, io.SeekEnd)
	return size > 0, err
}
