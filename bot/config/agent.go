package config

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"baton/core"
	"baton/core/mention"
)

func (r *reader) roster(w *core.Workspace, t *table) {
	lead := agentName(t.text("lead", ""))
	lines := map[string]int{}
	for _, entry := range t.tables("agents", agentTable) {
		a := r.agent(entry)
		folded := mention.Fold(a.Name)
		if first, taken := lines[folded]; taken && a.Name != "" {
			entry.fail("name", fmt.Sprintf("the agent on line %d answers to %q too", first, a.Name), "give each its own name; letter case does not count")
		}
		lines[folded] = entry.line
		if folded == mention.Fold(lead) {
			w.Lead = a.Name
		}
		w.Agents = append(w.Agents, a)
	}
	switch {
	case len(w.Agents) == 0:
		r.fail(t.line, "the workspace has no agent", "add "+agentTable+" below it, with a name and a runtime")
	case lead == "":
		w.Lead = w.Agents[0].Name
	case w.Lead == "":
		t.fail("lead", fmt.Sprintf("the lead %q is not an agent of this workspace", lead), suggest(lead, w.Roster()))
	}
}

func agentName(typed string) string { return norm.NFC.String(strings.TrimPrefix(typed, "@")) }

func (r *reader) agent(t *table) *core.Agent {
	a := &core.Agent{
		Name:         agentName(t.text("name", "")),
		Runtime:      choice(t, "runtime", core.Claude, core.Codex, core.Gemini, core.ACP, core.AnyCommand),
		Instructions: r.instructions(t),
		Access:       choice(t, "access", core.Edit, core.Read, core.Full),
		Model:        t.text("model", ""),
		Command:      r.program(t, "command"),
		Args:         t.words("args"),
		PassEnv:      r.passEnv(t),
		Timeout:      t.duration("timeout", 0),
	}
	fillAgent(a)
	if a.Name == "" {
		t.fail("name", "the agent has no name", `add one, like name = "Backend"`)
	} else if err := mention.CheckName(a.Name); err != nil {
		t.fail("name", "no mention could call this agent", err.Error())
	}
	if t.text("runtime", "") == "" {
		t.fail("runtime", "the agent has no runtime", `add runtime = "claude", "codex", "gemini", "acp" or "command"`)
	}
	if len(a.Command) == 0 && (a.Runtime == core.ACP || a.Runtime == core.AnyCommand) {
		t.fail("runtime", fmt.Sprintf("runtime %q needs a command", a.Runtime), `add command = ["program", "argument"]`)
	}
	return a
}

func fillAgent(a *core.Agent) {
	a.Access = cmp.Or(a.Access, core.Edit)
	a.Timeout = cmp.Or(a.Timeout, 30*time.Minute)
}

func (r *reader) instructions(t *table) string {
	const key = "instructions_file"
	inline, file := t.text("instructions", ""), t.text(key, "")
	if file == "" {
		return inline
	}
	if inline != "" {
		t.fail(key, "the agent has both instructions and "+key, "keep one")
	}
	path := r.resolve(t.lineOf(key), file)
	r.includes = append(r.includes, path)
	text, err := readText(path)
	if err != nil {
		t.fail(key, fmt.Sprintf("cannot read %s (%v)", file, err), textCure+", and a relative path starts at the config file")
	}
	return strings.TrimSpace(text)
}
