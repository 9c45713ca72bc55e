package store

import "baton/core"

// Comment is one message in an issue, with the routing decision made on it.
type Comment struct {
	ID      core.CommentID
	IssueID core.IssueID
	Seq     int64 // the issue's Seq when it was last added or edited
	Source
	RunID    core.RunID // the run whose result it is, or 0
	Kind     core.AuthorKind
	AuthorID core.UserID
	Author   string
	SentAt   Time
	EditedAt Time
	Deleted  bool
	HasFiles bool

	Called   []string       `gorm:"serializer:json"` // every agent that any version of it has called
	Decision *core.Decision `gorm:"serializer:json"` // nil if it was only fetched as context
	Dialect  core.Dialect
	Marks    []core.Mark `gorm:"serializer:json"`
	Size     int         // of Body, in bytes
	Body     string
}

// Source is the platform's name for a message. It is empty for an agent's result.
type Source struct {
	Platform core.Platform
	Channel  core.ChannelID
	Message  core.MessageID
}

// Text returns the comment as it was written.
func (c *Comment) Text() core.Text {
	return core.Text{Body: c.Body, Dialect: c.Dialect, Marks: c.Marks}
}

// SetText is the inverse of Text.
func (c *Comment) SetText(t core.Text) {
	c.Body, c.Dialect, c.Marks, c.Size = t.Body, t.Dialect, t.Marks, len(t.Body)
}

// Follows reports whether c is that comment, or was stored or edited after it.
func (c *Comment) Follows(other *Comment) bool { return c.ID >= other.ID || c.Seq > other.Seq }

func (q Queries) Comment(id core.CommentID) (*Comment, error) {
	return one[Comment](q.db.Where("id = ?", id))
}

func (q Queries) CommentFrom(s Source) (*Comment, error) {
	return one[Comment](q.db.Where("message <> '' AND message = ? AND channel = ? AND platform = ?", s.Message, s.Channel, s.Platform))
}

// OpeningComment returns the id of the comment that an issue was opened with.
func (q Queries) OpeningComment(issue core.IssueID) (core.CommentID, error) {
	return value[core.CommentID](q.db.Raw("SELECT MIN(id + 0) FROM comments WHERE issue_id = ?", issue)) // + 0: by the issue's index
}

// CommentsAfter returns up to limit of an issue's comments that follow after
// (nil: from the start) in the order they were written.
func (q Queries) CommentsAfter(issue core.IssueID, after *Comment, limit int) ([]*Comment, error) {
	query := q.db.Where("issue_id = ? AND NOT deleted", issue)
	if after != nil {
		query = query.Where("(sent_at, id) > (?, ?)", after.SentAt, after.ID)
	}
	return all[Comment](query.Order("sent_at, id").Limit(limit))
}

// LatestComments returns up to limit of an issue's comments, newest first.
func (q Queries) LatestComments(issue core.IssueID, limit int) ([]*Comment, error) {
	return all[Comment](q.db.Where("issue_id = ? AND NOT deleted", issue).Order("sent_at DESC, id DESC").Limit(limit))
}

// EachChange visits the comments whose Seq is in (after, until], the highest
// first, for as long as visit returns true. Only one is in memory at a time.
func (q Queries) EachChange(issue core.IssueID, after, until int64, visit func(*Comment) bool) error {
	rows, err := q.db.Model(&Comment{}).Omit("marks", "decision").
		Where("issue_id = ? AND seq > ? AND seq <= ? AND NOT deleted", issue, after, until).Order("seq DESC").Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var c Comment
		if err := q.db.ScanRows(rows, &c); err != nil {
			return err
		}
		if !visit(&c) {
			break
		}
	}
	return rows.Err()
}

// SaveComment adds c, or writes all that can change about it.
func (tx *Tx) SaveComment(c *Comment) {
	if c.ID == 0 {
		tx.insert(c)
		return
	}
	tx.update(c, "seq", "kind", "edited_at", "deleted", "called", "decision", "marks", "size", "body")
}

// Attachment is a file on a comment. Until it has been fetched, it has neither Path nor Problem.
type Attachment struct {
	ID        int64
	IssueID   core.IssueID
	CommentID core.CommentID
	Platform  core.Platform
	Name      string
	Size      int64
	Ref       string
	Path      string
	Problem   string
}

func (q Queries) Attachments(c *Comment) ([]*Attachment, error) {
	if !c.HasFiles || c.Deleted {
		return nil, nil
	}
	return all[Attachment](q.db.Where("issue_id = ? AND comment_id = ?", c.IssueID, c.ID).Order("id"))
}

// UnfetchedAttachments returns those of comments that are still there: the newest first, but outsiders' last.
func (q Queries) UnfetchedAttachments(issue core.IssueID) ([]*Attachment, error) {
	return all[Attachment](q.db.Select("attachments.*").Joins("JOIN comments ON comments.id = comment_id AND NOT deleted").
		Where("attachments.issue_id = ? AND path = '' AND problem = ''", issue).Order("kind = 'outsider', attachments.id DESC"))
}

func (tx *Tx) AddAttachment(a *Attachment) { tx.insert(a) }

// SaveAttachment records how fetching a went, unless it was withdrawn meanwhile.
func (tx *Tx) SaveAttachment(a *Attachment) {
	if !tx.affects("UPDATE attachments SET path = ?, problem = ? WHERE id = ? AND problem = ''", a.Path, a.Problem, a.ID) {
		tx.Notify(IssueReworded, int64(a.IssueID))
	}
}

// WithdrawAttachments leaves only the ids of a deleted comment's, by which each machine finds its files.
func (tx *Tx) WithdrawAttachments(c *Comment) {
	tx.exec("UPDATE attachments SET name = '', size = 0, ref = '', path = '', problem = 'deleted' WHERE issue_id = ? AND comment_id = ?", c.IssueID, c.ID)
}

func (q Queries) WithdrawnAttachments(issue core.IssueID) ([]int64, error) {
	return value[[]int64](q.db.Raw("SELECT id FROM attachments WHERE issue_id = ? AND problem = 'deleted'", issue))
}
