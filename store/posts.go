package store

import (
	"cmp"
	"crypto/rand"

	"baton/core"
)

// Post is a row of the outbox: something that baton owes the chat, or has said.
type Post struct {
	ID      core.PostID
	IssueID core.IssueID // 0 if it belongs to no issue
	Kind    PostKind
	State   PostState
	Nonce   string // random, so that it can be recognised in the chat
	Place          // only without an issue

	RunID   core.RunID // the run that it reports on, or 0
	Sender  string     // an agent, or "" for baton
	Notify  core.UserID
	Buttons []core.Button `gorm:"serializer:json"`
	File    string        // the path of a file to upload

	PartsSent     int
	Message       core.MessageID // of the last part sent
	Revision      int            // rises when the message needs an edit
	ShownRevision int
	Problem       string // why it was refused
	QueuedAt      Time
	Body          string // Markdown; a status message is written from its runs instead
}

// PostKind says what a post is for.
type PostKind string

const (
	OpeningPost PostKind = "opening" // makes the issue's thread
	MirrorPost  PostKind = "mirror"  // repeats a comment that was written elsewhere
	StatusPost  PostKind = "status"
	ReplyPost   PostKind = "reply"
	FilePost    PostKind = "file"
	NoticePost  PostKind = "notice"
	WhyPost     PostKind = "why"
	DiffPost    PostKind = "diff"
)

// PostState says how far a post has come.
type PostState string

const (
	Draft    PostState = "draft"    // its body is still to be written
	Withheld PostState = "withheld" // its issue is quiet
	Pending  PostState = "pending"
	Sent     PostState = "sent"
	Refused  PostState = "refused"
)

const nonceLength = 14

func (q Queries) Post(id core.PostID) (*Post, error) { return one[Post](q.db.Where("id = ?", id)) }

// Lane names the posts that must keep their order: it is the issue's id. A post
// without an issue waits for no other, and has a lane of its own below zero.
func (p *Post) Lane() int64 { return cmp.Or(int64(p.IssueID), -int64(p.ID)) }

// NextPost returns the lane's oldest pending post.
func (q Queries) NextPost(lane int64) (*Post, error) {
	if lane < 0 {
		return one[Post](q.db.Where("state = 'pending' AND id = ?", -lane))
	}
	return one[Post](q.db.Where("state = 'pending' AND issue_id = ?", lane).Order("id"))
}

// FirstPendingPosts returns the oldest pending post of each lane, with only the ids filled in.
func (q Queries) FirstPendingPosts() ([]*Post, error) {
	return all[Post](q.db.Select("issue_id, MIN(id) AS id").Where("state = 'pending'").Group("issue_id, CASE WHEN issue_id = 0 THEN id END"))
}

// OutdatedPosts returns the posts that need an edit.
func (q Queries) OutdatedPosts() ([]int64, error) {
	return value[[]int64](q.db.Raw("SELECT id FROM posts WHERE state = 'sent' AND revision > shown_revision"))
}

func (q Queries) DraftPosts(issue core.IssueID) ([]*Post, error) {
	return all[Post](q.db.Where("issue_id = ? AND state = 'draft'", issue).Order("id"))
}

// AddPost puts p into the outbox.
func (tx *Tx) AddPost(p *Post) {
	p.Nonce = rand.Text()[:nonceLength]
	tx.insert(p)
	tx.Notify(PostQueued, p.Lane())
}

// CompleteDraft replaces a draft with p, at the end of the outbox: nothing may
// slip in ahead of a post that is on its way.
func (tx *Tx) CompleteDraft(p Post) {
	if !tx.affects("DELETE FROM posts WHERE id = ? AND state = 'draft'", p.ID) {
		return // another machine has completed it
	}
	p.ID, p.State = 0, Pending
	tx.AddPost(&p)
}

// ReleasePosts makes an issue's withheld posts pending.
func (tx *Tx) ReleasePosts(issue core.IssueID) {
	tx.exec("UPDATE posts SET state = 'pending' WHERE issue_id = ? AND state = 'withheld'", issue)
	tx.Notify(PostQueued, int64(issue))
}

// SaveDelivery records how far the sending of p has come, unless another machine has come further.
func (tx *Tx) SaveDelivery(p *Post) {
	tx.exec(`UPDATE posts SET state = ?, parts_sent = ?, message = ?, shown_revision = ?, problem = ?
		WHERE id = ? AND state = 'pending' AND parts_sent <= ?`, p.State, p.PartsSent, p.Message, p.ShownRevision, p.Problem, p.ID, p.PartsSent)
	if p.State == Refused {
		tx.Notify(IssueChanged, int64(p.IssueID))
	}
}

// RevisePost asks for the post to be edited.
func (tx *Tx) RevisePost(id core.PostID) {
	tx.exec("UPDATE posts SET revision = revision + 1 WHERE id = ?", id)
	tx.Notify(PostRevised, int64(id))
}

// ClosePost replaces a post's text, and takes its buttons away.
func (tx *Tx) ClosePost(id core.PostID, body string) {
	tx.exec("UPDATE posts SET body = ?, buttons = NULL WHERE id = ?", body, id)
	tx.RevisePost(id)
}

// MarkShown records that the chat shows that revision of the post.
func (tx *Tx) MarkShown(id core.PostID, revision int) {
	tx.exec("UPDATE posts SET shown_revision = ? WHERE id = ?", revision, id)
}

// RetireButton takes the buttons off the issue's notices that have one for the action.
func (tx *Tx) RetireButton(issue core.IssueID, action string) error {
	ids, err := value[[]core.PostID](tx.db.Raw(`UPDATE posts SET buttons = NULL
		WHERE issue_id = ? AND kind = 'notice' AND buttons LIKE ? RETURNING id`, issue, `%"`+action+`"%`))
	for _, id := range ids {
		tx.RevisePost(id)
	}
	return err
}
