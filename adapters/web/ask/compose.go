package ask

import "strings"

// Compose adds piped input to what was typed, unchanged, in a fence that nothing in it can close.
func Compose(typed, piped string) string {
	if strings.TrimSpace(typed) == "" {
		return piped
	}
	if strings.TrimSpace(piped) == "" {
		return typed
	}
	fence := "```"
	for strings.Contains(piped, fence) {
		fence += fence
	}
	return typed + "\n\n" + fence + "\n" + strings.TrimSuffix(piped, "\n") + "\n" + fence
}
