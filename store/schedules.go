package store

import (
	"gorm.io/gorm"

	"baton/core"
)

// Schedule says when an issue starts.
type Schedule struct {
	ID        core.ScheduleID
	Workspace string
	Number    int
	State     ScheduleState
	DueAt     Time // its next time; 0 unless it is active

	Platform core.Platform
	Channel  core.ChannelID
	Direct   bool

	Agent      string
	Quiet      bool
	SkipMissed bool

	Failures      int    // in a row
	PausedUntil   Time   // an active schedule passes over the times before this
	PausedBecause string // Markdown
	LastRunAt     Time
	AddedAt       Time

	OwnerPlatform core.Platform
	Owner         core.Author `gorm:"serializer:json"` // with the groups that they were in then
	Rule          string      // encoded
	Typed         string      // the rule as it was given
	Prompt        string
}

// ScheduleState says whether a schedule fires.
type ScheduleState string

const (
	Active   ScheduleState = "active"
	Paused   ScheduleState = "paused"
	Finished ScheduleState = "finished" // a one-off whose time has come
	Removed  ScheduleState = "removed"
)

// Place is where the schedule opens its threads.
func (s *Schedule) Place() Place {
	return Place{Platform: s.Platform, Channel: s.Channel, Direct: s.Direct}
}

// Firing is one line of a schedule's history.
type Firing struct {
	ID         int64
	ScheduleID core.ScheduleID
	IssueID    core.IssueID // 0 if it was missed or skipped
	DueAt      Time
	FiredAt    Time
	Outcome    FiringOutcome
	Late       bool
	Manual     bool   // a person ran it
	Note       string // plain text

	IssueNumber int `gorm:"->"`
}

// FiringOutcome is what came of a due time.
type FiringOutcome string

const (
	FiringWorking   FiringOutcome = "working"
	FiringSucceeded FiringOutcome = "succeeded"
	FiringQuiet     FiringOutcome = "quiet" // it had nothing to report
	FiringHeld      FiringOutcome = "held"  // a limit made it wait for a person
	FiringStopped   FiringOutcome = "stopped"
	FiringFailed    FiringOutcome = "failed"
	FiringMissed    FiringOutcome = "missed"  // baton was away
	FiringSkipped   FiringOutcome = "skipped" // baton was there, but could not start it
)

// Schedule finds removed ones too.
func (q Queries) Schedule(id core.ScheduleID) (*Schedule, error) {
	return one[Schedule](q.db.Where("id = ?", id))
}

func (q Queries) schedulesOf(v Viewer) *gorm.DB {
	return v.narrow(q.db.Model(&Schedule{})).Where("state IN ('active', 'paused', 'finished')")
}

func (q Queries) ScheduleNumbered(v Viewer, number int) (*Schedule, error) {
	return one[Schedule](v.narrow(q.db).Where("number = ? AND state <> 'removed'", number))
}

// Schedules returns a page of them by number, the finished ones last, and how many there are.
func (q Queries) Schedules(v Viewer, offset, limit int) ([]*Schedule, int, error) {
	total, err := value[int](q.schedulesOf(v).Select("COUNT(*)"))
	if err != nil {
		return nil, 0, err
	}
	page, err := all[Schedule](q.schedulesOf(v).Order("state = 'finished', number").Offset(offset).Limit(limit))
	return page, total, err
}

// SchedulesMatching returns those whose number starts with the text, or whose agent or prompt holds it.
func (q Queries) SchedulesMatching(v Viewer, text string, limit int) ([]*Schedule, error) {
	return all[Schedule](q.schedulesOf(v).
		Where("(instr(CAST(number AS TEXT), ?) = 1 OR instr(lower(agent || ' ' || prompt), lower(?)) > 0)", text, text).
		Order("state = 'finished', number").Limit(limit))
}

// LiveSchedules counts a workspace's active and paused schedules.
func (q Queries) LiveSchedules(workspace string) (int, error) {
	return value[int](q.db.Raw("SELECT COUNT(*) FROM schedules WHERE workspace = ? AND state IN ('active', 'paused')", workspace))
}

