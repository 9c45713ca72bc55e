package acp

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"path/filepath"

	"baton/adapters/agentcli/driver"
	"baton/core"
)

// rules map patterns to "allow", "ask" or "deny". The last match counts, and "*" sorts first.
type rules map[string]string

// opencodeEnv holds opencode to the access level; by itself it asks nothing.
// Every ACP agent gets it, as a wrapper script can hide which one it is.
func opencodeEnv(l driver.Launch) ([]string, error) {
	var config map[string]any
	if err := json.Unmarshal([]byte(cmp.Or(l.Env.Get("OPENCODE_CONFIG_CONTENT"), "{}")), &config); err != nil || config == nil {
		return nil, l.CLI.Broken("cannot be given its access level.", "Make `OPENCODE_CONFIG_CONTENT` a JSON object, or unset it.", "")
	}
	permission := opencodePermission(l)
	config["permission"] = permission
	section(section(config, "agent"), "build")["permission"] = permission // the default agent's own rules come last
	section(config, "experimental")["continue_loop_on_deny"] = true       // or a denial ends the turn without a word

	env := []string{
		"OPENCODE_SERVER_PASSWORD=" + rand.Text(),           // it opens a port
		"OPENCODE_PRINT_LOGS=1", "OPENCODE_LOG_LEVEL=ERROR", // or it retries in silence
	}
	if !l.Trusted() {
		env = append(env, "OPENCODE_DISABLE_PROJECT_CONFIG=1", "OPENCODE_DISABLE_EXTERNAL_SKILLS=1")
		for _, name := range []string{"AGENTS.md", "CLAUDE.md"} { // which that would drop too
			if l.Instructions(name) != "" {
				files, _ := config["instructions"].([]any)
				config["instructions"] = append(files, filepath.Join(l.Dir, name))
				break
			}
		}
	}
	content, _ := json.Marshal(config)
	return append(env, "OPENCODE_CONFIG_CONTENT="+string(content)), nil
}

// opencodePermission gives each tool one decision, or rules.
func opencodePermission(l driver.Launch) map[string]any {
	beyond := "ask"
	switch l.Agent.Access {
	case core.Full:
		beyond = "allow"
	case core.Edit:
	default:
		beyond = "deny"
	}
	outside := rules{"*": beyond}
	if l.FilesDir != "" {
		outside[filepath.Join(l.FilesDir, "*")] = "allow"
	}
	permission := map[string]any{"external_directory": outside, "question": "deny", "todowrite": "allow"}
	// Named one by one, to replace the person's own rules for them.
	for _, tool := range []string{"*", "edit", "bash", "webfetch", "websearch"} {
		permission[tool] = beyond
	}
	// Files are left to baton, as opencode does not see where a link leads.
	// A subagent would wait for ever: opencode does not pass its questions on.
	reads, subagents := "ask", "deny"
	if l.Agent.Access == core.Full {
		reads, subagents = "allow", "allow"
	}
	permission["read"], permission["grep"], permission["glob"], permission["task"] = reads, reads, reads, subagents
	return permission
}

// opencodeOutput is where opencode puts a tool's long output, for the model to read.
func opencodeOutput(env driver.Env) string {
	return filepath.Join(cmp.Or(env.Get("XDG_DATA_HOME"), filepath.Join(env.Get("HOME"), ".local", "share")), "opencode", "tool-output")
}

// section returns the object under a key of the person's config, adding it if need be.
func section(config map[string]any, key string) map[string]any {
	object, ok := config[key].(map[string]any)
	if !ok {
		object = map[string]any{}
		config[key] = object
	}
	return object
}
