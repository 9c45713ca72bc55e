package fakemodel

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"baton/core"
)

// CLI is the name of a real CLI's program.
type CLI string

const (
	Claude   CLI = "claude"
	Codex    CLI = "codex"
	Gemini   CLI = "gemini"
	Opencode CLI = "opencode"
)

// Key is the made-up credential of every CLI. The model refuses any other.
const Key = "made-up-key-0123456789"

const claudeModel = "claude-sonnet-5-5"

// Agent returns an agent with edit access that runs the CLI in Environ's environment.
func Agent(name string, cli CLI) *core.Agent {
	a := &core.Agent{Name: name, Runtime: core.RuntimeName(cli), Access: core.Edit}
	switch cli {
	case Claude:
		a.Model = claudeModel
	case Codex:
		a.Model = "gpt-5.5" // the default one has a script tool in place of the usual tools
	case Gemini:
		a.Model = "gemini-2.5-pro" // or it first asks which model to use
	case Opencode:
		a.Runtime, a.Command = core.ACP, []string{"opencode", "acp"}
	}
	return a
}

// Environ fills an empty home folder, and returns a clean environment in which
// all four CLIs are on the PATH and use this model. The server is their proxy
// too, and a dead end, so that nothing leaves the machine.
func (s *Server) Environ(home string) ([]string, error) {
	path, err := searchPath(home)
	if err != nil {
		return nil, err
	}
	for name, text := range map[string]string{
		"tmp/.keep": "",
		".codex/config.toml": fmt.Sprintf("model_provider = \"fake\"\n[model_providers.fake]\nname = \"fake\"\n"+
			"base_url = %q\nrequires_openai_auth = true\n", s.URL+"/v1"),
		".gemini/settings.json": `{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false}}`,
		".config/opencode/opencode.json": encode(object{"model": "fake/m", "provider": object{"fake": object{
			"npm":     "@ai-sdk/openai-compatible",
			"options": object{"baseURL": s.URL + "/v1", "apiKey": "{env:OPENCODE_FAKE_KEY}"},
			"models":  object{"m": object{"cost": object{"input": 1, "output": 5}, "limit": object{"context": 100_000, "output": 8000}}},
		}}}),
	} {
		file := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600)); err != nil {
			return nil, err
		}
	}
	return []string{
		"PATH=" + path, "HOME=" + home, "TMPDIR=" + filepath.Join(home, "tmp"), "LANG=C.UTF-8", "SHELL=/bin/bash",
		"HTTP_PROXY=" + s.URL, "HTTPS_PROXY=" + s.URL, "http_proxy=" + s.URL, "https_proxy=" + s.URL,
		"NO_PROXY=127.0.0.1", "no_proxy=127.0.0.1",
		// A subscription's token, since only a subscription has usage limits.
		"ANTHROPIC_BASE_URL=" + s.URL, "CLAUDE_CODE_OAUTH_TOKEN=" + Key, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"OPENAI_API_KEY=" + Key,
		"GOOGLE_GEMINI_BASE_URL=" + s.URL, "GEMINI_API_KEY=" + Key,
		"OPENCODE_FAKE_KEY=" + Key, "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1",
	}, nil
}

// searchPath has the pinned CLIs, node and the system's tools, but no other CLI that lies beside node.
func searchPath(home string) (string, error) {
	root, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for !exists(filepath.Join(root, "go.mod")) && root != filepath.Dir(root) {
		root = filepath.Dir(root)
	}
	pinned := filepath.Join(root, ".ci", "node_modules", ".bin")
	for _, cli := range []CLI{Claude, Codex, Gemini, Opencode} {
		if !exists(filepath.Join(pinned, string(cli))) {
			return "", fmt.Errorf("%s is not in %s: run `npm ci --prefix .ci`", cli, pinned)
		}
	}
	node, err := exec.LookPath("node")
	if err != nil {
		return "", err
	}
	bin := filepath.Join(home, "bin")
	err = errors.Join(os.MkdirAll(bin, 0o700), os.Symlink(node, filepath.Join(bin, "node")))
	return pinned + ":" + bin + ":/usr/bin:/bin", err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
