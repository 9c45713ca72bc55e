package store

import "baton/core"

// Bookmark is how far baton has read a platform without a gap.
type Bookmark struct {
	Platform  core.Platform
	FirstAt   Time // baton's very first start there: nothing older is caught up on
	ReadUntil Time
}

// OpenBookmark returns the platform's bookmark, placing it at now if there is none.
func (tx *Tx) OpenBookmark(p core.Platform, now Time) (*Bookmark, error) {
	tx.exec("INSERT INTO bookmarks (platform, first_at, read_until) VALUES (?, ?, ?) ON CONFLICT DO NOTHING", p, now, now)
	return tx.Bookmark(p)
}

func (q Queries) Bookmark(p core.Platform) (*Bookmark, error) {
	return one[Bookmark](q.db.Where("platform = ?", p))
}

// MoveBookmark moves it forward, never back.
func (tx *Tx) MoveBookmark(p core.Platform, to Time) {
	tx.exec("UPDATE bookmarks SET read_until = ? WHERE platform = ? AND read_until < ?", to, p, to)
}

// Refusal remembers, without its text, a message that baton turned down, so
// that reading it again under another config neither runs nor answers it.
type Refusal struct {
	Source
	EditedAt  Time
	AuthorID  core.UserID
	Answered  bool
	RefusedAt Time
}

// Refusal returns that of the message as edited then or later: history may give the time less finely than an event.
func (q Queries) Refusal(s Source, editedAt Time) (*Refusal, error) {
	return one[Refusal](q.db.Where("message = ? AND channel = ? AND platform = ? AND edited_at >= ?", s.Message, s.Channel, s.Platform, editedAt))
}

// AnsweredRefusals returns those since a time that got an answer.
func (q Queries) AnsweredRefusals(since Time) ([]*Refusal, error) {
	return all[Refusal](q.db.Where("answered AND refused_at >= ?", since))
}

func (tx *Tx) AddRefusal(r *Refusal) { tx.insert(r) }

func (tx *Tx) ForgetRefusals(before Time) {
	tx.exec("DELETE FROM refusals WHERE refused_at < ?", before)
}
