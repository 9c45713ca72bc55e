package cluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/lane"
	"baton/store"
)

const forgetEvery = 6 * time.Hour

// standForLead keeps the lead, or takes it if nobody who is present has it.
func (n *Node) standForLead(c *issue.Change, machines []*store.Machine) {
	at := slices.IndexFunc(machines, func(m *store.Machine) bool { return m.Leads })
	mine := at >= 0 && machines[at].Name == n.Name
	if n.Lead == nil || !mine && at >= 0 && machines[at].Present && machines[at].Serves {
		return
	}
	if !mine {
		c.SetLeader(n.Name)
	}
	c.AfterCommit(func() {
		if n.term != nil {
			if mine && n.term.Extend(n.TrustUntil(c)) {
				return
			}
			n.term.End()
		}
		n.term = lane.NewLease(n.TrustUntil(c))
		select {
		case <-n.terms: // it lapsed before it began
		default:
		}
		n.terms <- n.term
	})
}

func (n *Node) watchServes(c *issue.Change, machines []*store.Machine) {
	var present []string
	for _, m := range machines {
		if m.Serves && m.Present && m.Name != n.Name {
			present = append(present, m.Name)
		}
	}
	c.AfterCommit(func() {
		gone := slices.ContainsFunc(n.serves, func(name string) bool { return !slices.Contains(present, name) })
		if n.serves = present; gone && n.term != nil && n.term.Held() {
			n.LookBack()
		}
	})
}

// lead serves each term, one after the other.
func (n *Node) lead(ctx context.Context) {
	for {
		select {
		case term := <-n.terms:
			n.Pool.Log.Info("this machine leads: it posts, and does the errands", "machine", n.Name)
			term.During(ctx, func(ctx context.Context) { n.Lead(ctx, term) })
			if ctx.Err() == nil {
				n.Pool.Log.Warn("this machine could not renew its lead in time, and has stopped posting")
			}
		case <-ctx.Done():
			return
		}
	}
}

// Forget deletes old copies of files, and machines that are long gone, now and then until ctx ends.
func (n *Node) Forget(ctx context.Context) {
	db := n.Pool.Desk.Store
	for pause := time.Minute; lane.Sleep(ctx, pause); pause = forgetEvery {
		lane.Persist(ctx, n.Pool.Log, "tidying the database", func() error {
			return errors.Join(db.ForgetCopies(store.At(time.Now().Add(-n.Pool.KeepFiles))), db.Write(func(tx *store.Tx) error {
				tx.ForgetMachines(max(n.MoveAfter, 7*24*time.Hour))
				return nil
			}))
		})
	}
}

// WhileLeading returns the chats, made to send nothing once the term is over.
func WhileLeading(term *lane.Lease, chats map[core.Platform]core.Chat) map[core.Platform]core.Chat {
	guarded := map[core.Platform]core.Chat{}
	for platform, chat := range chats {
		guarded[platform] = leaderChat{chat, term}
	}
	return guarded
}

var errNotLeading = &core.ChatError{Outcome: core.NotSent, Err: errors.New("another machine may be posting now")}

type leaderChat struct {
	core.Chat
	term *lane.Lease
}

func (c leaderChat) Post(ctx context.Context, p core.Post) (core.Receipt, error) {
	if !c.term.Held() {
		return core.Receipt{}, errNotLeading
	}
	return c.Chat.Post(ctx, p)
}

func (c leaderChat) Edit(ctx context.Context, id core.MessageID, p core.Post) error {
	if !c.term.Held() {
		return errNotLeading
	}
	return c.Chat.Edit(ctx, id, p)
}
