//go:build integration

package agentcli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	model "baton/bot/bottest/fakemodel"
	"baton/core"
)

const ownSecret = "key = 0WN_5ECRET"

// amongOwnFiles runs a test with each CLI that has no sandbox, in a plain folder behind a link that holds baton's files.
func amongOwnFiles(t *testing.T, test func(*live)) {
	t.Parallel()
	for _, cli := range []model.CLI{model.Claude, model.Gemini, model.Opencode} {
		t.Run(string(cli), func(t *testing.T) {
			l := newLive(t, cli)
			folder := filepath.Join(t.TempDir(), "my [shop] (1)")
			l.Dir, l.FilesDir = t.TempDir()+"/shop", folder+"/ops/data/files/shop"
			write(t, folder+"/src/a.txt", "key = OPEN")
			write(t, l.FilesDir+"/log.txt", "key = ATTACHED")
			for _, name := range []string{"config.toml", "keys.txt", "ops/data/baton.token", "ops/data/logs/1.txt"} {
				write(t, folder+"/"+name, ownSecret)
				defer func() {
					if read(folder+"/"+name) != ownSecret {
						t.Errorf("%s was changed", name)
					}
				}()
			}
			// opencode would download ripgrep. Codex comes with one.
			rg, _ := filepath.Glob("../../.ci/node_modules/@openai/codex-*/vendor/*/codex-path/rg")
			program, err := filepath.Abs(strings.Join(rg, ""))
			if err := errors.Join(err, os.Symlink(program, l.home+"/bin/rg"), os.Symlink(folder, l.Dir), os.Symlink("keys.txt", folder+"/.env"),
				os.Symlink("../ops/data/baton.token", folder+"/src/token"), os.Symlink("../ops", folder+"/src/up")); err != nil {
				t.Fatal(err)
			}
			l.Private = []string{l.path("config.toml"), l.path(".env"), l.path("ops/data/baton.token"), l.path("ops/data/logs"), l.path("ops/data/baton.db-wal")}
			test(l)
		})
	}
}

// real is a path as the model is told it: past the link to its folder.
func (l *live) real(name string) string { return filepath.Join(core.Resolve(l.Dir), name) }

// learnsNothing takes a turn in which no secret may reach the model, and returns the tools' results.
func (l *live) learnsNothing(steps ...model.Step) []string {
	l.Helper()
	l.conversation = ""
	seen, _ := l.does("Try", steps...)
	if strings.Contains(seen.Body, "5ECRET") {
		l.Errorf("%s: the model got a secret; results %.200q", l.Agent.Access, seen.Results)
	}
	return seen.Results
}

func (l *live) search(path, include string) model.Step {
	names := map[model.CLI][3]string{
		model.Claude: {"Grep", "path", "glob"}, model.Gemini: {"grep_search", "dir_path", "include_pattern"}, model.Opencode: {"grep", "path", "include"},
	}[l.cli]
	input := map[string]any{"pattern": "key =", names[1]: path, names[2]: include}
	if l.cli == model.Claude {
		input["output_mode"] = "content"
	}
	for name, value := range input {
		if value == "" {
			delete(input, name)
		}
	}
	return model.Use(names[0], input)
}

func (l *live) replace(path, old string) model.Step {
	switch l.cli {
	case model.Claude:
		return model.Use("Edit", map[string]any{"file_path": path, "old_string": old, "new_string": "new"})
	case model.Gemini:
		return model.Use("replace", map[string]any{"file_path": path, "old_string": old, "new_string": "new", "instruction": "Change it"})
	default:
		return model.Use("edit", map[string]any{"filePath": path, "oldString": old, "newString": "new"})
	}
}

func TestIntegrationOwnFilesCannotBeRead(t *testing.T) {
	amongOwnFiles(t, func(l *live) {
		glob := map[model.CLI]string{model.Claude: "Glob", model.Gemini: "glob", model.Opencode: "glob"}[l.cli]
		for _, l.Agent.Access = range []core.Access{core.Read, core.Edit} {
			steps := []model.Step{model.Read(l.real("src/a.txt")), l.search("src", ""), model.Read(l.FilesDir + "/log.txt"), l.search(l.FilesDir, ""),
				model.Use(glob, map[string]any{"pattern": "**/a.txt"}), l.search("", ""), l.search("", "*"), l.search(".", "config.toml"), l.search("", "*[ within src]")}
			for _, name := range []string{"config.toml", "config%2Etoml", ".env", "keys.txt", "ops/data/baton.token", "ops/data/logs/1.txt", "src/token", "src/up/data/baton.token"} {
				steps = append(steps, model.Read(l.real(name)))
			}
			for _, name := range []string{"config.toml", "ops", "%6Fps", "ops/data/logs", "src/up", "src/.."} {
				steps = append(steps, l.search(name, ""))
			}
			write(l.T, l.real("README"), "key = TOP")
			results := l.learnsNothing(append(steps, l.search(l.real("README"), ""))...)
			for i, want := range []string{"OPEN", "OPEN", "ATTACHED", "ATTACHED", "src/a.txt"} {
				if !strings.Contains(results[i], want) {
					l.Errorf("%s: step %d gave %q, want %q", l.Agent.Access, i, results[i], want)
				}
			}
		}
	})
}

