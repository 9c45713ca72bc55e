package agentcli

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"baton/core"
)

func scripted(t *testing.T, script string, environ ...string) *desk {
	agent := &core.Agent{Name: "Lint", Runtime: core.AnyCommand, Access: core.Edit, Command: []string{"sh", "-c", script}}
	return newDesk(t, agent, append(environ, "PATH=/usr/bin:/bin"))
}

func TestCommandTakesTextAndGivesText(t *testing.T) {
	t.Parallel()
	prompt := strings.Repeat("$(touch x) `y` 작가\n", 50_000)
	scripted(t, "cat").answers(prompt, prompt)
	scripted(t, "printf ignored").answers(prompt, "ignored")

	d := scripted(t, "")
	d.Agent.Command, d.Agent.Args = []string{"./scripts/report"}, []string{"two words"}
	d.fails(core.NotInstalled)
	write(t, d.path("scripts/report"), "#!/bin/sh\nprintf '%s|%s|%s' \"$BATON_AGENT\" \"$BATON_OUT\" \"$1\"")
	if failure := d.fails(core.Broken); d.runtime.Check(t.Context(), d.Agent, d.Dir).Cure != failure.Cure || !strings.Contains(failure.Cure, "chmod") {
		t.Errorf("%#v", failure)
	}
	if err := os.Symlink("/bin/sh", d.path("scripts/shell")); err != nil {
		t.Fatal(err)
	}
	d.Agent.Command = []string{"./scripts/shell", "scripts/report"}
	d.answers("Hello", "Lint|"+d.FilesDir+"|two words")
}

func TestCommandFailures(t *testing.T) {
	t.Parallel()
	if failure := scripted(t, `printf '\033[31mno such rule\033[0m\n' >&2; exit 1`).fails(core.Broken); failure.Output != "no such rule" {
		t.Errorf("%#v", failure)
	}
	scripted(t, "exit 75").fails(core.Transient)

	d := scripted(t, "true")
	d.Dir = d.path("gone")
	if failure := d.fails(core.Broken); !strings.Contains(failure.Cause, "folder") {
		t.Errorf("%#v", failure)
	}
}

func TestCommandAnswerLimit(t *testing.T) {
	t.Parallel()
	if r := scripted(t, "yes | head -c 10485760").ask(""); r.Cut || len(r.Answer) != core.MaxAnswerBytes {
		t.Errorf("at the limit: %d bytes, cut: %t", len(r.Answer), r.Cut)
	}
	if r := scripted(t, "yes 작가 | head -c 30000000").ask(""); !r.Cut || len(r.Answer) > core.MaxAnswerBytes || !utf8.ValidString(r.Answer) {
		t.Errorf("past the limit: %d bytes, cut: %t", len(r.Answer), r.Cut)
	}
}

// detached is a script that starts the command in a session of its own, and waits for its pid.
func detached(t *testing.T, command string) string {
	return fmt.Sprintf("'%s' detach %s & until [ -s pid ]; do sleep 0.01; done;", testBinary(t), command)
}

func TestChildHoldingStdoutNeitherHangsNorStays(t *testing.T) {
	t.Parallel()
	d := scripted(t, detached(t, "sleep 600")+"printf done")
	d.answers("Go", "done")
	d.awaitEnd(read(d.path("pid")))
}

func TestStopKeepsOutputAndFindsAnUnmarkedChild(t *testing.T) {
	t.Parallel()
	d := scripted(t, "trap '' TERM; printf 'so far';"+detached(t, "env -i sleep 600")+"sleep 600")
	result := d.stops(func() bool { return read(d.path("pid")) != "" })
	if result.Answer != "so far" || alive(t, read(d.path("pid"))) {
		t.Errorf("the answer is %q, or the child lives", result.Answer)
	}
}

