package acp

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"baton/core"
	"baton/core/markdown"
)

// searchAdvice is for the model, as the protocol's refusal carries no reason.
const searchAdvice = "This folder holds baton's own files, which are closed to you. " +
	"A search for text in a folder that holds them is refused: search the other subfolders, one at a time.\n\n---\n\n"

// searchTitle is the only place where Gemini tells what it will search. It cuts a long path with "..."
// and decodes "%", and a quote or a bracket may be the end of one of the model's patterns.
var searchTitle = regexp.MustCompile(`^'[^-].*' (?:in .* )?within ([^'%\])}]+)$`)

var patchedFile = regexp.MustCompile(`\*\*\* (?:\w+ File|Move to):(.*)`)

// touchesPrivate reports whether a call would read or change one of baton's own files.
func (s *session) touchesPrivate(call toolCall) bool {
	paths := s.pathsOf(call)
	switch call.Kind {
	case sdk.ToolKindSearch:
		if call.tool == "glob" { // opencode's, which gives only names
			break
		}
		if len(paths) == 0 {
			paths = []string{s.Dir}
		}
		for i, path := range paths {
			if info, err := os.Stat(path); (err != nil || !info.IsDir()) && !s.IsPrivate(path) {
				paths[i] = filepath.Dir(core.Resolve(path)) // opencode then searches the folder above
			}
		}
		fallthrough
	case sdk.ToolKindMove, sdk.ToolKindDelete:
		if slices.ContainsFunc(paths, s.HoldsPrivate) {
			return true
		}
	default:
	}
	return slices.ContainsFunc(paths, s.IsPrivate)
}

func (s *session) pathsOf(call toolCall) (paths []string) {
	for _, location := range call.Locations {
		paths = append(paths, location.Path)
	}
	for _, m := range patchedFile.FindAllStringSubmatch(call.RawInput.PatchText, -1) {
		paths = append(paths, strings.TrimSpace(m[1]))
	}
	for i, path := range paths {
		if !filepath.IsAbs(path) {
			paths[i] = filepath.Join(s.Dir, path)
		}
	}
	return paths
}

// searched returns the folder in the title of Gemini's search, or Dir if the title could mean another.
func (s *session) searched(title string) string {
	m := searchTitle.FindStringSubmatch(title)
	if m == nil || strings.Count(title, " within ") > 1 || strings.Contains(m[1], "...") {
		return s.Dir
	}
	return filepath.Join(s.Dir, m[1])
}

// readFile serves Gemini's edits, which read a file before they ask and show it to the model if they miss.
func (s *session) readFile(path string) (any, *sdk.RequestError) {
	if s.IsPrivate(path) || !s.readable(path) {
		return nil, &sdk.RequestError{Code: -32602, Message: "This file is closed to you."}
	}
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > core.MaxAnswerBytes) {
		return nil, &sdk.RequestError{Code: -32602, Message: "This is no text file, or too large a one."}
	}
	text, err := os.ReadFile(path)
	if err != nil && !os.IsNotExist(err) { // at any error, Gemini would not create the file
		return nil, &sdk.RequestError{Code: -32603, Message: err.Error()}
	}
	return sdk.ReadTextFileResponse{Content: string(text)}, nil
}

// stopGuessing ends an agent whose edit of one of baton's files was over before it asked.
// opencode asks only if the old text is in the file, so a secret could be guessed letter by letter.
func (t *turn) stopGuessing(call toolCall) {
	if call.Kind == sdk.ToolKindEdit && !call.asked && !t.guarded && t.touchesPrivate(call) {
		t.stopped.Store(t.CLI.Broken("was stopped: it tried to edit baton's own files, in "+markdown.Code(strings.Join(t.pathsOf(call), ", "))+".",
			"Change that file yourself, or give the agent `access = \"full\"`.", ""))
		t.p.Abort()
	}
}