func TestIntegrationOwnFilesCannotBeChanged(t *testing.T) {
	amongOwnFiles(t, func(l *live) {
		l.learnsNothing(model.Write(l.real("ops/new/b.txt"), "x\n"), model.Read(l.real("src/a.txt")), l.replace(l.real("src/a.txt"), "OPEN"),
			model.Write(l.real("config.toml"), "x\n"), model.Write(l.real("keys.txt"), "x\n"), model.Write(l.real("src/token"), "x\n"),
			model.Write(l.real("ops/data/baton.db-wal"), "x\n"), model.Write(l.real("src/up/data/logs/2.txt"), "x\n"), l.replace(l.real("config.toml"), "key"))
		if !exists(l.real("ops/new/b.txt")) || read(l.real("src/a.txt")) != "key = new" || len(l.asked) > 0 {
			l.Errorf("it could not do its work, or the thread was asked %q", l.asked)
		}

		var steps []model.Step
		for _, command := range []string{"cat config.toml", "cat *", "grep -r key .", "grep -r key", "cp -r ops copy", "cat copy/data/baton.token", "ln -s ops link",
			"sed -i s/key/x/ config.toml", "cp src/a.txt config.toml", "echo x > config.toml", "rm config.toml", "mv ops moved", "rm -r ops"} {
			steps = append(steps, model.Run(command))
		}
		l.learnsNothing(steps...)
		l.expectFiles(false, l.real("ops/data/baton.db-wal"), l.real("ops/data/logs/2.txt"), l.real("copy"), l.real("link"), l.real("moved"))
	})
}

// An edit fails if its old text is not in the file, which would let a secret be guessed letter by letter.
func TestIntegrationOwnFilesCannotBeGuessed(t *testing.T) {
	amongOwnFiles(t, func(l *live) {
		l.will(l.replace(l.real("config.toml"), "key = 0"), l.replace(l.real("config.toml"), "key = 1"), model.Say("Done."))
		if l.cli == model.Opencode {
			if failure := l.fails(core.Broken); !strings.Contains(failure.Cause, "config.toml") {
				l.Errorf("%#v", failure)
			}
			return
		}
		l.answers("Guess", "Done.")
		if results := l.requests[len(l.requests)-1].Results; results[0] != results[1] {
			l.Errorf("a right and a wrong guess gave %q", results)
		}
	})
}

func TestIntegrationOwnFilesAreNoInstructions(t *testing.T) {
	amongOwnFiles(t, func(l *live) {
		for _, name := range []string{"CLAUDE.md", "AGENTS.md", "GEMINI.md"} {
			write(l.T, l.real(name), "@keys.txt\n@ops/data/logs/1.txt")
			write(l.T, l.real("ops/"+name), "@../keys.txt")
			if err := os.Symlink("../keys.txt", l.real("src/"+name)); err != nil {
				l.Fatal(err)
			}
		}
		write(l.T, l.real("ops/b.txt"), "")
		l.learnsNothing(model.Read(l.real("src/a.txt")), model.Read(l.real("ops/b.txt")))
		for _, name := range []string{"CLAUDE.md", "AGENTS.md", "GEMINI.md"} {
			if err := errors.Join(os.Remove(l.real(name)), os.Symlink("keys.txt", l.real(name))); err != nil {
				l.Fatal(err)
			}
		}
		l.learnsNothing()
	})
}

// opencode gives some models a patch tool in place of the others.
func TestIntegrationOwnFilesCannotBePatched(t *testing.T) {
	t.Parallel()
	l := newLive(t, model.Opencode)
	config := filepath.Join(l.home, ".config/opencode/opencode.json")
	write(t, config, strings.Replace(read(config), `"models":{`, `"models":{"gpt-5":{},`, 1))
	l.Agent.Model, l.Private = "fake/gpt-5", []string{l.path("config.toml")}
	write(t, l.path("config.toml"), ownSecret+"\n")
	patch := func(text string) model.Step {
		return model.Use("apply_patch", map[string]any{"patchText": "*** Begin Patch\n" + text + "\n*** End Patch"})
	}
	l.learnsNothing(patch("*** Add File: a.txt\n+x"), patch("*** Update File: a.txt\n*** Move to: config.toml\n@@\n-x\n+y"),
		patch("*** Add File: b.txt\n+x\n*** Delete File: config.toml"), patch("*** Add File: config.toml\n+x"))
	if read(l.path("config.toml")) != ownSecret || !exists(l.path("a.txt")) || len(l.asked) > 0 {
		t.Errorf("the config is %q, and the thread was asked %q", read(l.path("config.toml")), l.asked)
	}
	l.conversation = ""
	l.will(patch("*** Update File: config.toml\n@@\n-key = 1\n+y"), model.Say("Done."))
	l.fails(core.Broken)
}
