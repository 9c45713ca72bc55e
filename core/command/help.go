package command

import (
	"fmt"
	"strings"

	"baton/core"
	"baton/core/markdown"
)

const commandList = "- `/baton agents`: who you can call\n" +
	"- `/baton issues [STATUS]`: what waits for you, and what is under way\n" +
	"- `/baton usage [DAYS]`: runs, tokens and cost\n" +
	"- `/baton schedule add WHEN @Agent PROMPT`: WHEN is such as `weekdays 9:00`, `every 15m`, `in 2h` or `0 9 * * 1-5`\n" +
	"- `/baton schedule list [SEARCH]`\n" +
	"- `/baton schedule edit N [WHEN] [@Agent [PROMPT]]`\n" +
	"- `/baton schedule pause N [UNTIL]`\n" +
	"- `/baton schedule show N`, and likewise `resume`, `run` and `remove`"

func help(r *request) (core.Reply, error) {
	lines := []string{
		fmt.Sprintf("Start a line with %s to call an agent. Its thread is an issue.\n", markdown.Code("@"+r.workspace.Lead)),
		commandList,
		"\nA schedule with the option `quiet` posts only when there is something to report. With `skip-missed` it does not make up for times when baton was away.",
		"\nIn a thread, write `@baton` and one of `stop`, `retry`, `continue`, `done`, `why`, `diff` or `reset`.",
	}
	if len(r.usable) > 1 {
		lines = append(lines, fmt.Sprintf("\nCommands here go to %s. To choose among %s, write `/baton in NAME …` or give the option `workspace`.",
			markdown.Code(r.workspace.Name), namesOf(r.usable)))
	}
	return private(lines), nil
}

var accessWords = map[core.Access]string{core.Read: "reads only", core.Edit: "edits, and asks for more", core.Full: "never asks"}

func agents(r *request) (core.Reply, error) {
	lines := []string{"**Agents of " + markdown.Escape(r.workspace.Name) + "**"}
	for _, a := range r.workspace.Agents {
		facts := []string{markdown.Code("@" + a.Name), plain(string(a.Runtime)+" "+a.Model, 60)}
		if a.Runtime != core.AnyCommand { // nothing holds a plain command to a level
			facts = append(facts, accessWords[a.Access])
		}
		if a.Name == r.workspace.Lead {
			facts = append(facts, "lead")
		}
		if first, _, _ := strings.Cut(strings.TrimSpace(a.Instructions), "\n"); first != "" {
			facts = append(facts, plain(r.book.Desk.Secrets.Safe(first), 80))
		}
		lines = append(lines, "- "+strings.Join(facts, " · "))
	}
	return private(lines), nil
}
