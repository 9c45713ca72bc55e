package store

import (
	"cmp"
	"slices"

	"gorm.io/gorm"

	"baton/core"
)

// statuses are in the order that people should see them.
var statuses = []core.IssueStatus{core.Waiting, core.Working, core.Open, core.Done}

// IssueFilter picks issues. An empty Status or Agent matches all.
type IssueFilter struct {
	Workspaces []string
	Status     core.IssueStatus
	Agent      string // it was called on the issue
}

func (f IssueFilter) statuses() []core.IssueStatus {
	if f.Status != "" {
		return []core.IssueStatus{f.Status}
	}
	return statuses
}

func (f IssueFilter) narrow(query *gorm.DB) *gorm.DB {
	if f.Agent == "" {
		return query
	}
	return query.Where("EXISTS (SELECT 1 FROM runs WHERE runs.issue_id = issues.id AND agent = ?)", f.Agent)
}

// Issues lists by status, what waits first, and within that the latest active
// first. Of after, which may be nil, only Status, ActiveAt and ID are read.
func (q Queries) Issues(f IssueFilter, after *Issue, limit int) ([]*Issue, error) {
	ids, few, err := q.fewIssuesOf(f.Agent)
	if err != nil || few && len(ids) == 0 {
		return nil, err
	}
	var page []*Issue
	for _, status := range f.statuses() {
		if len(page) == limit || after != nil && slices.Index(statuses, status) < slices.Index(statuses, after.Status) {
			continue
		}
		// One walk of the index for each workspace: asked together, they would all be sorted.
		var merged []*Issue
		for _, workspace := range f.Workspaces {
			query := f.narrow(q.db.Where("workspace = ? AND status = ?", workspace, status))
			if few { // the empty strings keep SQLite from walking the index
				query = q.db.Where("id IN ? AND workspace || '' = ? AND status || '' = ?", ids, workspace, status)
			}
			if after != nil && status == after.Status {
				query = query.Where("(active_at, id) < (?, ?)", after.ActiveAt, after.ID)
			}
			rows, err := all[Issue](query.Order("active_at DESC, id DESC").Limit(limit - len(page)))
			if err != nil {
				return nil, err
			}
			merged = append(merged, rows...)
		}
		slices.SortFunc(merged, func(a, b *Issue) int { return cmp.Or(cmp.Compare(b.ActiveAt, a.ActiveAt), cmp.Compare(b.ID, a.ID)) })
		page = append(page, merged[:min(len(merged), limit-len(page))]...)
	}
	return page, nil
}

// CommentsBefore returns an issue's comments, newest first, from before one
// (0: from the end). Each body is cut after so many characters; Size is not.
func (q Queries) CommentsBefore(issue core.IssueID, before core.CommentID, characters, limit int) ([]*Comment, error) {
	query := q.db.Select(`id, issue_id, platform, run_id, kind, author, sent_at, edited_at, has_files, decision, dialect, size,
		SUBSTR(body, 1, ?) AS body`, characters).Where("issue_id = ? AND NOT deleted", issue)
	if before != 0 {
		query = query.Where("(sent_at, id) < (SELECT sent_at, id FROM comments WHERE id = ?)", before)
	}
	return all[Comment](query.Order("sent_at DESC, id DESC").Limit(limit))
}

// PostsBefore is CommentsBefore for what baton has said in its own right: it
// leaves out drafts, and posts that only repeat a person's comment.
func (q Queries) PostsBefore(issue core.IssueID, before core.PostID, characters, limit int) ([]*Post, error) {
	query := q.db.Select("id, issue_id, kind, state, run_id, sender, buttons, file, problem, queued_at, SUBSTR(body, 1, ?) AS body", characters).
		Where("issue_id = ? AND state <> 'draft' AND kind NOT IN ('opening', 'mirror')", issue)
	if before != 0 {
		query = query.Where("id < ?", before)
	}
	return all[Post](query.Order("id DESC").Limit(limit))
}

// FirstPostSince returns the id of the issue's first post from a time on, or 0.
func (q Queries) FirstPostSince(issue core.IssueID, since Time) (core.PostID, error) {
	return value[core.PostID](q.db.Raw("SELECT COALESCE(MIN(id), 0) FROM posts WHERE issue_id = ? AND queued_at >= ?", issue, since))
}

// RunsOfRequests is RequestRuns for several status messages.
func (q Queries) RunsOfRequests(issue core.IssueID, status []core.PostID) ([]*Run, error) {
	return all[Run](q.db.Where("issue_id = ? AND status_id IN ?", issue, status).Order("status_id, id"))
}

func (q Queries) Attachment(id int64) (*Attachment, error) {
	return one[Attachment](q.db.Where("id = ?", id))
}

// LastRunID returns the newest run's id, or 0.
func (q Queries) LastRunID() (core.RunID, error) {
	return value[core.RunID](q.db.Raw("SELECT COALESCE(MAX(id), 0) FROM runs"))
}

// RunsAfter returns the runs that follow one, oldest first.
func (q Queries) RunsAfter(id core.RunID, limit int) ([]*Run, error) {
	return all[Run](q.db.Where("id > ?", id).Order("id").Limit(limit))
}

// RunsAmong returns the runs with those ids.
func (q Queries) RunsAmong(ids []core.RunID) ([]*Run, error) {
	return all[Run](q.db.Where("id IN ?", ids))
}

func (q Queries) UnfinishedRunIDs() ([]core.RunID, error) {
	runs := "runs INDEXED BY runs_unfinished"
	if q.Shared() {
		runs = "runs"
	}
	return value[[]core.RunID](q.db.Raw("SELECT id FROM " + runs + " WHERE ended_at = 0"))
}
