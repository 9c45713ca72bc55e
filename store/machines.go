package store

import (
	"fmt"
	"time"

	"gorm.io/gorm"

	"baton/core"
)

// Machine is one baton process, with its data folder, on a shared database.
// Nothing in this file works on SQLite.
type Machine struct {
	Name    string
	Life    string // random for each start
	Serves  bool   // it talks to the chat
	Leads   bool   // it is the one that posts
	Workers int
	Agents  []string `gorm:"serializer:json"` // each written "workspace/agent"

	Present bool          `gorm:"->"` // its lease runs
	Unseen  time.Duration `gorm:"->"` // since it last renewed that
	Running int           `gorm:"->"`
}

// Summary says what the machine does, in plain text.
func (m *Machine) Summary() string {
	text := fmt.Sprintf("%d of %d workers busy", m.Running, m.Workers)
	switch {
	case !m.Present:
		return fmt.Sprint("last seen ", m.Unseen.Round(time.Second), " ago")
	case m.Leads:
		return text + ", listens and posts"
	case m.Serves:
		return text + ", listens"
	}
	return text
}

// Machines returns all that are known, by name.
func (q Queries) Machines() ([]*Machine, error) {
	return all[Machine](q.db.Select(`*, lease_until > now_ms() AS present, (now_ms() - seen_at) * 1000000 AS unseen,
		(SELECT COUNT(*) FROM runs WHERE state = 'running' AND machine = name) AS running`).Order("name"))
}

// PutMachine records m as present for the length of a lease; for 0, as gone.
// It leaves who leads as it is.
func (tx *Tx) PutMachine(m *Machine, lease time.Duration) {
	tx.exec(`INSERT INTO machines VALUES (?, '', FALSE, FALSE, 0, '[]', 0, 0) ON CONFLICT DO NOTHING`, m.Name)
	tx.write(func(db *gorm.DB) *gorm.DB {
		return db.Where("name = ?", m.Name).Select("life", "serves", "workers", "agents").Updates(m)
	})
	tx.exec("UPDATE machines SET seen_at = now_ms(), lease_until = now_ms() + ? WHERE name = ?", lease.Milliseconds(), m.Name)
}

// SetLeader makes the named machine the only one that leads; for "", none does.
func (tx *Tx) SetLeader(name string) {
	tx.exec("UPDATE machines SET leads = FALSE WHERE leads")
	tx.exec("UPDATE machines SET leads = TRUE WHERE name = ?", name)
}

// ForgetMachines deletes those that have been away for so long.
func (tx *Tx) ForgetMachines(unseen time.Duration) {
	tx.exec("DELETE FROM machines WHERE seen_at < now_ms() - ?", unseen.Milliseconds())
}

// Pin returns the machine that holds the issue's folder and conversations, or "".
func (q Queries) Pin(issue core.IssueID) (string, error) {
	return value[string](q.db.Raw("SELECT machine FROM pins WHERE issue_id = ?", issue))
}

func (tx *Tx) Unpin(issue core.IssueID) { tx.exec("DELETE FROM pins WHERE issue_id = ?", issue) }

// Lease gives a run that has just started to a machine, and pins its issue there.
func (tx *Tx) Lease(r *Run, machine string, lease time.Duration) {
	tx.exec(`WITH pinned AS (INSERT INTO pins VALUES (?, ?) ON CONFLICT DO NOTHING)
		UPDATE runs SET machine = ?, lease_until = now_ms() + ?, stranded = FALSE WHERE id = ?`,
		r.IssueID, machine, machine, lease.Milliseconds(), r.ID)
}

// Renew extends the lease on an attempt, and reports false if the attempt is over.
func (tx *Tx) Renew(r *Run, lease time.Duration) bool {
	return tx.affects("UPDATE runs SET lease_until = now_ms() + ? WHERE id = ? AND state = 'running' AND starts = ?", lease.Milliseconds(), r.ID, r.Starts)
}

