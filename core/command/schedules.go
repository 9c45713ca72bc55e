package command

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"baton/core"
	"baton/core/markdown"
	"baton/core/schedule"
	"baton/store"
)

const (
	schedulesPerPage = 6
	schedulesPerRow  = 3
	historyShown     = 8
	addExample       = "`/baton schedule add weekdays 9:00 %s sum up yesterday's commits`"
)

// numbered reads the number of the schedule that a command is for.
func numbered(run func(*request, int) (core.Reply, error)) func(*request) (core.Reply, error) {
	return func(r *request) (core.Reply, error) {
		number, err := strconv.Atoi(strings.TrimPrefix(r.get(scheduleOption), "#"))
		if err != nil {
			return core.Reply{}, refusal("Name one schedule by its number, as in `/baton schedule pause 3`. `/baton schedule list` shows the numbers.")
		}
		return run(r, number)
	}
}

func (r *request) fields() schedule.Fields {
	text := func(name string) *string {
		if value, given := r.lookUp(name); given {
			return &value
		}
		return nil
	}
	is := func(name, choice string) *bool {
		if value, given := r.lookUp(name); given {
			return new(value == choice)
		}
		return nil
	}
	return schedule.Fields{
		When: text(whenOption), Agent: text(agentOption), Prompt: text(promptOption),
		Quiet: is(postOption, quiet), SkipMissed: is(missedOption, skipMissed),
	}
}

func (r *request) example() string { return fmt.Sprintf(addExample, "@"+r.workspace.Lead) }

func addSchedule(r *request) (core.Reply, error) {
	f := r.fields()
	if f.When == nil || f.Agent == nil {
		return core.Reply{}, refusef("A schedule needs a time, then an `@Agent`, then a prompt: %s", r.example())
	}
	return r.confirm("is set")(r.book.Add(f))
}

func editSchedule(r *request, number int) (core.Reply, error) {
	return r.confirm("is changed")(r.book.Edit(number, r.fields()))
}

func pauseSchedule(r *request, number int) (core.Reply, error) {
	return r.confirm("is paused")(r.book.Pause(number, r.get(untilOption)))
}

func resumeSchedule(r *request, number int) (core.Reply, error) {
	return r.confirm("is active")(r.book.Resume(number))
}

// confirm tells the channel of a change, or shows it in place to someone who pressed a button.
func (r *request) confirm(what string) func(*schedule.Schedule, error) (core.Reply, error) {
	return func(s *schedule.Schedule, err error) (core.Reply, error) {
		if err != nil {
			return core.Reply{}, err
		}
		lines := r.card(s, what)
		if r.pressed {
			return private(lines, r.controls(s)), nil
		}
		return core.Reply{Text: strings.Join(lines, "\n"), Public: true}, nil
	}
}

func runSchedule(r *request, number int) (core.Reply, error) {
	s, err := r.book.Run(number)
	if err != nil {
		return core.Reply{}, err
	}
	text := fmt.Sprintf("Schedule %d has started as #%d, in a new thread.", number, s.Last.IssueNumber)
	if s.Quiet {
		text = fmt.Sprintf("Schedule %d has started as #%d. It is quiet, so it posts only if there is something to report.", number, s.Last.IssueNumber)
	}
	return private([]string{text}, []core.Button{r.listButton()}), nil
}

func removeSchedule(r *request, number int) (core.Reply, error) {
	s, err := r.book.Remove(number)
	if err != nil {
		return core.Reply{}, err
	}
	lines := []string{r.headline(s, "is removed"), "", task(s)}
	if r.pressed { // a slip of the finger must not lose the prompt
		lines[2] = markdown.Fence("", fmt.Sprintf("%s @%s %s", s.Typed, s.Agent, s.Prompt))
		return private(lines, []core.Button{r.listButton()}), nil
	}
	return core.Reply{Text: strings.Join(lines, "\n"), Public: true}, nil
}

func showSchedule(r *request, number int) (core.Reply, error) {
	s, err := r.book.Get(number)
	if err != nil {
		return core.Reply{}, err
	}
	history, err := r.book.History(number)
	lines := append(r.card(s, "by "+plain(s.Owner.Name, 40)), "\n**History**")
	for _, f := range history[:min(len(history), historyShown)] {
		line := fmt.Sprintf("- %s · %s", schedule.Moment(f.DueAt.Time(), s.Zone), outcome(f))
		if f.Note != "" {
			line += " · " + plain(f.Note, 120)
		}
		lines = append(lines, line)
	}
	if len(history) == 0 {
		lines = append(lines, "It has not been due yet.")
	}
	return private(lines, r.controls(s)), err
}

func listSchedules(r *request) (core.Reply, error) {
	if search := r.get(searchOption); search != "" {
		return r.searchSchedules(search)
	}
	page := r.page()
	shown, total, err := r.book.List((page-1)*schedulesPerPage, schedulesPerPage)
	pages := (total + schedulesPerPage - 1) / schedulesPerPage
	if page > pages && total > 0 { // some were removed since the button was made
		page = pages
		shown, _, err = r.book.List((page-1)*schedulesPerPage, schedulesPerPage)
	}
	heading := fmt.Sprintf("**%s of %s**", count(total, "schedule"), markdown.Escape(r.workspace.Name))
	switch {
	case total == 0:
		heading = fmt.Sprintf("There are no schedules in %s yet. Try %s", markdown.Code(r.workspace.Name), r.example())
	case pages > 1:
		heading += fmt.Sprintf(" · page %d of %d · to search, add a word to the command", page, pages)
	}
	return r.listing(heading, shown, r.turnPage("schedule list", page, page < pages)), err
}

func (r *request) searchSchedules(search string) (core.Reply, error) {
	found, err := r.book.Search(strings.TrimLeft(search, "@#"), schedulesPerPage+1)
	heading := count(len(found), "schedule") + " with " + quote(search)
	if len(found) > schedulesPerPage {
		found = found[:schedulesPerPage]
		heading = fmt.Sprintf("The first %d schedules with %s. There are more, so search for something longer.", len(found), quote(search))
	}
	return r.listing(heading, found, nil), err
}

func (r *request) listing(heading string, shown []*schedule.Schedule, paging []core.Button) core.Reply {
	lines := []string{heading}
	var opens, toggles []core.Button
	for _, s := range shown {
		lines = append(lines, summary(s))
		opens = append(opens, r.button(fmt.Sprintf("Show %d", s.Number), "schedule show %d", s.Number))
		toggles = append(toggles, r.toggle(s, fmt.Sprintf(" %d", s.Number))...)
	}
	rows := slices.Concat(slices.Collect(slices.Chunk(opens, schedulesPerRow)), slices.Collect(slices.Chunk(toggles, schedulesPerRow)))
	return private(lines, append(rows, paging)...)
}

// toggle returns the button that pauses or resumes s, if either can be done.
func (r *request) toggle(s *schedule.Schedule, suffix string) []core.Button {
	switch {
	case s.State == store.Finished:
		return nil
	case s.State == store.Paused || resting(s):
		return []core.Button{r.button("Resume"+suffix, "schedule resume %d", s.Number)}
	default:
		return []core.Button{r.button("Pause"+suffix, "schedule pause %d", s.Number)}
	}
}

func (r *request) controls(s *schedule.Schedule) []core.Button {
	return append(r.toggle(s, ""), r.button("Run now", "schedule run %d", s.Number), r.button("Remove", "schedule remove %d", s.Number), r.listButton())
}

func (r *request) listButton() core.Button { return r.button("All schedules", "schedule list") }
