package acp

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"baton/core"
)

// longestLocate is how long the path of a read may come after the request to allow it.
const longestLocate = 2 * time.Second

func (t *turn) allows(ctx context.Context, call toolCall) bool {
	t.r.Began(string(t.id))
	call.asked = true
	if call, _ = t.remember(call); call.Kind == sdk.ToolKindRead {
		call = t.locate(ctx, call)
	} else if call.Kind == sdk.ToolKindSearch && t.guarded {
		call.Locations = []struct{ Path string }{{t.searched(call.Title)}}
	}
	t.r.Step(call.step())
	if t.touchesPrivate(call) {
		t.r.Log("Not allowed: it would reach baton's own files.")
		if call.Kind != sdk.ToolKindSearch { // which the agent can narrow
			t.r.Refused(call.permission())
		}
		return false
	}
	if t.withinLevel(call) {
		return true
	}
	answer := make(chan bool, 1)
	withdraw := t.r.Ask(call.permission(), func(allowed bool) { answer <- allowed })
	defer context.AfterFunc(ctx, withdraw)()
	if call.approved = <-answer; call.approved {
		t.remember(call)
	}
	return call.approved
}

// locate waits for a call's path. opencode tells that of a read only in an update, which may come late.
func (t *turn) locate(ctx context.Context, call toolCall) toolCall {
	ctx, cancel := context.WithTimeout(ctx, longestLocate)
	defer cancel()
	for {
		t.mu.Lock()
		call.Locations = t.calls[call.ToolCallID].Locations
		news := t.news
		t.mu.Unlock()
		if len(call.Locations) > 0 {
			return call
		}
		select {
		case <-news:
		case <-ctx.Done():
			return call
		}
	}
}

// withinLevel reports whether the access level covers a call that the agent asks about anyway.
func (s *session) withinLevel(call toolCall) bool {
	var may func(path string) bool
	switch {
	case call.Kind == sdk.ToolKindEdit && s.Agent.Access == core.Edit:
		may = func(path string) bool { return writable(s.Dir, path) || writable(s.FilesDir, path) }
	case call.Kind != sdk.ToolKindRead && call.Kind != sdk.ToolKindSearch:
		return false
	case call.approved: // opencode asks twice about what lies outside
		return true
	case len(call.Locations) == 0: // opencode's search of the whole folder, which follows no links
		return call.Kind == sdk.ToolKindSearch && call.RawInput.Pattern != "" && call.RawInput.Path == ""
	default:
		may = s.readable
	}
	for _, location := range call.Locations {
		if !may(location.Path) {
			return false
		}
	}
	return len(call.Locations) > 0
}

func (s *session) readable(path string) bool {
	if !filepath.IsAbs(path) {
		path = s.Dir + "/" + path // not Join, which would hide a ".."
	}
	// With a file, opencode reads the instructions in each folder above it.
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if relative, ok := inside(s.Dir, dir); ok && relative != "." || strings.HasPrefix(dir, s.Dir+"/") {
			for _, name := range []string{"AGENTS.md", "CLAUDE.md", "CONTEXT.md"} {
				if _, ok := inside(s.Dir, filepath.Join(dir, name)); !ok || s.IsPrivate(filepath.Join(dir, name)) {
					return false
				}
			}
		}
	}
	for _, dir := range []string{s.Dir, s.FilesDir, opencodeOutput(s.Env)} {
		if _, ok := inside(dir, path); ok {
			return true
		}
	}
	return false
}

// writable reports whether path leads into dir but not into git's own files
// or opencode's, where a write is a way to run programs.
func writable(dir, path string) bool {
	relative, ok := inside(dir, path)
	return ok && !slices.ContainsFunc(strings.Split(strings.ToLower(relative), "/"), func(name string) bool {
		return name == ".git" || slices.Contains(opencodeSettings, name)
	})
}

// inside reports whether path, which need not exist yet, leads into dir, and to where in it.
func inside(dir, path string) (relative string, ok bool) {
	if dir == "" || !filepath.IsAbs(path) || slices.Contains(strings.Split(path, "/"), "..") {
		return "", false
	}
	var missing string
	for path = filepath.Clean(path); ; path = filepath.Dir(path) {
		if _, err := os.Lstat(path); err == nil || path == "/" {
			break
		}
		missing = filepath.Join(filepath.Base(path), missing)
	}
	path, pathErr := filepath.EvalSymlinks(path)
	dir, dirErr := filepath.EvalSymlinks(dir)
	relative, _ = filepath.Rel(dir, filepath.Join(path, missing))
	return relative, pathErr == nil && dirErr == nil && filepath.IsLocal(relative)
}
