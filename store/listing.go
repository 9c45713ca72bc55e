package store

import (
	"gorm.io/gorm"

	"baton/core"
)

// Viewer narrows a list to one workspace, and leaves out other people's direct conversations.
type Viewer struct {
	Workspace string
	From      core.Channel // the one direct conversation that is shown
	SeesAll   bool
}

func (v Viewer) narrow(db *gorm.DB) *gorm.DB {
	db = db.Where("workspace = ?", v.Workspace)
	if v.SeesAll {
		return db
	}
	return db.Where("(NOT direct OR platform = ? AND channel = ?)", v.From.Platform, v.From.ID)
}

// IssuesByStatus returns a page of the issues that have something to show, the latest activity first.
func (q Queries) IssuesByStatus(v Viewer, status core.IssueStatus, offset, limit int) ([]*Issue, error) {
	return all[Issue](v.narrow(q.db).Where("status = ? AND NOT quiet", status).Order("active_at DESC, id DESC").Offset(offset).Limit(limit))
}

// Undelivered is a post that a platform refused.
type Undelivered struct {
	IssueNumber int // 0 if it belongs to no issue
	Place
	Sender   string
	Problem  string
	QueuedAt Time
}

// refusalsRead bounds the work of UndeliveredPosts, however many there are.
const refusalsRead = 500

// UndeliveredPosts returns the first refused post of each issue since a time,
// newest first: the later ones mostly follow from it. A post without an issue
// counts if it was meant for the viewer's channel.
func (q Queries) UndeliveredPosts(v Viewer, since Time, limit int) ([]*Undelivered, error) {
	refused := q.db.Raw(`SELECT p.id, COALESCE(i.number, 0) AS issue_number, COALESCE(i.workspace, ?) AS workspace,
			COALESCE(i.platform, p.platform) AS platform, COALESCE(i.channel, p.channel) AS channel,
			COALESCE(i.thread, p.thread) AS thread, COALESCE(i.direct, p.direct) AS direct, p.sender, p.problem, p.queued_at,
			ROW_NUMBER() OVER (PARTITION BY p.issue_id ORDER BY p.id) AS nth
		FROM (SELECT id, issue_id, platform, channel, thread, direct, sender, problem, queued_at
			FROM posts WHERE state = 'refused' ORDER BY id DESC LIMIT ?) p
		LEFT JOIN issues i ON i.id = p.issue_id
		WHERE p.queued_at >= ? AND (p.issue_id <> 0 OR p.platform = ? AND p.channel = ?)`, v.Workspace, refusalsRead, since, v.From.Platform, v.From.ID)
	return all[Undelivered](v.narrow(q.db.Table("(?) AS refused", refused)).Where("nth = 1").Order("id DESC").Limit(limit))
}
