package command

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"baton/core"
	"baton/core/markdown"
	"baton/core/mention"
)

const (
	mostSuggestions = 25
	suggestionRunes = 100
)

// Complete implements core.Inbox. It shows nothing to someone who may not use the workspace.
func (c *Commands) Complete(_ context.Context, given core.Command, option string) (suggestions []core.Suggestion) {
	typed := strings.TrimLeft(options(given.Options).get(option), "@＠#")
	offer := func(name string) {
		s := core.Suggestion{Label: name, Value: name}
		if len(suggestions) < mostSuggestions && strings.Contains(mention.Fold(name), mention.Fold(typed)) && !slices.Contains(suggestions, s) {
			suggestions = append(suggestions, s)
		}
	}
	if option == workspaceOption {
		usable, _ := usableFrom(c.Desk.Team(), given.Origin)
		for _, w := range usable {
			offer(w.Name)
		}
		return suggestions
	}
	r, err := c.admit(given)
	if err != nil {
		return nil
	}
	switch option {
	case agentOption:
		// A new schedule goes to the first workspace that has its agent.
		_, chosen := r.lookUp(workspaceOption)
		for _, w := range r.usable {
			if w == r.workspace || !chosen && r.get(scheduleOption) == "" {
				for _, name := range w.Roster() {
					offer(name)
				}
			}
		}
	case scheduleOption:
		found, err := r.book.Search(typed, mostSuggestions)
		if err != nil {
			c.Log.Error("could not suggest schedules", "error", err)
		}
		for _, s := range found {
			label := fmt.Sprintf("%d · %s · %s: %s", s.Number, s.Words, s.Agent, s.Prompt)
			suggestions = append(suggestions, core.Suggestion{Label: markdown.Line(label, suggestionRunes), Value: strconv.Itoa(s.Number)})
		}
	}
	return suggestions
}