func TestSweepEndsOnlyItsOwnInstallationsEarlierLife(t *testing.T) {
	t.Parallel()
	const script = "echo $$ > pid; exec sleep 600"
	earlier, other, now := scripted(t, script), scripted(t, script), scripted(t, script)
	now.options.Installation = earlier.options.Installation
	other.options.Installation = earlier.options.Installation + "2"
	now.restart()
	other.restart()
	var runs sync.WaitGroup
	for _, d := range []*desk{earlier, other, now} {
		runs.Go(func() { _, _ = d.run(t.Context(), "") })
		eventually(t, "it runs", func() bool { return read(d.path("pid")) != "" })
	}
	now.runtime.Sweep()
	for d, want := range map[*desk]bool{earlier: false, other: true, now: true} {
		if alive(t, read(d.path("pid"))) != want {
			t.Errorf("%s: alive is not %t", d.Dir, want)
		}
		d.runtime.Close()
	}
	runs.Wait()
}

func TestEnvironmentIsAnAllowlist(t *testing.T) {
	t.Parallel()
	own := []string{"SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "DISCORD_BOT_TOKEN", "BATON_DATABASE_URL", "BATON_TOKEN"}
	environ := []string{"GH_TOKEN=given", "LC_TIME=C", "AWS_SECRET_ACCESS_KEY=hidden", "ANTHROPIC_API_KEY=hidden"}
	for _, name := range own {
		environ = append(environ, name+"=hidden")
	}
	d := scripted(t, "env", environ...)
	d.Agent.PassEnv = append(own, "GH_TOKEN", "SLACK_*")
	if env := d.ask("").Answer; strings.Contains(env, "hidden") || !strings.Contains(env, "GH_TOKEN=given") || !strings.Contains(env, "LC_TIME=C") {
		t.Error(env)
	}
}

func TestSecrets(t *testing.T) {
	t.Parallel()
	got := Secrets([]string{
		"ANTHROPIC_API_KEY=a-model-key", "ANTHROPIC_MODEL=claude-sonnet", "OPENAI_API_KEY=not-given-to-any", "CLAUDE_CODE_MAX_OUTPUT_TOKENS=10000000",
		"GH_TOKEN= b-passed-token\n", "DB=postgres://shop:c-pass%40word@db/shop", "USE_KEY=true", "KEY_FILE=" + t.TempDir(), "REGION=eu-central-1",
	}, []*core.Agent{{Runtime: core.Claude}, {Runtime: core.Claude, PassEnv: []string{"GH_TOKEN", "DB", "USE_KEY", "KEY_FILE", "REGION"}}})
	if want := []string{"a-model-key", "b-passed-token", "c-pass%40word"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestInstalledLooksOnTheGivenPath(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	write(t, bin+"/claude", "not executable")
	if err := os.Symlink("/bin/sh", bin+"/codex"); err != nil {
		t.Fatal(err)
	}
	r := New(Options{Environ: []string{"PATH=" + bin}})
	defer r.Close()
	if got := r.Installed(); !slices.Equal(got, []core.RuntimeName{core.Codex}) {
		t.Errorf("got %q", got)
	}
	if f := r.Check(t.Context(), &core.Agent{Name: "QA", Runtime: core.Gemini}, bin); !strings.Contains(f.Cure, "npm install") {
		t.Errorf("%+v", f)
	}
}

func BenchmarkCommand(b *testing.B) {
	b.Run("direct", func(b *testing.B) {
		for b.Loop() {
			cmd := exec.CommandContext(b.Context(), "/bin/cat")
			cmd.Stdin = strings.NewReader("Hello")
			if _, err := cmd.Output(); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("runtime", func(b *testing.B) {
		r := New(Options{Installation: "benchmark"})
		defer r.Close()
		turn := core.Turn{Prompt: "Hello", Launch: core.Launch{Dir: b.TempDir(), Agent: &core.Agent{Runtime: core.AnyCommand, Command: []string{"/bin/cat"}}}}
		for b.Loop() {
			if _, err := r.Run(b.Context(), turn); err != nil {
				b.Fatal(err)
			}
		}
	})
}
