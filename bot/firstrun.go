package bot

import (
	"log/slog"
	"strings"

	"baton/adapters/agentcli"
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
func FirstRun(dir string, environ []string) (*config.Config, error) {
	runtime := agentcli.New(agentcli.Options{Environ: environ, Log: slog.New(slog.DiscardHandler)})
	defer runtime.Close()
	var agents []*core.Agent
	for _, name := range runtime.Installed() {
		agents = append(agents, &core.Agent{Name: strings.ToUpper(string(name[:1])) + string(name[1:]), Runtime: name})
	}
	if len(agents) == 0 {
		agents = append(agents, &echo)
	}
	return config.Default(dir, environ, agents)
}

// HasNoCLI reports whether c is that of a first run that found no AI CLI.
func HasNoCLI(c *config.Config) bool { return c.Path == "" && c.Team.Workspaces[0].Lead == echo.Name }
