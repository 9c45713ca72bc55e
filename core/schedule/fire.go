package schedule

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/markdown"
	"baton/core/schedule/when"
	"baton/store"
)

const (
	lateAfter   = time.Minute // beyond this, baton was asleep and not merely busy
	missedShown = 24          // missed times that get a line of history each
	promptShown = 600         // bytes, so that the opening post is one message
)

// fire deals with all of a schedule's times that have come. baton has been up since upSince.
func fire(c *issue.Change, s *store.Schedule, upSince time.Time) error {
	if err := settle(c, s); err != nil || s.State != store.Active {
		return err
	}
	rule, why := fitness(c.Team, s)
	if why != "" {
		suspend(c, s, why)
		return nil
	}
	first := s.DueAt.Time()
	if !c.ClaimDueTime(s, store.At(rule.Next(c.Now))) {
		return fmt.Errorf("schedule %d changed while it was fired", s.ID)
	}
	if s.PausedUntil = 0; s.DueAt == 0 {
		s.State = store.Finished
	}
	defer c.SaveSchedule(s)

	times, whole := timesUntil(rule, first, c.Now)
	due := times[len(times)-1]
	if !whole {
		record(c, s, &store.Firing{DueAt: store.At(first), Outcome: store.FiringMissed, Note: "baton was away from then on; not every time is listed"})
	}
	for _, missed := range times[:len(times)-1] {
		record(c, s, &store.Firing{DueAt: store.At(missed), Outcome: store.FiringMissed, Note: "baton was away"})
	}
	f := &store.Firing{DueAt: store.At(due), Late: due.Before(upSince) || c.Now.Sub(due) > lateAfter}
	if f.Late && s.SkipMissed {
		f.Outcome, f.Note = store.FiringMissed, "baton was away"
		record(c, s, f)
		announce(c, s, &store.Post{Body: fmt.Sprintf("Schedule %d did not run: baton was away when it was due, last on %s (%s), and it is set to skip missed times.",
			s.Number, Moment(due, rule.Zone()), markdown.Escape(rule.Zone().String()))})
		return nil
	}
	busy, err := obstacle(c, s)
	switch {
	case err != nil:
		return err
	case busy.why != "":
		return skip(c, s, f, busy)
	}
	return open(c, s, rule, f)
}

// timesUntil returns first and the rule's later times up to now, or only the
// last of them. It looks back from now, so that years away cost no more than days.
func timesUntil(rule when.Rule, first, now time.Time) (times []time.Time, whole bool) {
	for back := time.Hour; ; back *= 2 {
		at := now.Add(-back)
		if whole = !at.After(first); whole {
			at = first
		} else {
			at = rule.Next(at)
		}
		for times = nil; !at.IsZero() && !at.After(now); at = rule.Next(at) {
			times = append(times, at)
		}
		if len(times) > missedShown {
			return times[len(times)-missedShown:], false
		}
		if whole {
			return times, true
		}
	}
}

// hindrance is why a schedule cannot start now, with the issue that is in its way, if one is.
type hindrance struct {
	why   string
	issue *issue.Issue
}

func obstacle(c *issue.Change, s *store.Schedule) (hindrance, error) {
	last, err := c.LastOpening(s.ID)
	if err != nil {
		return hindrance{}, err
	}
	if last != nil && (last.Outcome == store.FiringWorking || last.Outcome == store.FiringHeld) {
		i, err := c.Load(last.IssueID)
		if err != nil || last.Outcome == store.FiringWorking {
			return hindrance{fmt.Sprintf("its last run, #%d, is still working", last.IssueNumber), i}, err
		}
		// Each further thread would only say the same, until midnight.
		runs, err := c.UnfinishedRuns(i.ID)
		today := last.FiredAt.Time().In(c.Team.Zone).Format(time.DateOnly) == c.Day()
		if err != nil || today && slices.ContainsFunc(runs, func(r *store.Run) bool { return r.Hold == store.HoldDailyBudget }) {
			return hindrance{fmt.Sprintf("its last run, #%d, is held by the daily budget", last.IssueNumber), i}, err
		}
	}
	queued, err := c.QueueLength(s.Workspace)
	if queued >= core.MaxQueuedRuns {
		return hindrance{why: "the workspace's queue is full"}, err
	}
	return hindrance{}, err
}

