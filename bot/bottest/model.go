package bottest

import (
	"encoding/json"
	"fmt"
	"regexp"

	"baton/bot/bottest/fakemodel"
	"baton/core"
)

// UseModel starts a scripted model, and gives baton the clean environment in
// which the real CLIs talk to it. The scripted agents leave the roster.
func (h *Harness) UseModel(script fakemodel.Script) *fakemodel.Server {
	model := fakemodel.Start(script)
	environ, err := model.Environ(h.T.TempDir())
	h.T.Cleanup(func() {
		h.Stop()
		model.Close()
	})
	h.Must(err)
	h.Env, h.Roster = append(h.Chat.Env(), environ...), nil
	return model
}

// Hire adds an agent on a real CLI to the workspace.
func (h *Harness) Hire(a *core.Agent) {
	h.Extra += fmt.Sprintf("[[workspaces.agents]]\nname = %q\nruntime = %q\naccess = %q\n", a.Name, a.Runtime, a.Access)
	if a.Model != "" {
		h.Extra += fmt.Sprintf("model = %q\n", a.Model)
	}
	if len(a.Command) > 0 {
		command, _ := json.Marshal(a.Command) // which is TOML too
		h.Extra += fmt.Sprintf("command = %s\n", command)
	}
}

var nameInRequest = regexp.MustCompile(`You are ([^,\s]+), an agent in the team's workspace`)

// Asker returns the agent whose turn a request to the model belongs to.
func Asker(r fakemodel.Request) string {
	if match := nameInRequest.FindStringSubmatch(r.Prompt); match != nil {
		return match[1]
	}
	return ""
}
