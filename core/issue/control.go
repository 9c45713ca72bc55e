package issue

import (
	"errors"
	"fmt"

	"baton/core"
	"baton/core/markdown"
	"baton/store"
)

// Steer carries out a control, for someone who is allowed to. If there is
// nothing to do, it returns why.
func (i *Issue) Steer(control core.Control, by core.Author) (whyNot string, err error) {
	switch control {
	case core.Stop:
		return i.stop(by)
	case core.Retry:
		run, err := i.change.LastSetback(i.ID)
		if err != nil {
			return "", err
		}
		return i.retry(run, by)
	case core.Continue:
		return i.release(by, anyRun)
	case core.Finish:
		if i.Status == core.Done {
			return fmt.Sprintf("Issue #%d is done already.", i.Number), nil
		}
		i.Status, i.Failed = core.Done, false
		i.Say(fmt.Sprintf("Issue #%d is done. A new call in this thread reopens it.", i.Number))
		return "", errors.Join(i.halt(), i.retireRetries(nil))
	case core.Reset:
		i.change.ForgetConversations(i.ID)
		i.Say("The agents' conversations on this issue are cleared. Each starts afresh from the thread when it is next called.")
	case core.Why:
		i.Post(&store.Post{Kind: store.WhyPost})
	case core.Diff:
		i.Post(&store.Post{Kind: store.DiffPost})
	}
	return "", nil
}

func anyRun(*store.Run) bool { return true }

func (i *Issue) stop(by core.Author) (whyNot string, err error) {
	if i.first(func(r *store.Run) bool { return !r.Stopping }) == nil {
		return "Nothing is running here.", nil
	}
	// A running agent's end is told when its processes are gone.
	if first := i.runs[0]; i.firstIn(core.Running) == nil {
		i.Say(fmt.Sprintf("%s stopped this before %s started.", nameOf(by), markdown.Escape(first.Agent)), i.retryAction(first).Button("Retry"))
	}
	return "", i.halt()
}

// halt asks the running agent to stop, and drops the rest of the chain.
func (i *Issue) halt() error {
	if r := i.firstIn(core.Running); r != nil {
		r.Stopping = true
		i.touch(r)
		i.change.Notify(store.RunSteered, int64(r.ID))
	}
	return i.drop(anyRun)
}

func (i *Issue) retryAction(r *store.Run) Action {
	return Action{Verb: RetryRun, Issue: i.ID, Target: int64(r.ID)}
}

// retireRetries ends the offers to retry these agents, or with none named, all.
func (i *Issue) retireRetries(agents []string) error {
	ids, err := i.change.CloseSetbacks(i.ID, agents)
	for _, id := range ids {
		err = errors.Join(err, i.change.RetireButton(i.ID, i.retryAction(&store.Run{ID: id}).String()))
	}
	return err
}

func (i *Issue) retry(r *store.Run, by core.Author) (whyNot string, err error) {
	switch {
	case r == nil || r.IssueID != i.ID || r.State != core.Failed && r.State != core.Stopped:
		return "Nothing has failed or been stopped here.", nil
	case r.Retried:
		return "That has been retried already, or the issue has gone on since.", nil
	case i.Config.Agent(r.Agent) == nil:
		return markdown.Escape(r.Agent) + " is no longer in the config.", nil
	}
	if whyNot, err := i.queueIsFull(1); whyNot != "" || err != nil {
		return whyNot, err
	}
	_, err = i.request(call{comment: r.CommentID, requester: by.ID}, []string{r.Agent}, nil)
	return "", err
}
