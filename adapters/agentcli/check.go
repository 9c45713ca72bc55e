package agentcli

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"regexp"
	"time"

	"baton/adapters/agentcli/proc"
	"baton/core"
)

const checkLimit = 30 * time.Second

// Installed returns which of claude, codex and gemini are on the PATH.
func (r *Runtime) Installed() []core.RuntimeName {
	var found []core.RuntimeName
	for _, name := range []core.RuntimeName{core.Claude, core.Codex, core.Gemini} {
		if _, err := lookPath(r.environ, "", kinds[name].program); err == nil {
			found = append(found, name)
		}
	}
	return found
}

// Check tells whether the agent's CLI is installed, starts in dir and has a login.
// The subject names the agent, the CLI and its version. It asks no model, so
// it cannot tell whether a key is good, and it does not run a plain command.
func (r *Runtime) Check(ctx context.Context, a *core.Agent, dir string) core.Finding {
	ctx, leave := r.enter(ctx)
	defer leave()
	ctx, cancel := context.WithTimeout(ctx, checkLimit)
	defer cancel()

	reader := *a
	reader.Access = core.Read // so that the repository's hooks stay off
	in := r.newInstance(core.Launch{Agent: &reader, Dir: dir}, "")
	version, err := in.check(ctx)
	if p := in.process(); p != nil {
		p.End()
	}

	finding := core.Finding{Subject: a.Name + ": " + in.launch.CLI.Name + version}
	if err != nil && ctx.Err() != nil {
		finding.Problem, finding.Cure = in.launch.CLI.Name+" did not answer in time.", "Run it by hand to see what it waits for."
	} else if failure, ok := errors.AsType[*core.Failure](err); ok {
		finding.Problem, finding.Cure = failure.Cause, failure.Cure
	}
	return finding
}

func (in *instance) check(ctx context.Context) (version string, err error) {
	l := in.launch
	words, _ := commandOf(l.Agent)
	path, err := lookPath(l.Env, l.Dir, words[0])
	if err == nil {
		_, err = exec.LookPath(path)
	}
	if err != nil {
		return "", cannotStart(l, path, err)
	}
	if l.Agent.Runtime == core.AnyCommand {
		return "", nil
	}

	stop := context.AfterFunc(ctx, in.kill)
	defer stop()
	k := kinds[l.Agent.Runtime]
	if k.program != "" {
		said, _ := in.ask("--version")
		version = regexp.MustCompile(` \d+\.\d+[\w.-]*`).FindString(" " + said)
	}
	if in.start(); in.err != nil {
		return version, in.err
	}
	if k.login != nil {
		if said, ok := in.ask(k.login...); !ok {
			return version, l.CLI.Fail(core.NotLoggedIn, said)
		}
	}
	return version, nil
}

// ask runs the CLI with these arguments alone, and returns the end of its output and whether it succeeded.
func (in *instance) ask(args ...string) (said string, ok bool) {
	p, err := in.exec(args, nil)
	if err != nil {
		return "", false
	}
	p.Stdin.Close()
	var output proc.Tail
	_, _ = io.Copy(&output, p.Stdout)
	return output.String(), p.Wait().Success()
}