// Twin returns an active schedule that does what s does, with the same rule, or
// with one that was typed the same way since a time.
func (q Queries) Twin(s *Schedule, since Time) (*Schedule, error) {
	return one[Schedule](q.db.Where(`workspace = ? AND state = 'active' AND platform = ? AND channel = ? AND agent = ?
		AND quiet = ? AND skip_missed = ? AND (rule = ? OR typed = ? AND added_at >= ?) AND prompt = ?`,
		s.Workspace, s.Platform, s.Channel, s.Agent, s.Quiet, s.SkipMissed, s.Rule, s.Typed, since, s.Prompt))
}

// NextSchedule returns the one that is due first.
func (q Queries) NextSchedule() (*Schedule, error) {
	return one[Schedule](q.db.Where("due_at > 0").Order("due_at, id"))
}

// ActiveSchedules returns those of all workspaces, with only their ids, places, agents and owners.
func (q Queries) ActiveSchedules() ([]*Schedule, error) {
	return all[Schedule](q.db.Select("id, workspace, platform, channel, direct, agent, owner_platform, owner").Where("due_at > 0"))
}

// AddSchedule stores s under its workspace's next number.
func (tx *Tx) AddSchedule(s *Schedule) error {
	last, err := value[int](tx.db.Raw("SELECT COALESCE(MAX(number), 0) FROM schedules WHERE workspace = ?", s.Workspace))
	if err != nil {
		return err
	}
	s.Number = last + 1
	tx.insert(s)
	tx.Notify(SchedulesChanged, int64(s.ID))
	return tx.err
}

// SaveSchedule writes all of s.
func (tx *Tx) SaveSchedule(s *Schedule) {
	tx.update(s, "*")
	tx.Notify(SchedulesChanged, int64(s.ID))
}

// ClaimDueTime moves s on to its next time, and reports false if the one that it was read with is gone.
func (tx *Tx) ClaimDueTime(s *Schedule, next Time) bool {
	claimed := tx.affects("UPDATE schedules SET due_at = ? WHERE id = ? AND due_at = ?", next, s.ID, s.DueAt)
	s.DueAt = next
	return claimed
}

// Firings returns a schedule's history, newest first.
func (q Queries) Firings(id core.ScheduleID, limit int) ([]*Firing, error) {
	return all[Firing](q.firingsOf(id).Limit(limit))
}

func (q Queries) firingsOf(id core.ScheduleID) *gorm.DB {
	return q.db.Select("*, COALESCE((SELECT number FROM issues WHERE issues.id = issue_id), 0) AS issue_number").
		Where("schedule_id = ?", id).Order("id DESC")
}

// LastOpening returns the schedule's latest firing that opened an issue.
func (q Queries) LastOpening(id core.ScheduleID) (*Firing, error) {
	return one[Firing](q.firingsOf(id).Where("issue_id <> 0"))
}

// WorkingSchedules returns the ids of those that have a firing with no outcome yet.
func (q Queries) WorkingSchedules() ([]int64, error) {
	return value[[]int64](q.db.Raw("SELECT schedule_id FROM firings WHERE outcome = 'working'"))
}

// RefusedOpening returns the post that was to make the issue's thread, if the platform refused it.
func (q Queries) RefusedOpening(issue core.IssueID) (*Post, error) {
	return one[Post](q.db.Where("issue_id = ? AND kind = 'opening' AND problem <> ''", issue))
}

func (tx *Tx) AddFiring(f *Firing)  { tx.insert(f) }
func (tx *Tx) SaveFiring(f *Firing) { tx.update(f, "outcome", "note") }

// TrimFirings keeps a schedule's newest firings, and the last one that opened an issue.
func (tx *Tx) TrimFirings(id core.ScheduleID, keep int) {
	tx.exec(`DELETE FROM firings WHERE schedule_id = ?
		AND id <= (SELECT id FROM firings WHERE schedule_id = ? ORDER BY id DESC LIMIT 1 OFFSET ?)
		AND id <> COALESCE((SELECT id FROM firings WHERE schedule_id = ? AND issue_id <> 0 ORDER BY id DESC LIMIT 1), 0)`, id, id, keep, id)
}

func (tx *Tx) ForgetFirings(id core.ScheduleID) {
	tx.exec("DELETE FROM firings WHERE schedule_id = ?", id)
}
