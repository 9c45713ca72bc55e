package store

import (
	"gorm.io/gorm"

	"baton/core"
)

// Issue is one thread.
type Issue struct {
	ID        core.IssueID
	Workspace string
	Number    int
	Title     string
	Status    core.IssueStatus
	Place
	ScheduleID core.ScheduleID // the schedule that opened it, or 0
	Quiet      bool            // its posts are withheld until there is something to report
	LastAgent  string
	Failed     bool  // a run has failed since the last request
	Seq        int64 // counts the changes to its comments
	CostUSD    float64

	NeedsHistory bool // the thread's earlier messages are still to be fetched
	NeedsFiles   bool // so are attachments
	NeedsDrafts  bool // a draft post is still to be written
	Errands      bool // some of that is under way, and runs wait for it

	OpenedAt Time
	ActiveAt Time
}

// Place is a core.Thread as columns. Thread is empty until baton has opened it.
type Place struct {
	Platform core.Platform
	Channel  core.ChannelID
	Thread   core.ThreadID
	Direct   bool
}

// PlaceOf converts t.
func PlaceOf(t core.Thread) Place {
	return Place{t.Channel.Platform, t.Channel.ID, t.ID, t.Direct}
}

// Where converts p back.
func (p Place) Where() core.Thread {
	return core.Thread{Channel: core.Channel{Platform: p.Platform, ID: p.Channel}, ID: p.Thread, Direct: p.Direct}
}

// Ref names the issue within its workspace.
func (i *Issue) Ref() core.IssueRef { return core.IssueRef{Number: i.Number, Title: i.Title} }

func (q Queries) Issue(id core.IssueID) (*Issue, error) {
	return one[Issue](q.db.Where("id = ?", id))
}

// IssueAddress is Issue with only its names and its place filled in.
func (q Queries) IssueAddress(id core.IssueID) (*Issue, error) {
	return one[Issue](q.db.Select("workspace, number, title, platform, channel, thread, direct").Where("id = ?", id))
}

func (q Queries) IssueNumbered(workspace string, number int) (*Issue, error) {
	return one[Issue](q.db.Where("workspace = ? AND number = ?", workspace, number))
}

// IssueIn returns the thread's issue. A direct conversation without threads can
// hold several: then it is the newest that a person opened, if there is one.
func (q Queries) IssueIn(t core.Thread) (*Issue, error) {
	return one[Issue](q.issuesIn(t).Order("schedule_id <> 0, id DESC"))
}

// BusyIssueIn returns the thread's newest issue that is working, or else waiting.
func (q Queries) BusyIssueIn(t core.Thread) (*Issue, error) {
	return one[Issue](q.issuesIn(t).Where("status IN ('working', 'waiting')").Order("status DESC, id DESC"))
}

func (q Queries) issuesIn(t core.Thread) *gorm.DB {
	return q.db.Where("thread = ? AND channel = ? AND platform = ?", t.ID, t.Channel.ID, t.Channel.Platform)
}

func (q Queries) IssuesWithErrands() ([]int64, error) {
	return value[[]int64](q.db.Raw("SELECT id FROM issues WHERE errands"))
}

// ActivePlaces returns where a workspace's issues on a platform were worked on since a time.
func (q Queries) ActivePlaces(workspace string, p core.Platform, since Time) ([]Place, error) {
	return value[[]Place](q.db.Raw(`SELECT platform, channel, thread, direct FROM issues
		WHERE workspace = ? AND status IN ('working', 'waiting', 'open', 'done') AND active_at >= ?
		AND platform = ? AND thread <> ''`, workspace, since, p))
}

func (q Queries) NextIssueNumber(workspace string) (int, error) {
	return value[int](q.db.Raw("SELECT COALESCE(MAX(number), 0) + 1 FROM issues WHERE workspace = ?", workspace))
}

// AddIssue stores i under its workspace's next number.
func (tx *Tx) AddIssue(i *Issue) (err error) {
	if i.Number, err = tx.NextIssueNumber(i.Workspace); err != nil {
		return err
	}
	tx.insert(i)
	return tx.err
}

// SaveIssue writes how i differs from the issue as it is stored.
func (tx *Tx) SaveIssue(stored Issue, i *Issue) {
	amend(tx, &stored, i)
	tx.Notify(IssueChanged, int64(i.ID))
}

// SetThread records the thread that baton opened for an issue.
func (tx *Tx) SetThread(id core.IssueID, thread core.ThreadID) {
	tx.exec("UPDATE issues SET thread = ? WHERE id = ?", thread, id)
	tx.Notify(IssueChanged, int64(id))
}
