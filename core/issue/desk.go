// Package issue holds the rules by which an issue changes: what a comment
// starts, what a result hands off, what a control does, and what the thread is
// told. Each change happens inside one transaction, so it happens whole or not
// at all. Nothing here calls a chat platform or an agent.
package issue

import (
	"fmt"
	"slices"
	"time"

	"baton/core"
	"baton/core/markdown"
	"baton/core/secret"
	"baton/store"
)

// Desk is where issues are changed.
type Desk struct {
	Store   *store.Store
	Team    func() *core.Team
	Secrets *secret.Masker

	// Claim lets the workers take runs in the transaction that makes them
	// possible, so that no second commit stands between a call and its start.
	Claim func(*Change) error
}

// Change is one transaction at the desk.
type Change struct {
	*store.Tx
	Team *core.Team
	Now  time.Time

	secrets   *secret.Masker
	issues    []*Issue
	claimable bool // a run became ready, or a worker free
}

// Issue is an issue while a Change works on it.
type Issue struct {
	*store.Issue
	Config *core.Workspace // nil if the workspace has left the config

	change  *Change
	saved   store.Issue
	runs    []*store.Run             // the unfinished ones, in the order called
	touched []*store.Run             // to be saved
	stored  map[core.RunID]store.Run // the runs as the database has them
	fresh   core.PostID              // a status message made in this change
}

// Do runs change in a transaction, then brings each issue that it touched to rest.
func (d *Desk) Do(change func(*Change) error) error { return d.Store.Write(d.Transaction(change)) }

// Transaction returns what Do writes.
func (d *Desk) Transaction(change func(*Change) error) func(*store.Tx) error {
	return func(tx *store.Tx) error {
		c := &Change{Tx: tx, Team: d.Team(), Now: time.Now(), secrets: d.Secrets}
		if err := change(c); err != nil {
			return err
		}
		c.Flush()
		if c.claimable && d.Claim != nil {
			if err := d.Claim(c); err != nil {
				return err
			}
			c.Flush()
		}
		for _, i := range c.issues {
			i.save()
		}
		return nil
	}
}

// On is Do for one issue.
func (d *Desk) On(id core.IssueID, change func(*Issue) error) error {
	return d.Do(func(c *Change) error {
		i, err := c.Load(id)
		if err != nil {
			return err
		}
		return change(i)
	})
}

// Load returns the issue with that id.
func (c *Change) Load(id core.IssueID) (*Issue, error) {
	if i := c.loaded(id); i != nil {
		return i, nil
	}
	row, err := c.Issue(id)
	if err != nil {
		return nil, err
	}
	if row == nil {
		return nil, fmt.Errorf("there is no issue with id %d", id)
	}
	return c.Adopt(row)
}

// Adopt is Load for a row that this transaction has read already.
func (c *Change) Adopt(row *store.Issue) (*Issue, error) {
	if i := c.loaded(row.ID); i != nil {
		return i, nil
	}
	runs, err := c.UnfinishedRuns(row.ID)
	return c.track(row, runs), err
}

const titleLength = 80

func (c *Change) title(words string) string { return markdown.Line(c.secrets.Safe(words), titleLength) }

// Open adds an issue. The caller gives its Title, its Place, and any flags.
func (c *Change) Open(w *core.Workspace, row store.Issue) (*Issue, error) {
	row.Workspace, row.Status = w.Name, core.Open
	row.Title = c.title(row.Title)
	row.OpenedAt, row.ActiveAt = c.now(), c.now()
	if err := c.AddIssue(&row); err != nil {
		return nil, err
	}
	return c.track(&row, nil), nil
}

// Tell posts a notice in a thread that has no issue.
func (c *Change) Tell(t core.Thread, text string) {
	c.AddPost(&store.Post{Kind: store.NoticePost, State: store.Pending, Place: store.PlaceOf(t), Body: text, QueuedAt: c.now()})
}

// Flush writes the runs that changed, so that queries see them.
func (c *Change) Flush() {
	for _, i := range c.issues {
		i.flush()
	}
}

// Day is today in the team's zone, as the daily totals name it.
func (c *Change) Day() string { return c.Now.In(c.Team.Zone).Format(time.DateOnly) }

func (c *Change) now() store.Time { return store.At(c.Now) }

func (c *Change) loaded(id core.IssueID) *Issue {
	if at := slices.IndexFunc(c.issues, func(i *Issue) bool { return i.ID == id }); at >= 0 {
		return c.issues[at]
	}
	return nil
}

func (c *Change) track(row *store.Issue, runs []*store.Run) *Issue {
	i := &Issue{Issue: row, Config: c.Team.Workspace(row.Workspace), change: c, saved: *row, runs: runs, stored: map[core.RunID]store.Run{}}
	for _, r := range runs {
		i.stored[r.ID] = *r
	}
	c.issues = append(c.issues, i)
	return i
}

// Tx is the change that the issue is part of.
func (i *Issue) Tx() *Change { return i.change }
