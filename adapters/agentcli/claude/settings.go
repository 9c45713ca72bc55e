package claude

import (
	"encoding/json"
	"regexp"
	"slices"

	"baton/adapters/agentcli/driver"
	"baton/core"
)

// special is what has a meaning in a rule's path, which is written as in a .gitignore.
var special = regexp.MustCompile(`[\\*?\[\]() ]`)

// settings opens the thread's files to Claude Code, and closes baton's own.
func settings(l driver.Launch, amongPrivate bool) string {
	permissions := map[string][]string{}
	if l.FilesDir != "" {
		// Not --add-dir, which would take an attachment named CLAUDE.md for instructions.
		permissions["additionalDirectories"] = []string{l.FilesDir}
	}
	if l.Agent.Access == core.Full {
		l.Private = nil
	}
	for _, own := range l.Private {
		for _, path := range slices.Compact([]string{own, core.Resolve(own)}) {
			rule := "(/" + special.ReplaceAllString(path, `\$0`) + ")"
			permissions["deny"] = append(permissions["deny"], "Read"+rule, "Edit"+rule)
		}
	}
	if amongPrivate {
		// The rules stop only a command that names the file, and not `grep -r`, or `mv` of a folder above it.
		permissions["ask"] = []string{"Bash"}
	}
	text, _ := json.Marshal(map[string]map[string][]string{"permissions": permissions})
	return string(text)
}
