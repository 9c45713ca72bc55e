package bot

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"baton/adapters/agentcli"
	"baton/adapters/worktree"
	"baton/bot/config"
	"baton/core"
)

// echo quotes the last comment that calls it. It needs nothing but the shell.
var echo = core.Agent{
	Name: "Echo", Runtime: core.AnyCommand, Access: core.Read, Instructions: "A wiring check, not an AI: it repeats what you write.",
	Command: []string{"/bin/sh", "-c", `
while IFS= read -r line; do
	case $line in
	'<comment '*' calls="you">') said= inside=1 ;;
	'</comment>') inside= ;;
	*) [ -z "$inside" ] || said="$said
> $line" ;;
	esac
done
printf 'I am a wiring check, not an AI. Your message reached me:\n%s\n' "$said"`},
}

// FirstRun is the config of a baton that has none: on dir, one agent for each AI CLI on the PATH, or else Echo.
// The home folder holds a person's keys and settings, so there they get a folder of their own, which notes is told.
func FirstRun(dir string, environ []string, notes io.Writer) (*config.Config, error) {
	runtime := agentcli.New(agentcli.Options{Environ: environ, Log: slog.New(slog.DiscardHandler)})
	defer runtime.Close()
	var agents []*core.Agent
	for _, name := range runtime.Installed() {
		agents = append(agents, &core.Agent{Name: strings.ToUpper(string(name[:1])) + string(name[1:]), Runtime: name})
	}
	if len(agents) == 0 {
		return config.Default(dir, environ, []*core.Agent{&echo})
	}
	if home, err := os.UserHomeDir(); err == nil && core.Holds(dir, home) && worktree.Top(dir) == "" {
		dir = filepath.Join(home, "baton-work")
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		fmt.Fprintf(notes, "Agents work in %s, not in all of your home folder. To work on a project, run baton in its folder.\n", dir)
	}
	return config.Default(dir, environ, agents)
}

// HasNoCLI reports whether c is that of a first run that found no AI CLI.
func HasNoCLI(c *config.Config) bool { return c.Path == "" && c.Team.Workspaces[0].Lead == echo.Name }
