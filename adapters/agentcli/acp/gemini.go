package acp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/joho/godotenv"

	"baton/adapters/agentcli/driver"
	"baton/core"
)

// geminiPolicy is what limits Gemini. Its modes do not: the model can leave them by itself.
// Without an argsPattern it runs some commands unasked, `grep -R` through a link among them.
// It hands a search's pattern to grep as a bare word, where one with a leading hyphen is an option.
const geminiPolicy = `
[[rule]]
toolName = "*"
decision = %[1]q
priority = 900

[[rule]]
toolName = "run_shell_command"
argsPattern = "command"
decision = %[1]q
priority = 970

[[rule]]
toolName = "grep_search"
argsPattern = '"pattern":"-'
decision = "deny"
priority = 980

[[rule]]
toolName = ["read_file", "read_many_files", "list_directory", "glob", "grep_search", "write_todos", "update_topic"]
decision = "allow"
priority = 950

[[rule]]
toolName = ["enter_plan_mode", "exit_plan_mode", "ask_user"]
decision = "deny"
priority = 960
`

// geminiGuard is added among baton's own files, so that baton is asked about whatever could read them.
const geminiGuard = `
[[rule]]
toolName = ["read_file", "grep_search"]
decision = "ask_user"
priority = 970

[[rule]]
toolName = ["read_many_files", "invoke_agent"]
decision = "deny"
priority = 970
`

type gemini struct{ *session }

// StartGemini starts Gemini CLI. Its conversation lasts as long as its process,
// since loading an old one can destroy it.
func StartGemini(l driver.Launch) (driver.Session, error) {
	if l.Conversation != "" {
		return nil, l.CLI.Fail(core.ConversationGone, "")
	}
	l.Dir = core.Resolve(l.Dir) // or it takes its files for ones outside, which it reads by itself
	s := &session{Launch: l, overflow: sdk.StopReasonMaxTokens, guarded: l.AmongPrivate()}
	policy, err := s.writePolicy()
	if err != nil {
		return nil, l.CLI.Broken("could not be given its access level.", "Make room in the temporary folder, or set `TMPDIR` for baton.", err.Error())
	}
	defer os.Remove(policy) // read once, as the session opens

	args := []string{"--acp", "--approval-mode", "default", "--policy", policy}
	if l.Agent.Model != "" {
		args = append(args, "--model="+l.Agent.Model)
	}
	if l.FilesDir != "" {
		args = append(args, "--include-directories", l.FilesDir)
	}
	env := []string{
		"GEMINI_CLI_NO_RELAUNCH=true",
		fmt.Sprint("GEMINI_CLI_TRUST_WORKSPACE=", l.Trusted()), // not --skip-trust, which turns this on
		"GEMINI_DEBUG_LOG_FILE=/dev/stderr",                    // or it tells of its retries only as it exits
	}
	if !l.Trusted() {
		// In a folder that it distrusts, Gemini reads neither of these by itself.
		if text := l.Instructions("GEMINI.md"); text != "" {
			s.preamble = "The repository's GEMINI.md:\n\n" + text + "\n\n---\n\n"
		}
		own, _ := godotenv.Read(filepath.Join(cmp.Or(l.Env.Get("GEMINI_CLI_HOME"), l.Env.Get("HOME")), ".gemini", ".env"))
		for name, value := range own {
			if l.Env.Get(name) == "" && driver.Env(env).Get(name) == "" {
				env = append(env, name+"="+value)
			}
		}
	}
	_, err = s.open(args, env)
	return gemini{s}, err
}

func (s *session) writePolicy() (path string, err error) {
	file, err := os.CreateTemp("", "baton-*.toml")
	if err != nil {
		return "", err
	}
	decision := "ask_user" // baton answers by the level
	if s.Agent.Access == core.Read {
		decision = "deny"
	}
	policy := fmt.Sprintf(geminiPolicy, decision)
	if s.guarded {
		policy += geminiGuard
	}
	_, err = file.WriteString(policy)
	return file.Name(), errors.Join(err, file.Close())
}

// Turn gives up at the third failed attempt. Gemini would go on for minutes, and says so only on stderr.
func (g gemini) Turn(r *driver.Report) error {
	var gaveUp atomic.Bool
	unwatch := g.p.Noise.Watch(func(said []byte) {
		if bytes.Contains(said, []byte("Attempt 3 failed")) {
			gaveUp.Store(true)
			g.p.Abort()
		}
	})
	defer unwatch()
	err := g.session.Turn(r)
	if err != nil && gaveUp.Load() {
		r.Began(string(g.id))
		return g.CLI.Fail(core.Transient, g.p.Noise.String())
	}
	return err
}
