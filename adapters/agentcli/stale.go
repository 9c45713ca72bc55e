package agentcli

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"baton/adapters/agentcli/driver"
	"baton/core"
)

// agentFiles are what CLIs read from a repository when they start. A folder stands for all that is in it.
var agentFiles = slices.Concat(instructionFiles, []string{
	".mcp.json", "opencode.json", "opencode.jsonc",
	".claude/CLAUDE.md", ".claude/settings.json", ".claude/settings.local.json",
	".claude/rules", ".claude/skills", ".claude/agents", ".claude/commands",
	".agents/skills", ".codex/config.toml", ".gemini/settings.json", ".gemini/skills", ".gemini/agents",
	".opencode/opencode.json", ".opencode/plugin", ".opencode/plugins", ".opencode/agent", ".opencode/agents",
})

var instructionFiles = []string{"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md"}

// importLine finds "@docs/style.md", by which one instruction file takes in another.
var importLine = regexp.MustCompile(`(?:^|\s)@([^\s#]+)`)

// longestInstructions is the size up to which a file is searched for imports.
const longestInstructions = 1 << 20

// ownFiles are the like of agentFiles in the home folder. The rest of it is left out, as CLIs write there when they start.
var ownFiles = []string{".claude/CLAUDE.md", ".claude/settings.json", ".codex/AGENTS.md", ".codex/config.toml", ".gemini/GEMINI.md", ".gemini/settings.json"}

// stateOfFiles changes when something does that the CLI has read at its start.
func (in *instance) stateOfFiles() string {
	states := []string{stateOf(in.launch.Dir, agentFiles), stateOf(in.launch.Env.Get("HOME"), ownFiles)}
	for _, above := range driver.UpToRepository(in.launch.Dir)[1:] {
		states = append(states, stateOf(above, instructionFiles))
	}
	if in.launch.Agent.Runtime == core.Gemini { // it tells the model which files there were
		states = append(states, listing(in.launch.Dir)...)
	}
	return strings.Join(states, "\n")
}

// stateOf changes when one of the files in dir does, or a file that they import.
func stateOf(dir string, files []string) string {
	var state strings.Builder
	repository, seen := os.DirFS(dir), map[string]bool{}
	var note func(name string)
	note = func(name string) {
		info, err := fs.Stat(repository, name)
		if err != nil || info.IsDir() || seen[name] {
			return
		}
		seen[name] = true
		fmt.Fprintln(&state, name, info.Size(), info.ModTime().UnixNano())
		if info.Mode().IsRegular() && info.Size() <= longestInstructions && path.Ext(name) == ".md" {
			text, _ := fs.ReadFile(repository, name) // what baton cannot read, the CLI cannot
			for _, match := range importLine.FindAllSubmatch(text, -1) {
				note(path.Join(path.Dir(name), string(match[1])))
			}
		}
	}
	for _, top := range files {
		_ = fs.WalkDir(repository, top, func(name string, _ fs.DirEntry, err error) error {
			if err == nil {
				note(name)
			}
			return nil
		})
	}
	return state.String()
}

// listing names the files nearest to the top of dir.
func listing(dir string) (names []string) {
	const most = 1000 // Gemini shows 200, but leaves out those that git ignores
	for folders := []string{dir}; len(folders) > 0 && len(names) < most; folders = folders[1:] {
		entries, _ := os.ReadDir(folders[0]) // what baton cannot read, the CLI cannot
		for _, entry := range entries {
			name := path.Join(folders[0], entry.Name())
			names = append(names, name)
			if entry.IsDir() && !slices.Contains([]string{".git", "node_modules", "dist"}, entry.Name()) {
				folders = append(folders, name)
			}
		}
	}
	return names
}
