package command

import (
	"fmt"
	"strings"
	"time"

	"baton/core/markdown"
	"baton/core/schedule"
	"baton/store"
)

// card writes all about a schedule but its history.
func (r *request) card(s *schedule.Schedule, what string) []string {
	lines := []string{r.headline(s, what), "", task(s), ""}
	switch {
	case s.State == store.Paused:
		lines = append(lines, "- Paused. "+s.PausedBecause)
	case s.State == store.Finished:
		lines = append(lines, "- Finished.")
	case resting(s):
		lines = append(lines, "- Paused until "+schedule.Moment(s.PausedUntil.Time(), s.Zone))
	}
	if len(s.Next) > 0 {
		var times []string
		for _, at := range s.Next {
			times = append(times, schedule.Moment(at, s.Zone))
		}
		lines = append(lines, "- Next: "+strings.Join(times, " · "))
	}
	if s.Quiet {
		lines = append(lines, "- Quiet: it posts only when there is something to report.")
	}
	if s.SkipMissed {
		lines = append(lines, "- Times when baton is away are skipped.")
	}
	return lines
}

func (r *request) headline(s *schedule.Schedule, what string) string {
	if r.book.By.Direct { // where it could be any workspace's
		what = "of " + markdown.Code(s.Workspace) + " " + what
	}
	return fmt.Sprintf("**Schedule %d** %s: %s", s.Number, what, markdown.Escape(fmt.Sprintf("%s (%s)", s.Words, s.Zone)))
}

func task(s *schedule.Schedule) string {
	return markdown.Escape(s.Agent) + ": " + schedule.Excerpt(s.Prompt)
}

// resting reports whether s is paused until a time.
func resting(s *schedule.Schedule) bool { return s.PausedUntil > store.At(time.Now()) }

// summary is a schedule's line in a list.
func summary(s *schedule.Schedule) string {
	next := string(s.State)
	if len(s.Next) > 0 {
		next = "next " + schedule.Moment(s.Next[0], s.Zone)
	}
	if resting(s) {
		next = "paused, " + next
	}
	last := "not run yet"
	if s.Last != nil {
		last = "last: " + outcome(s.Last)
	}
	return fmt.Sprintf("- **%d** · %s (%s) · %s: %s · %s · %s",
		s.Number, plain(s.Words, 70), markdown.Escape(s.Zone.String()), markdown.Escape(s.Agent), plain(s.Prompt, 40), next, last)
}

func outcome(f *store.Firing) string {
	words := string(f.Outcome)
	switch f.Outcome {
	case store.FiringQuiet:
		words = "nothing to report"
	case store.FiringHeld:
		words = "held for a person"
	default:
	}
	if f.IssueID == 0 {
		return words
	}
	if f.Late {
		words += ", late"
	}
	return fmt.Sprintf("%s (#%d)", words, f.IssueNumber)
}