func (q Queries) RunsOn(machine string) ([]*Run, error) {
	return all[Run](q.db.Where("state = 'running' AND machine = ?", machine).Order("id"))
}

// ExpiredRuns returns those whose lease has run out.
func (q Queries) ExpiredRuns() ([]*Run, error) {
	return all[Run](q.db.Where("state = 'running' AND lease_until < now_ms()").Order("id"))
}

// NextRunFor is NextRun for a machine that has these agents. It takes no run of
// an issue that is pinned elsewhere or is among the busy ones, and goes round to the first workspace.
func (q Queries) NextRunFor(machine string, agents []string, busy []core.IssueID, afterWorkspace string, now Time) (*Run, error) {
	return one[Run](q.db.Raw(`SELECT * FROM runs WHERE state = 'queued' AND ready AND not_before <= ?
		AND workspace || '/' || agent IN ? AND issue_id NOT IN ?
		AND COALESCE((SELECT machine FROM pins WHERE pins.issue_id = runs.issue_id), ?) = ?
		ORDER BY workspace <= ?, workspace, id LIMIT 1`, now, agents, append(busy, 0), machine, machine, afterWorkspace))
}

// ReadyRun is a run that needs only a worker.
type ReadyRun struct {
	ID        core.RunID
	IssueID   core.IssueID
	Workspace string
	Agent     string
	QueuedAt  Time
	Pin       string
	Stranded  bool // its thread has been told that no worker can take it
}

func (q Queries) ReadyRuns(now Time) ([]*ReadyRun, error) {
	return value[[]*ReadyRun](q.db.Raw(`SELECT id, issue_id, workspace, agent, queued_at, stranded, COALESCE(pins.machine, '') AS pin
		FROM runs LEFT JOIN pins USING (issue_id) WHERE state = 'queued' AND ready AND not_before <= ? ORDER BY id`, now))
}

// RoomElsewhere reports whether the run still needs a worker, and a machine other than the named one has one free.
func (q Queries) RoomElsewhere(run core.RunID, machine string) (bool, error) {
	return value[bool](q.db.Raw(`SELECT EXISTS (SELECT FROM runs r, machines m WHERE r.id = ? AND r.state = 'queued' AND r.ready
		AND m.name <> ? AND m.lease_until > now_ms() AND m.name = COALESCE((SELECT machine FROM pins WHERE issue_id = r.issue_id), m.name)
		AND m.workers > (SELECT COUNT(*) FROM runs WHERE state = 'running' AND machine = m.name))`, run, machine))
}

func (tx *Tx) MarkStranded(run core.RunID) {
	tx.exec("UPDATE runs SET stranded = TRUE WHERE id = ?", run)
}

const (
	seenFor = 24 * time.Hour
	seeOnce = `WITH old AS (DELETE FROM interactions WHERE added_at < now_ms() - ?)
		INSERT INTO interactions VALUES (?, now_ms()) ON CONFLICT DO NOTHING`
)

// FirstToSee reports true to only one of the machines that were all sent an interaction.
func (s *Store) FirstToSee(interaction string) (bool, error) {
	added := s.db.Exec(seeOnce, seenFor.Milliseconds(), interaction)
	return added.RowsAffected > 0, added.Error
}

// NoteTalk remembers for a day that a message was let go in a thread without an issue.
// Another machine may be about to store the message that opens one. On SQLite it does nothing.
func (tx *Tx) NoteTalk(t core.Thread) {
	if tx.Shared() {
		tx.exec(seeOnce, seenFor.Milliseconds(), talkIn(t))
	}
}

// HadTalk reports whether NoteTalk was called for the thread.
func (q Queries) HadTalk(t core.Thread) (bool, error) {
	if !q.Shared() {
		return false, nil
	}
	return value[bool](q.db.Raw("SELECT EXISTS (SELECT FROM interactions WHERE id = ?)", talkIn(t)))
}

func talkIn(t core.Thread) string {
	return fmt.Sprintf("%s/%s/%s", t.Channel.Platform, t.Channel.ID, t.ID)
}
