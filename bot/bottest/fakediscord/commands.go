package fakediscord

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"baton/core"
)

// Types of options.
const (
	subcommandOption = 1
	groupOption      = 2
	stringOption     = 3
)

// command is a registered command, or any option below one.
type command struct {
	Type         int       `json:"type"`
	Name         string    `json:"name"`
	Description  string    `json:"description"`
	Required     bool      `json:"required"`
	Autocomplete bool      `json:"autocomplete"`
	Choices      []choice  `json:"choices"`
	Options      []command `json:"options"`
}

type choice struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func checkChoices(choices []choice) error {
	if len(choices) > 25 || slices.ContainsFunc(choices, func(c choice) bool { return !within(c.Name, 1, 100) || !within(c.Value, 1, 100) }) {
		return errors.New("over 25 choices, or one that is not 1 to 100 characters long")
	}
	return nil
}

var commandName = regexp.MustCompile(`^[-_\p{Ll}\p{Lo}\p{N}]{1,32}$`)

// check returns the command's size in characters.
func (c command) check(childTypes ...int) (size int, err error) {
	if !commandName.MatchString(c.Name) || !within(c.Description, 1, 100) || len(c.Options) > 25 || c.Autocomplete && len(c.Choices) > 0 {
		return 0, fmt.Errorf("%q has a bad name or description, too many options, or both choices and autocomplete", c.Name)
	}
	size = len([]rune(c.Name + c.Description))
	for _, choice := range c.Choices {
		size += len([]rune(choice.Name + choice.Value))
	}
	for i, o := range c.Options {
		if !slices.Contains(childTypes, o.Type) || i > 0 && o.Required && !c.Options[i-1].Required || c.option(o.Name) != &c.Options[i] {
			return 0, fmt.Errorf("%q is out of place, or repeated, in %q", o.Name, c.Name)
		}
		n, err := o.check(map[int]int{groupOption: subcommandOption, subcommandOption: stringOption}[o.Type])
		if err != nil {
			return 0, err
		}
		size += n
	}
	return size, checkChoices(c.Choices)
}

func (c command) option(name string) *command {
	if i := slices.IndexFunc(c.Options, func(o command) bool { return o.Name == name }); i >= 0 {
		return &c.Options[i]
	}
	return nil
}

func (s *Server) putCommands(r *request) *answer {
	if r.PathValue("app") != ApplicationID {
		s.violate("commands for an id that is not the application's")
		return fail(http.StatusNotFound, 10002, "Unknown Application")
	}
	var commands []command
	if refusal := s.decode(r, &commands); refusal != nil {
		return refusal
	}
	for _, c := range commands {
		if size, err := c.check(subcommandOption, groupOption); err != nil || size > 8000 {
			return s.malformed(r, "a command of %d characters: %v", size, err)
		}
	}
	s.commands = commands
	return ok(commands)
}

// commandData is what the client sends for /baton, or why it would not. While
// an option is being typed it is the focused one, and others may be missing.
func (s *Server) commandData(name string, options []core.Option, focused string) (Object, error) {
	path := strings.Fields("baton " + name)
	spec := &command{Options: s.commands}
	for _, word := range path {
		if spec = spec.option(word); spec == nil {
			return nil, fmt.Errorf("/baton %s is not registered", name)
		}
	}
	if spec.Type != subcommandOption || len(path) == 1 {
		return nil, fmt.Errorf("/baton %s needs a subcommand", name)
	}

	var given []Object
	for _, o := range options {
		wanted := spec.option(o.Name)
		switch {
		case wanted == nil || o.Name == focused && !wanted.Autocomplete:
			return nil, fmt.Errorf("/baton %s has no such option: %q", name, o.Name)
		case !within(o.Value, 0, 6000) || o.Value == "" && focused == "":
			return nil, fmt.Errorf("the value of %q is not 1 to 6,000 characters long", o.Name)
		case len(wanted.Choices) > 0 && !slices.ContainsFunc(wanted.Choices, func(c choice) bool { return c.Value == o.Value }):
			return nil, fmt.Errorf("%q is not a choice of %q", o.Value, o.Name)
		}
		given = append(given, Object{"type": stringOption, "name": o.Name, "value": s.pick(o.Value), "focused": o.Name == focused})
	}
	for _, wanted := range spec.Options {
		if wanted.Required && focused == "" && !slices.ContainsFunc(options, func(o core.Option) bool { return o.Name == wanted.Name }) {
			return nil, fmt.Errorf("/baton %s needs the option %q", name, wanted.Name)
		}
	}

	resolved := map[string]*user{}
	for _, o := range options {
		for _, match := range mention.FindAllStringSubmatch(s.pick(o.Value), -1) {
			if u := s.users[match[2]]; u != nil {
				resolved[u.ID] = u
			}
		}
	}
	data := Object{"type": subcommandOption, "name": path[len(path)-1], "options": given}
	if len(path) == 3 {
		data = Object{"type": groupOption, "name": path[1], "options": []Object{data}}
	}
	return Object{"id": "81000000000000006", "type": 1, "name": "baton", "options": []Object{data}, "resolved": Object{"users": resolved}}, nil
}
