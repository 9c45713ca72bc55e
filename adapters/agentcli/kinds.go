package agentcli

import (
	"cmp"
	"path/filepath"

	"baton/adapters/agentcli/acp"
	"baton/adapters/agentcli/claude"
	"baton/adapters/agentcli/codex"
	"baton/adapters/agentcli/command"
	"baton/adapters/agentcli/driver"
	"baton/core"
)

// kind is what differs between runtimes, apart from their protocol.
type kind struct {
	cli     driver.CLI
	program string   // its usual name; "" if the agent must give one
	env     []string // what it gets beyond commonEnv; a final * matches any ending
	login   []string // arguments that exit with 0 only if it is logged in
}

var kinds = map[core.RuntimeName]kind{
	core.Claude: {
		cli: driver.CLI{
			Name:    "Claude Code",
			Install: "Install it with `npm install -g @anthropic-ai/claude-code`, or give its path as the agent's `command`.",
			Login:   "Run `claude auth login` as the user that runs baton, or set `ANTHROPIC_API_KEY` for baton.",
		},
		program: "claude",
		env: []string{"ANTHROPIC_*", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_USE_*", "CLAUDE_CODE_MAX_*",
			"CLAUDE_CODE_DISABLE_*", "CLOUD_ML_REGION", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING"},
		login: []string{"auth", "status"},
	},
	core.Codex: {
		cli: driver.CLI{
			Name:    "Codex",
			Install: "Install it with `npm install -g @openai/codex`, or give its path as the agent's `command`.",
			Login:   "Run `codex login` as the user that runs baton, or set `OPENAI_API_KEY` for baton.",
		},
		program: "codex",
		env:     []string{"OPENAI_*", "CODEX_API_KEY", "CODEX_HOME", "CODEX_CA_CERTIFICATE"},
	},
	core.Gemini: {
		cli: driver.CLI{
			Name:    "Gemini CLI",
			Install: "Install it with `npm install -g @google/gemini-cli`, or give its path as the agent's `command`.",
			Login:   "Run `gemini` once as the user that runs baton and sign in, or set `GEMINI_API_KEY` for baton.",
		},
		program: "gemini",
		env: []string{"GEMINI_API_KEY", "GEMINI_MODEL", "GEMINI_CLI_HOME", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS",
			"GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION", "GOOGLE_GENAI_*", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"},
	},
	core.ACP:        {cli: anyProgram, env: []string{"OPENCODE_*"}},
	core.AnyCommand: {cli: anyProgram},
}

var anyProgram = driver.CLI{
	Install: "Install it, or correct the agent's `command`.",
	Login:   "Log in with it as the user that runs baton, or name its key's variable in the agent's `pass_env`.",
}

// commandOf returns the agent's program with its first arguments, and how to speak of it.
func commandOf(a *core.Agent) ([]string, driver.CLI) {
	k := kinds[a.Runtime]
	words := a.Command
	if len(words) == 0 {
		words = []string{k.program}
	}
	k.cli.Name = cmp.Or(k.cli.Name, "`"+filepath.Base(words[0])+"`")
	return words, k.cli
}

func drivers() map[core.RuntimeName]driver.Start {
	return map[core.RuntimeName]driver.Start{
		core.Claude:     claude.Start,
		core.Codex:      codex.Start,
		core.Gemini:     acp.StartGemini,
		core.ACP:        new(acp.Ledger).Start,
		core.AnyCommand: command.Start,
	}
}

// ReportsCost reports whether every run of the runtime tells its cost, so that a budget can hold it.
func ReportsCost(name core.RuntimeName) bool { return name == core.Claude }
