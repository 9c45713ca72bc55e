package command

import (
	"slices"
	"strings"

	"baton/core"
)

// Names of options.
const (
	workspaceOption = "workspace"
	statusOption    = "status"
	pageOption      = "page"
	daysOption      = "days"
	searchOption    = "search"
	scheduleOption  = "schedule"
	whenOption      = "when"
	agentOption     = "agent"
	promptOption    = "prompt"
	untilOption     = "until"
	postOption      = "post"
	missedOption    = "missed"
)

// The choices of postOption and missedOption, which are words of a typed line too.
const (
	quiet, always         = "quiet", "always-post"
	skipMissed, runMissed = "skip-missed", "run-missed"
)

// command is one thing that /baton does.
type command struct {
	name, help string
	options    []core.OptionSpec
	read       func(line string) options // from what follows its name, on a platform that has only text
	run        func(*request) (core.Reply, error)
}

var (
	which = core.OptionSpec{Name: scheduleOption, Help: "The schedule's number", Required: true, Complete: true}
	only  = []core.OptionSpec{which}

	commands = []command{
		{"help", "How to use baton", nil, readNothing, help},
		{"agents", "The agents that you can call", nil, readNothing, agents},
		{"issues", "Issues by status, with links to their threads", []core.OptionSpec{
			{Name: statusOption, Help: "Only these", Choices: []string{string(core.Waiting), string(core.Working), string(core.Open), string(core.Done)}},
		}, readPaged(statusOption), issues},
		{"usage", "Runs, tokens and cost, by agent and day", []core.OptionSpec{
			{Name: daysOption, Help: "How many days, from 1 to 31 (7 unless given)"},
		}, readAs(daysOption), usage},
		{"schedule add", "Have an agent start at a time, once or again and again", fieldSpecs(true), readFields, addSchedule},
		{"schedule list", "The schedules, with their next times and last outcomes", []core.OptionSpec{
			{Name: searchOption, Help: "Only those whose agent or prompt holds this"},
		}, readPaged(searchOption), listSchedules},
		{"schedule show", "One schedule, with its history", only, readAs(scheduleOption), numbered(showSchedule)},
		{"schedule edit", "Change a schedule", slices.Concat(only, fieldSpecs(false)), readNumbered(readFields), numbered(editSchedule)},
		{"schedule pause", "Stop a schedule from firing", []core.OptionSpec{
			which, {Name: untilOption, Help: "Such as 3d or tomorrow 9:00 (until you resume it, unless given)"},
		}, readNumbered(readAs(untilOption)), numbered(pauseSchedule)},
		{"schedule resume", "Let a paused schedule fire again", only, readAs(scheduleOption), numbered(resumeSchedule)},
		{"schedule run", "Run a schedule now", only, readAs(scheduleOption), numbered(runSchedule)},
		{"schedule remove", "Delete a schedule", only, readAs(scheduleOption), numbered(removeSchedule)},
	}
)

func fieldSpecs(required bool) []core.OptionSpec {
	return []core.OptionSpec{
		{Name: whenOption, Help: "Such as weekdays 9:00, every 15m, tomorrow 2pm Europe/Berlin or 0 9 * * 1-5", Required: required},
		{Name: agentOption, Help: "Who runs", Required: required, Complete: true},
		{Name: promptOption, Help: "What to do; may hold {{date}}, {{time}}, {{weekday}} and {{last_run}}", Required: required},
		{Name: postOption, Help: "A quiet schedule posts only when the agent has something to report", Choices: []string{always, quiet}},
		{Name: missedOption, Help: "After baton was away: run once, late, or skip", Choices: []string{runMissed, skipMissed}},
	}
}

// Specs describes the commands to a platform that registers them.
var Specs = func() (specs []core.CommandSpec) {
	workspace := core.OptionSpec{Name: workspaceOption, Help: "In a direct message: which workspace", Complete: true}
	for _, c := range commands {
		specs = append(specs, core.CommandSpec{Name: c.name, Help: c.help, Options: append(slices.Clone(c.options), workspace)})
	}
	return specs
}()

func named(name string) *command {
	if at := slices.IndexFunc(commands, func(c command) bool { return c.name == name }); at >= 0 {
		return &commands[at]
	}
	return nil
}

// options are a command's arguments, the same from every platform.
type options []core.Option

func (o options) lookUp(name string) (string, bool) {
	if at := slices.IndexFunc(o, func(option core.Option) bool { return option.Name == name }); at >= 0 {
		return o[at].Value, true
	}
	return "", false
}

func (o options) get(name string) string {
	value, _ := o.lookUp(name)
	return strings.TrimSpace(value)
}

// with adds an option, unless its value is blank.
func (o options) with(name, value string) options {
	if value = strings.TrimSpace(value); value == "" {
		return o
	}
	return append(o, core.Option{Name: name, Value: value})
}
