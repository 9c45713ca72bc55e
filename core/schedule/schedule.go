// Package schedule opens issues when they are due. A due time is claimed in
// the transaction that opens its issue, so it fires once, whatever restarts.
// Book is what people do with schedules, from any platform; Clock fires them.
package schedule

import (
	"fmt"
	"time"

	"baton/core/schedule/when"
	"baton/store"
)

// Limits.
const (
	MaxSchedules   = 1000 // active and paused, per workspace
	MaxPromptBytes = 16 << 10
	HistoryLength  = 100 // firings kept per schedule
	MostFailures   = 5   // in a row, at which a schedule pauses
)

const timesShown = 3

// Schedule is a stored schedule as people are shown it.
type Schedule struct {
	*store.Schedule
	Plan
	Last *store.Firing // the newest line of its history, or nil
}

// Plan is a rule as people are shown it.
type Plan struct {
	Words string // "every weekday at 09:00"
	Zone  *time.Location
	Next  []time.Time // up to three, in Zone; none unless the schedule is active
}

func planOf(rule when.Rule, first time.Time) Plan {
	plan := Plan{Words: rule.String(), Zone: rule.Zone()}
	for at := first; !at.IsZero() && len(plan.Next) < timesShown; at = rule.Next(at) {
		plan.Next = append(plan.Next, at.In(plan.Zone))
	}
	return plan
}

func view(q store.Queries, s *store.Schedule) (*Schedule, error) {
	shown := &Schedule{Schedule: s, Plan: Plan{Words: "at a time that cannot be read", Zone: time.UTC}}
	if rule, err := when.Decode(s.Rule); err == nil {
		shown.Plan = planOf(rule, s.DueAt.Time())
	}
	newest, err := q.Firings(s.ID, 1)
	if len(newest) > 0 {
		shown.Last = newest[0]
	}
	return shown, err
}

// Moment writes a time of a schedule, in its zone.
func Moment(t time.Time, zone *time.Location) string {
	if t = t.In(zone); t.Second() != 0 {
		return t.Format("Mon 2 Jan 2006 15:04:05")
	}
	return t.Format("Mon 2 Jan 2006 15:04")
}

// Error is a request that was turned down. Any other error of a Book is the database's.
type Error struct {
	Kind ErrorKind
	Text string // Markdown, with the cause and the cure
}

func (e *Error) Error() string { return e.Text }

// ErrorKind sorts Errors as an API's status codes do.
type ErrorKind int

const (
	Invalid ErrorKind = iota
	NotFound
	NotAllowed
	Conflict // not in the state that things are in now
)

func refuse(kind ErrorKind, format string, values ...any) error {
	return &Error{kind, fmt.Sprintf(format, values...)}
}
