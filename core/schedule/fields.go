package schedule

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"baton/core"
	"baton/core/issue"
	"baton/core/markdown"
	"baton/core/mention"
	"baton/core/schedule/when"
	"baton/store"
)

// Fields is what a person says about a schedule, as they typed it. Nil leaves a field as it is.
type Fields struct {
	When       *string // read afresh whenever it is given, so "in 2h" counts from now
	Agent      *string // in any letter case, with or without "@"
	Prompt     *string
	Channel    *core.Channel // one of the workspace's, or the dashboard's; at first, where the person is
	Quiet      *bool         // post only when the agent has something to report
	SkipMissed *bool         // do not make up for times that baton missed
}

// required turns what a new schedule must have, and lacks, into what apply refuses.
func (f Fields) required() Fields {
	empty := new("")
	f.When, f.Agent, f.Prompt = cmp.Or(f.When, empty), cmp.Or(f.Agent, empty), cmp.Or(f.Prompt, empty)
	return f
}

// apply checks the fields and writes them into s, which becomes the person's.
func (b Book) apply(c *issue.Change, s *store.Schedule, f Fields) error {
	w := c.Team.Workspace(s.Workspace)
	if f.When != nil {
		// A new time that names no zone is meant where the old one was.
		old, _ := when.Decode(s.Rule)
		rule, err := parseRule(*f.When, cmp.Or(old.Zone(), c.Team.Zone), c.Now)
		if err != nil {
			return err
		}
		if s.Rule != "" && !old.Once() && rule.Once() && couldRepeat(*f.When, c.Now) {
			return refuse(Invalid, "Schedule %d repeats, and %s would make it run only once. Say how it repeats, as in `weekdays 9:00` or `every friday 9:00`. For one time, give a date.", s.Number, quote(*f.When))
		}
		s.Rule, s.Typed = rule.Encode(), b.Desk.Secrets.Safe(strings.TrimSpace(*f.When))
		if s.State == store.Active {
			s.DueAt = firstDue(s, rule, c.Now)
		}
	}
	if f.Agent != nil {
		name := strings.TrimLeft(strings.TrimSpace(*f.Agent), "@＠")
		if s.Agent = mention.NewRoster(w.Roster()).Lookup(name); s.Agent == "" {
			cause := "There is no agent " + quote(name) + " here."
			if name == "" {
				cause = "The agent is missing."
			}
			return refuse(Invalid, "%s The agents are: %s.", cause, markdown.Escape(strings.Join(w.Roster(), ", ")))
		}
	}
	if f.Prompt != nil {
		if len(*f.Prompt) > MaxPromptBytes {
			return refuse(Invalid, "The prompt is over the limit of %d KB. Put the text in a file in the workspace, and tell the agent to read it.", MaxPromptBytes>>10)
		}
		if s.Prompt = strings.TrimSpace(b.Desk.Secrets.Safe(*f.Prompt)); s.Prompt == "" {
			return refuse(Invalid, "The prompt is missing. Say what the agent is to do, such as `sum up yesterday's commits`.")
		}
	}
	if f.Channel != nil && *f.Channel != s.Place().Where().Channel {
		s.Platform, s.Channel, s.Direct = f.Channel.Platform, f.Channel.ID, false
	}
	b.own(s)
	if !posts(w, s) {
		return refuse(Invalid, "The channel %s does not belong to %s. Choose one that does.", quote(string(s.Channel)), quote(w.Name))
	}
	s.Quiet, s.SkipMissed = *cmp.Or(f.Quiet, &s.Quiet), *cmp.Or(f.SkipMissed, &s.SkipMissed)
	return nil
}

// posts reports whether the workspace may post where the schedule does.
func posts(w *core.Workspace, s *store.Schedule) bool {
	channel := s.Place().Where().Channel
	return s.Direct || slices.Contains(w.Channels, channel) || channel == core.Channel{Platform: core.Web, ID: core.ChannelID(w.Name)}
}

// firstDue returns the rule's next time outside any pause. A one-off inside it is put off to its end.
func firstDue(s *store.Schedule, rule when.Rule, now time.Time) store.Time {
	if s.PausedUntil <= store.At(now) {
		return store.At(rule.Next(now))
	}
	return max(store.At(rule.Next(s.PausedUntil.Time().Add(-1))), s.PausedUntil)
}

func parseRule(text string, zone *time.Location, now time.Time) (when.Rule, error) {
	rule, err := when.Parse(text, zone, now)
	if err != nil {
		first, size := utf8.DecodeRuneInString(err.Error())
		return rule, refuse(Invalid, "%c%s", unicode.ToUpper(first), err.Error()[size:])
	}
	return rule, nil
}

// couldRepeat reports whether a WHEN for one time names no date, as "10:00" and "friday 10:00" do not.
func couldRepeat(text string, now time.Time) bool {
	_, err := when.Parse("daily "+text, time.UTC, now)
	return err == nil
}

// parseUntil reads the end of a pause. A day without a time of day means its start.
func parseUntil(text string, zone *time.Location, now time.Time) (time.Time, error) {
	words := strings.Fields(text)
	if len(words) > 0 && slices.Contains([]string{"until", "till", "for"}, strings.ToLower(words[0])) {
		words = words[1:]
	}
	text = strings.Join(words, " ")
	for _, phrase := range []string{text, "in " + text, text + " 0:00"} {
		if rule, err := when.Parse(phrase, zone, now); err == nil && rule.Once() {
			return rule.Next(now), nil
		}
	}
	return time.Time{}, refuse(Invalid, "%s is not one time in the future. Try `3d`, `tomorrow 9:00` or a date, or give none to pause for good.", quote(text))
}

func quote(typed string) string { return markdown.Code(markdown.Line(typed, 60)) }
