package issue

import (
	"fmt"
	"time"

	"baton/core"
	"baton/core/markdown"
	"baton/store"
)

// Ready returns the runs of this change's issues that need only a worker.
func (c *Change) Ready() (runs []*store.Run) {
	for _, i := range c.issues {
		if r := i.firstIn(core.Queued); r != nil && r.Ready && r.NotBefore <= c.now() {
			runs = append(runs, r)
		}
	}
	return runs
}

// PinOf returns the machine that holds a ready run's issue, or "". None does before an agent has started.
func (c *Change) PinOf(r *store.Run) (string, error) {
	if c.loaded(r.IssueID).LastAgent == "" {
		return "", nil
	}
	return c.Pin(r.IssueID)
}

// Strand tells the thread that no worker can take r. moveAfter is 0 if none could after a move either.
func (i *Issue) Strand(r *store.ReadyRun, moveAfter time.Duration) {
	i.change.MarkStranded(r.ID)
	agent := markdown.Escape(r.Agent)
	if moveAfter == 0 {
		i.Say(fmt.Sprintf("%s is waiting: no worker is connected that has this agent. It starts when `baton worker` does, with %s in its config.",
			agent, markdown.Code(r.Workspace)))
		return
	}
	i.Say(fmt.Sprintf("%s is waiting for the machine %s, which holds this issue's work and cannot run it now. After %s of that, the issue moves to another.",
		agent, markdown.Code(r.Pin), Span(moveAfter)))
}

// Move frees the issue from the machine that holds its folder and its conversations.
func (i *Issue) Move(from string, changedFiles bool) {
	i.change.claimable = true
	i.change.Unpin(i.ID)
	i.change.ForgetConversations(i.ID)
	text := fmt.Sprintf("This issue moves to another machine, as %s has stayed away. The agents start afresh from this thread. "+
		"Its folder stayed behind, with all that was not pushed.", markdown.Code(from))
	if !changedFiles {
		i.Say(text)
		return
	}
	i.Say(text + " The next message shows that work, as of the last run that ended there.")
	i.Post(&store.Post{Kind: store.DiffPost})
}