// skip tells the chat only of the first in a row; the history has them all.
func skip(c *issue.Change, s *store.Schedule, f *store.Firing, h hindrance) error {
	before, err := c.Firings(s.ID, 1)
	f.Outcome, f.Note = store.FiringSkipped, h.why
	record(c, s, f)
	if err != nil || len(before) > 0 && before[0].Outcome == store.FiringSkipped {
		return err
	}
	note := fmt.Sprintf("Schedule %d was due, and is skipped for as long as %s.", s.Number, h.why)
	if h.issue != nil {
		h.issue.Remark(note)
	} else {
		announce(c, s, &store.Post{Body: note})
	}
	return nil
}

// open starts the firing's issue. The caller saves s.
func open(c *issue.Change, s *store.Schedule, rule when.Rule, f *store.Firing) error {
	prompt := fill(s.Prompt, f.DueAt.Time(), s.LastRunAt.Time(), rule.Zone())
	title := issue.Title(core.Text{Body: prompt}, core.Decision{}, nil)
	i, err := c.Open(c.Team.Workspace(s.Workspace), store.Issue{Title: title, Place: s.Place(), ScheduleID: s.ID, Quiet: s.Quiet})
	if err != nil {
		return err
	}
	i.Post(&store.Post{Kind: store.OpeningPost, Body: opening(s, rule, f, prompt)})
	f.IssueID, f.Outcome = i.ID, store.FiringWorking
	record(c, s, f)
	s.LastRunAt = store.At(c.Now)

	call := "@" + s.Agent
	comment := &store.Comment{Kind: core.BySchedule, Author: fmt.Sprintf("schedule %d", s.Number), SentAt: store.At(c.Now)}
	comment.SetText(core.Text{Body: call + " " + prompt, Dialect: core.Markdown})
	return i.Take(comment, core.Decision{
		Calls:    []string{s.Agent},
		Mentions: []core.Mention{{Span: core.Span{End: len(call)}, Agent: s.Agent, Reason: core.Called}},
	}, core.Author{ID: ownerHere(s), Name: s.Owner.Name})
}

func opening(s *store.Schedule, rule when.Rule, f *store.Firing, prompt string) string {
	head := fmt.Sprintf("**Schedule %d** · %s", s.Number, markdown.Escape(fmt.Sprintf("%s (%s)", rule, rule.Zone())))
	switch {
	case f.Manual:
		head += " · " + markdown.Escape(f.Note)
	case f.Late:
		head += " · late: baton was away on " + Moment(f.DueAt.Time(), rule.Zone())
	}
	return fmt.Sprintf("%s\n\n%s: %s", head, markdown.Escape(s.Agent), Excerpt(prompt))
}

// Excerpt returns the start of a prompt as Markdown that reads as it was typed.
func Excerpt(prompt string) string {
	if len(prompt) > promptShown {
		prompt = markdown.Head(prompt, promptShown) + "…"
	}
	return markdown.Escape(prompt)
}

// fill writes the variables into a prompt. The date and time are those at
// which it was due, so that Friday's report is Friday's even when it is late.
func fill(prompt string, due, lastRun time.Time, zone *time.Location) string {
	due = due.In(zone)
	values := map[string]string{"date": due.Format(time.DateOnly), "time": due.Format("15:04"), "weekday": due.Weekday().String(), "last_run": "never"}
	if !lastRun.IsZero() {
		values["last_run"] = lastRun.In(zone).Format(time.RFC3339)
	}
	return variable.ReplaceAllStringFunc(prompt, func(written string) string {
		return values[strings.ToLower(strings.Trim(written, "{ }"))]
	})
}

var variable = regexp.MustCompile(`\{\{ *(?i:date|time|weekday|last_run) *\}\}`)

func record(c *issue.Change, s *store.Schedule, f *store.Firing) {
	f.ScheduleID, f.FiredAt = s.ID, store.At(c.Now)
	c.AddFiring(f)
	c.TrimFirings(s.ID, HistoryLength)
}
