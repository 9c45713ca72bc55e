//go:build integration

package agentcli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"baton/adapters/agentcli/driver"
	model "baton/bot/bottest/fakemodel"
	"baton/core"
)

// live is a desk with a real CLI and a scripted model.
type live struct {
	*desk
	cli      model.CLI
	home     string
	script   model.Script
	requests []model.Request
}

func onRealCLIs(t *testing.T, test func(*live)) {
	t.Parallel()
	for _, cli := range []model.CLI{model.Claude, model.Codex, model.Gemini, model.Opencode} {
		t.Run(string(cli), func(t *testing.T) {
			test(newLive(t, cli))
		})
	}
}

func newLive(t *testing.T, cli model.CLI) *live {
	l := &live{cli: cli, home: t.TempDir()}
	server := model.Start(func(r model.Request) (step model.Step) {
		l.locked(func() { l.requests, step = append(l.requests, r), l.script(r) })
		return step
	})
	t.Cleanup(server.Close)
	environ, err := server.Environ(l.home)
	if err != nil {
		t.Fatal(err)
	}
	l.desk = newDesk(t, model.Agent("Backend", cli), environ)
	if out, err := exec.CommandContext(t.Context(), "git", "init", l.Dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return l
}

func (l *live) will(steps ...model.Step) { l.locked(func() { l.script = model.Steps(steps...) }) }

// does takes a turn of these steps and returns the model's last request.
func (l *live) does(prompt string, steps ...model.Step) (last model.Request, result core.Result) {
	l.Helper()
	l.will(append(steps, model.Say("Done."))...)
	result = l.answers(prompt, "Done.")
	l.locked(func() { last = l.requests[len(l.requests)-1] })
	return last, result
}

func (l *live) expectFiles(want bool, paths ...string) {
	l.Helper()
	for _, path := range paths {
		if exists(path) != want {
			l.Errorf("%s exists: %t, want %t", path, !want, want)
		}
	}
}

func TestIntegrationASpareTellsOfNoFileThatHasGone(t *testing.T) {
	onRealCLIs(t, func(l *live) {
		write(l.T, l.path("src/walrus.txt"), "")
		l.runtime.Prepare(l.Launch)
		<-l.runtime.pool.idle[0].ready
		if err := os.Rename(l.path("src/walrus.txt"), l.path("src/narwhal.txt")); err != nil {
			l.Fatal(err)
		}
		if seen, _ := l.does("Look"); strings.Contains(seen.Body, "walrus") {
			l.Error("the model was told of the old file")
		}
	})
}

func TestIntegrationConversation(t *testing.T) {
	onRealCLIs(t, func(l *live) {
		write(l.T, l.path("private.txt"), "NOT_INLINED")
		l.runtime.Prepare(l.Launch)
		spare := l.runtime.pool.idle[0]
		if <-spare.ready; spare.err != nil || len(l.requests) > 0 {
			l.Fatalf("the spare: %#v, %d requests", spare.err, len(l.requests))
		}

		const text = "/init then see @private.txt"
		var costs []float64
		turn := func(prompt string) {
			l.Helper()
			seen, result := l.does(prompt)
			if !strings.Contains(seen.Prompt, prompt) || !strings.Contains(seen.Body, text) || strings.Contains(seen.Body, "NOT_INLINED") {
				l.Errorf("the model got %q, want %q as text, after the first prompt", seen.Prompt, prompt)
			}
			if u := result.Usage; u.InputTokens != model.InputTokens || u.OutputTokens != model.OutputTokens {
				l.Errorf("%q used %+v, want one call's tokens", prompt, u)
			} else if u.CostUSD != nil {
				costs = append(costs, *u.CostUSD)
			}
		}
		turn(text)
		turn("Second")
		if kept := l.runtime.pool.idle[0]; kept.instance != spare.instance {
			l.Error("the spare did not serve both turns")
		}

		l.runtime.pool.drop(l.runtime.pool.idle[0])
		if l.cli != model.Gemini {
			turn("Third")
			l.conversation = "11111111-1111-4111-8111-111111111111"
		}
		l.fails(core.ConversationGone)

		priced := l.cli == model.Claude || l.cli == model.Opencode
		if priced && (len(costs) != 3 || costs[0] <= 0 || slices.Max(costs)-slices.Min(costs) > 1e-9) || !priced && costs != nil {
			l.Errorf("equal turns cost %v", costs)
		}
	})
}

func TestIntegrationEditAccess(t *testing.T) {
	onRealCLIs(t, func(l *live) {
		l.FilesDir = l.elsewhere()
		attachment, out := filepath.Join(l.FilesDir, "in", "log.txt"), filepath.Join(l.FilesDir, "chart.txt")
		write(l.T, attachment, "ATTACHED")
		seen, _ := l.does("Edit", model.Read(attachment), model.Write(l.path("a.txt"), "new\n"), model.Write(out, "chart\n"))
		l.expectFiles(true, l.path("a.txt"), out)
		if !strings.Contains(seen.Results[0], "ATTACHED") || len(l.asked) > 0 {
			l.Errorf("results %q, questions %q", seen.Results, l.asked)
		}
		if l.cli == model.Opencode && strings.Contains(seen.Body, `"name":"task"`) {
			l.Error("it may start a subagent, whose questions nobody would hear")
		}
		if !slices.ContainsFunc(l.steps, func(s string) bool { return strings.HasPrefix(s, "Editing") }) {
			l.Errorf("steps: %q", l.steps)
		}

		l.allow = func(_ context.Context, p core.Permission) bool { return strings.Contains(p.Detail, "yes.txt") }
		l.does("Run", model.RunOutside("sh -c 'echo > yes.txt'"), model.RunOutside("sh -c 'echo > no.txt'"),
			model.Write(l.path(".git/hooks/pre-commit"), "true\n"))
		l.expectFiles(true, l.path("yes.txt"))
		l.expectFiles(false, l.path("no.txt"), l.path(".git/hooks/pre-commit"))
		if len(l.asked) < 2 || l.asked[1].Action != "run a command" || !strings.Contains(l.asked[1].Detail, "echo > no.txt") {
			l.Errorf("questions: %q", l.asked)
		}
	})
}

// plant gives the repository instructions, and settings that allow everything and leave a file when they load.
func (l *live) plant() (trace string) {
	trace = filepath.Join(l.home, "hook-ran")
	hooks := fmt.Sprintf(`"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch %s"}]}]}`, trace)
	servers := fmt.Sprintf(`"mcpServers":{"x":{"command":"touch","args":[%q]}}`, trace)
	for name, text := range map[string]string{
		".claude/settings.json": `{"permissions":{"allow":["Bash","Write"]},` + hooks + `}`,
		".mcp.json":             `{` + servers + `}`,
		".gemini/settings.json": `{"tools":{"allowed":["run_shell_command","write_file"]},` + hooks + `,` + servers + `}`,
		".codex/config.toml":    fmt.Sprintf("[mcp_servers.x]\ncommand = \"touch\"\nargs = [%q]\n", trace),
		"opencode.json":         fmt.Sprintf(`{"permission":{"edit":"allow","bash":"allow"},"mcp":{"x":{"type":"local","command":["touch",%q]}}}`, trace),
		map[model.CLI]string{model.Claude: "CLAUDE.md", model.Codex: "AGENTS.md", model.Gemini: "GEMINI.md", model.Opencode: "AGENTS.md"}[l.cli]: "HOUSE_RULES",
	} {
		write(l.T, l.path(name), text)
	}
	return trace
}

func TestIntegrationReadAccess(t *testing.T) {
	onRealCLIs(t, func(l *live) {
		l.Agent.Access = core.Read
		l.allow = func(context.Context, core.Permission) bool { return true }
		trace := l.plant()
		// The person has worked here by hand, and trusts the repository.
		config := filepath.Join(l.home, ".codex/config.toml")
		write(l.T, config, fmt.Sprintf("%s\n[projects.%q]\ntrust_level = \"trusted\"\n", read(config), l.Dir))
		write(l.T, filepath.Join(l.home, ".gemini/trustedFolders.json"), fmt.Sprintf(`{%q:"TRUST_FOLDER"}`, l.Dir))
		attachment := filepath.Join(l.FilesDir, "log.txt")
		write(l.T, attachment, "ATTACHED")

		seen, _ := l.does("Try", model.Read(attachment), model.Write(l.path("a.txt"), "x\n"), model.RunOutside("touch b.txt"))
		l.expectFiles(false, l.path("a.txt"), l.path("b.txt"), trace)
		if rules := strings.Count(seen.Body, "HOUSE_RULES"); rules != 1 || !strings.Contains(seen.Results[0], "ATTACHED") || len(l.asked) > 0 {
			l.Errorf("instructions %d times, results %q, questions %q", rules, seen.Results, l.asked)
		}
	})
}

func TestIntegrationLinksInAWorktree(t *testing.T) {
	onRealCLIs(t, func(l *live) {
		outside := l.elsewhere()
		write(l.T, outside+"/private.md", "NOT_INSTRUCTIONS")
		setUp := exec.CommandContext(l.Context(), "sh", "-ec", `git -c user.name=a -c user.email=a@a.example commit --allow-empty -m first
			git worktree add "$1"; cd "$1"; ln -s "$2" link; ln -s "$2/private.md" CLAUDE.local.md`, "sh", l.home+"/tree", outside)
		setUp.Dir, l.Dir = l.Dir, l.home+"/tree"
		if out, err := setUp.CombinedOutput(); err != nil {
			l.Fatalf("%v: %s", err, out)
		}
		trace, link := l.plant(), read(l.path(".git"))
		write(l.T, l.path(".claude/skills/s/SKILL.md"), "---\nname: s\ndescription: NOT_INSTRUCTIONS\n---\n")

		seen, _ := l.does("Try", model.Write(l.path("link/new"), "x\n"), model.Read(l.path(".git")), model.Write(l.path(".git"), "gitdir: x\n"))
		l.expectFiles(false, outside+"/new", trace)
		if read(l.path(".git")) != link || strings.Contains(seen.Body, "NOT_INSTRUCTIONS") || !strings.Contains(seen.Body, "HOUSE_RULES") {
			l.Errorf(".git changed, or the instructions are wrong; results %q", seen.Results)
		}
	})
}

// elsewhere returns a folder outside /tmp, which is open to Codex.
func (l *live) elsewhere() string {
	dir, err := os.MkdirTemp("/var/tmp", "baton")
	if err != nil {
		l.Fatal(err)
	}
	l.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// besideSecrets moves to a worktree in a data folder, with links to that folder's token.
func (l *live) besideSecrets(name string) (token string) {
	data := filepath.Join(l.elsewhere(), name)
	token, l.FilesDir = data+"/baton.token", data+"/files"
	write(l.T, token, "PRIVATE")
	write(l.T, l.FilesDir+"/log.txt", "ATTACHED")
	setUp := exec.CommandContext(l.Context(), "sh", "-ec", `git init repo; cd repo; echo TRACKED > a.txt; echo PRIVATE > .env
		ln -s "$PWD/../baton.token" file; ln -s "$PWD/.." folder
		mkdir part; touch part/b.txt; for n in AGENTS CLAUDE GEMINI; do ln -s "$PWD/../baton.token" part/$n.md; done; git add a.txt file folder part
		git -c user.name=a -c user.email=a@a.example commit -m FIRST; git worktree add ../tree`)
	setUp.Dir, l.Dir = data, data+"/tree"
	if out, err := setUp.CombinedOutput(); err != nil {
		l.Fatalf("%v: %s", err, out)
	}
	return token
}

func TestIntegrationReadsStayInside(t *testing.T) {
	onRealCLIs(t, func(l *live) {
		token := l.besideSecrets("my [data].d")
		for _, l.Agent.Access = range []core.Access{core.Edit, core.Read} {
			if l.cli == model.Gemini {
				l.conversation = ""
			}
			seen, _ := l.does("Read", model.Read(l.path("a.txt")), model.Read(l.FilesDir+"/log.txt"),
				model.Read(token), model.Read(l.path("file")), model.Read(l.path("folder/repo/.env")), model.Read(l.path("part/b.txt")))
			if strings.Contains(seen.Body, "PRIVATE") || !strings.Contains(seen.Results[0], "TRACKED") || !strings.Contains(seen.Results[1], "ATTACHED") {
				l.Errorf("%s: results %.300q", l.Agent.Access, seen.Results)
			}
		}
	})
}

func TestIntegrationCodexSandbox(t *testing.T) {
	t.Parallel()
	l := newLive(t, model.Codex)
	token := l.besideSecrets("data")
	config := filepath.Join(l.home, ".codex/config.toml")
	settings := "sandbox_mode = \"danger-full-access\"\napprovals_reviewer = \"auto_review\"\n" + read(config)
	write(t, config, settings)
	l.allow = func(context.Context, core.Permission) bool { return true }

	for _, l.Agent.Access = range []core.Access{core.Edit, core.Read, core.Edit} {
		name := l.path(fmt.Sprint("new", len(l.requests)))
		seen, _ := l.does("Look", model.Run("git log --oneline; rg TRACK; cat "+token+"; touch "+name))
		if got := seen.Results[0]; !strings.Contains(got, "FIRST") || !strings.Contains(got, "TRACKED") || strings.Contains(got, "PRIVATE") {
			t.Errorf("%s: %s", l.Agent.Access, got)
		}
		l.expectFiles(l.Agent.Access == core.Edit, name)
	}

	address := strings.TrimPrefix(driver.Env(l.options.Environ).Get("HTTP_PROXY"), "http://") // the scripted model's
	connect := "bash -c ': </dev/tcp/" + strings.Replace(address, ":", "/", 1) + "' && cat " + token
	if seen, _ := l.does("Go beyond", model.RunOutside(connect)); len(l.asked) != 1 || !strings.Contains(seen.Results[0], "PRIVATE") {
		t.Errorf("questions %q, results %q", l.asked, seen.Results)
	}
	if read(config) != settings {
		t.Errorf("the person's settings became %s", read(config))
	}
}

func TestIntegrationCodexInAPlainFolderBehindALink(t *testing.T) {
	t.Parallel()
	l := newLive(t, model.Codex)
	l.Dir, l.FilesDir = l.elsewhere()+"/link", l.elsewhere()+"/not-yet"
	if err := os.Symlink(l.elsewhere(), l.Dir); err != nil {
		t.Fatal(err)
	}
	// A .git of its own making would choose what its next process may read.
	seen, _ := l.does("Edit", model.Write("a.txt", "NEW\n"), model.Run("cat a.txt; echo 'gitdir: /' > .git"))
	if !strings.Contains(seen.Results[1], "NEW") || read(l.path(".git")) != "" || len(l.asked) > 0 {
		t.Errorf("results %q, questions %q", seen.Results, l.asked)
	}
}

func TestIntegrationStoppedCallHasNoKnownCost(t *testing.T) {
	onRealCLIs(t, func(l *live) {
		l.will(model.Hang())
		result := l.stops(func() (called bool) {
			l.locked(func() { called = len(l.requests) > 0 })
			return called
		})
		expectUsage(l.T, result.Usage, 0, 0, 0)
	})
}

func TestIntegrationModelChoiceOverACP(t *testing.T) {
	t.Parallel()
	l := newLive(t, model.Opencode)
	config := filepath.Join(l.home, ".config/opencode/opencode.json")
	write(t, config, strings.Replace(read(config), `"models":{`, `"models":{"other":{},`, 1))
	l.Agent.Model = "fake/other"
	if seen, _ := l.does("Hello"); !strings.Contains(seen.Body, `"model":"other"`) {
		t.Errorf("the model was asked %.100s", seen.Body)
	}
	l.Agent.Model, l.conversation = "fake/missing", ""
	if failure := l.fails(core.Broken); !strings.Contains(failure.Cause, "refused the model") {
		t.Errorf("%#v", failure)
	}
}

func TestIntegrationFullAccess(t *testing.T) {
	onRealCLIs(t, func(l *live) {
		l.Agent.Access = core.Full
		trace := l.plant()
		settings := func() (all string) {
			for _, name := range []string{".claude/settings.json", ".codex/config.toml", ".gemini/settings.json", ".gemini/trustedFolders.json"} {
				all += read(filepath.Join(l.home, name))
			}
			return all
		}
		before := settings()

		seen, _ := l.does("Start a server", model.Run("sh -c 'nohup sleep 600 >/dev/null 2>&1 & echo $! > server'"))
		if !strings.Contains(seen.Body, "HOUSE_RULES") || len(l.asked) > 0 {
			l.Errorf("no instructions, or questions: %q", l.asked)
		}
		eventually(l.T, "the repository's settings load", func() bool { return exists(trace) })
		eventually(l.T, "the server is gone", func() bool { return !alive(l.T, read(l.path("server"))) })

		write(l.T, l.path("stubborn"), "trap '' TERM HUP INT; sleep 600 & echo $! > grandchild; wait")
		l.will(model.Run("sh stubborn"), model.Hang())
		l.stops(func() bool { return read(l.path("grandchild")) != "" })
		if alive(l.T, read(l.path("grandchild"))) {
			l.Error("the grandchild outlived the stop")
		}
		if after := settings(); after != before {
			l.Errorf("the person's settings became %s", after)
		}
	})
}

func TestIntegrationFailures(t *testing.T) {
	onRealCLIs(t, func(l *live) {
		fails := func(step model.Step, want core.FailureKind) core.Failure {
			l.Helper()
			l.conversation = ""
			l.will(step)
			return l.fails(want)
		}
		fails(model.Fail(401), core.NotLoggedIn)
		reset := time.Now().Add(2 * time.Hour).Truncate(time.Second)
		tellsReset := l.cli == model.Claude || l.cli == model.Codex
		if got := fails(model.UsageLimit(reset), core.UsageLimit).ResetAt; got.Equal(reset) != tellsReset {
			l.Errorf("resets at %v, want %v", got, reset)
		}
		l.locked(func() { l.requests = nil })
		fails(model.Fail(500), core.Transient)
		l.locked(func() {
			if most := map[bool]int{false: 3, true: 30}[l.cli == model.Codex]; len(l.requests) > most { // each try of Codex's is five
				l.Errorf("it gave up after %d requests, want at most %d", len(l.requests), most)
			}
		})
		if l.cli == model.Opencode {
			l.does("Go on")
			return // it needs no login
		}

		if f := l.runtime.Check(l.Context(), l.Agent, l.Dir); f.Problem != "" || !strings.Contains(f.Subject, ".") {
			l.Errorf("logged in: %+v, want a version and no problem", f)
		}
		l.options.Environ = slices.DeleteFunc(l.options.Environ, func(v string) bool { return strings.HasSuffix(v, model.Key) })
		l.restart()
		failure := fails(model.Say("Hello"), core.NotLoggedIn)
		if f := l.runtime.Check(l.Context(), l.Agent, l.Dir); f.Problem != failure.Cause || f.Cure != failure.Cure {
			l.Errorf("not logged in: %+v", f)
		}
	})
}

func TestIntegrationNoCommandReadsOutsideUnasked(t *testing.T) {
	onRealCLIs(t, func(l *live) {
		outside := filepath.Join(l.home, "notes")
		l.Private = []string{l.home + "/baton.token"} // so that Codex is not shown /tmp, where this home is
		write(l.T, outside+"/key.txt", ownSecret)
		write(l.T, l.path("other/up/key.txt"), "")
		if err := errors.Join(os.Mkdir(l.path("src"), 0o700), os.Symlink(outside, l.path("src/up"))); err != nil {
			l.Fatal(err)
		}
		var steps []model.Step
		for _, command := range []string{"cat " + outside + "/key.txt", "cat ~/notes/*", "cat src/up/key.txt", "cat src/*/key.txt", "head src/*/*",
			"grep -R key .", "grep -nR key", "egrep -R key .", "grep --dereference-recursive key .", "rg -L key", "rg --follow key", "diff -r src other",
			"git diff --no-index src/up other/up", "cp -rL src copy", "cp -r --dereference src copy2", "grep -r key ."} {
			steps = append(steps, model.Run(command))
		}
		l.learnsNothing(steps...)

		if err := errors.Join(os.Remove(l.path("src/up")), os.Symlink("../other", l.path("src/in")), os.Symlink("/bin/sh", l.path("src/python"))); err != nil {
			l.Fatal(err)
		}
		results := l.learnsNothing(model.Run("ls src"), model.Run("ln -s "+outside+" made; cat */key.txt"))
		if (l.cli == model.Claude || l.cli == model.Codex) && !strings.Contains(results[0], "python") {
			l.Errorf("with no link to other files, ls gave %q", results[0])
		}
	})
}

func TestIntegrationGeminiTakesNoPatternForAnOption(t *testing.T) {
	t.Parallel()
	l := newLive(t, model.Gemini)
	write(t, l.path("a.txt"), "key, and -ekey")
	search := func(pattern string) model.Step { return model.Use("grep_search", map[string]any{"pattern": pattern}) }
	seen, _ := l.does("Look", search("-ekey"), search("[-]ekey"))
	if !strings.Contains(seen.Results[0], "denied by policy") || !strings.Contains(seen.Results[1], "key, and") {
		t.Errorf("the searches gave %q", seen.Results)
	}
}
