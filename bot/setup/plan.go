// Package setup writes a first config, and tells how to make the chat apps.
// It overwrites nothing, calls no service, and writes only a config that loads.
package setup

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"baton/adapters/agentcli"
	"baton/bot/config"
	"baton/bot/datadir"
	"baton/core"
)

//go:embed config.toml.tmpl
var starter string

// The choices that a Plan has. The first of each is the usual one.
var (
	Teams    = []string{"full", "solo"}
	Runtimes = []string{string(core.Claude), string(core.Codex), string(core.Gemini)}
	Chats    = []string{string(core.Slack), string(core.Discord), "both", "none"}
)

// Plan is what to set up.
type Plan struct {
	Path            string // of the config
	DataDir         string // "" for the usual one
	Dir             string // the workspace's folder
	Team            string
	Runtime         string
	Chat            string
	Channels, Users []string
	Environ         []string

	tokens map[string]string // typed in, by variable
}

// Installed returns the runtimes whose CLI is on the PATH.
func (p *Plan) Installed() (names []string) {
	runtime := agentcli.New(agentcli.Options{Environ: p.Environ})
	defer runtime.Close()
	for _, name := range runtime.Installed() {
		names = append(names, string(name))
	}
	return names
}

// Vacant fails if there is a config already.
func (p *Plan) Vacant() error {
	if _, err := os.Lstat(p.Path); err == nil {
		return fmt.Errorf("%s exists, and init overwrites nothing: edit it, or name another with --config; `baton init --steps` shows how to connect a chat", p.Path)
	}
	return nil
}

func (p *Plan) dotenv() string { return filepath.Join(filepath.Dir(p.Path), ".env") }

// Write writes the config, and a .env if there is none. It returns the files' paths.
func (p *Plan) Write() (written []string, err error) {
	text, err := p.render()
	if err != nil {
		return nil, err
	}
	if err := p.try(text); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(p.Path), 0o700); err != nil {
		return nil, err
	}
	if err := create(p.Path, text); err != nil {
		return nil, err
	}
	written = []string{p.Path}
	switch err := create(p.dotenv(), p.renderDotenv()); {
	case err == nil:
		written = append(written, p.dotenv())
	case !errors.Is(err, fs.ErrExist):
		return written, err
	}
	return written, datadir.HideFromGit(filepath.Dir(p.Path), ".env")
}

func (p *Plan) render() ([]byte, error) {
	dir, err := p.folder(p.Dir)
	if err != nil {
		return nil, err
	}
	// A config without a file has the folder's name in a form that is safe.
	named, err := config.Default(dir, []string{"HOME=/"}, []*core.Agent{{}})
	if err != nil {
		return nil, err
	}
	data := p.DataDir
	if data != "" {
		if data, err = p.absolute(data); err != nil {
			return nil, err
		}
	}
	quote := func(text string) string {
		quoted, _ := json.Marshal(text) // a string cannot fail, and JSON's escapes are TOML's
		return string(quoted)
	}
	list := func(items []string) string {
		var quoted []string
		for _, item := range items {
			quoted = append(quoted, quote(strings.TrimSpace(item)))
		}
		return "[" + strings.Join(quoted, ", ") + "]"
	}
	var text bytes.Buffer
	err = template.Must(template.New("").Funcs(template.FuncMap{"quote": quote, "list": list}).Parse(starter)).Execute(&text, struct {
		Name, Dir, DataDir, Runtime string
		Channels, Users             []string
		Solo                        bool
	}{named.Team.Workspaces[0].Name, dir, data, p.Runtime, p.Channels, p.Users, p.Team == "solo"})
	return text.Bytes(), err
}

func (p *Plan) folder(typed string) (string, error) {
	dir, err := p.absolute(typed)
	if info, missing := os.Stat(dir); err == nil && (missing != nil || !info.IsDir()) {
		err = fmt.Errorf("there is no folder %s: name the one that the agents should work in", dir)
	}
	return dir, err
}

// absolute reads a path as it is typed where no shell expands it.
func (p *Plan) absolute(path string) (string, error) {
	if path = strings.Trim(strings.TrimSpace(path), `"'`); path == "~" || strings.HasPrefix(path, "~/") {
		path = p.getenv("HOME") + path[1:]
	}
	return filepath.Abs(path)
}

func (p *Plan) renderDotenv() []byte {
	text := []byte("# baton's secrets. A chat is on when its tokens are set. Restart baton after a change.\n")
	for _, name := range []string{slackBotToken, slackAppToken, discordToken} {
		text = fmt.Appendf(text, "%s=%s\n", name, p.tokens[name])
	}
	return text
}

// try loads the config and the typed tokens from a scratch folder, where nothing else can be at fault.
func (p *Plan) try(text []byte) error {
	scratch, err := os.MkdirTemp("", "baton-init")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	path := filepath.Join(scratch, "config.toml")
	if err := errors.Join(create(path, text), create(filepath.Join(scratch, ".env"), p.renderDotenv())); err != nil {
		return err
	}
	_, err = config.Load(path, nil)
	if problems, ok := errors.AsType[config.Problems](err); ok {
		return fmt.Errorf("%s; %s", problems[0].Cause, problems[0].Cure)
	}
	return err
}

func (p *Plan) getenv(name string) (value string) {
	for _, entry := range p.Environ {
		if rest, ok := strings.CutPrefix(entry, name+"="); ok {
			value = rest
		}
	}
	return value
}

func create(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(path)
	}
	return err
}
