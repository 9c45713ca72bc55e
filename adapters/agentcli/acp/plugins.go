package acp

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"baton/adapters/agentcli/driver"
)

// opencodeSettings are the names under which a repository can give opencode a plugin.
var opencodeSettings = []string{".opencode", "opencode.json", "opencode.jsonc"}

// pluginKey also matches a letter written as an escape, which could spell it.
var pluginKey = regexp.MustCompile(`"plugins?"|\\u00[67]`)

// refusePlugins fails if an untrusted repository has an opencode plugin.
// opencode runs those even with OPENCODE_DISABLE_PROJECT_CONFIG, and has no switch against it.
func refusePlugins(l driver.Launch) error {
	if l.Trusted() {
		return nil
	}
	for _, dir := range driver.UpToRepository(l.Dir) {
		if name := pluginIn(os.DirFS(dir)); name != "" {
			return l.CLI.Broken("was not started: the repository has an opencode plugin, which would run with no access level.",
				"Remove the plugin, or set the workspace's `trust_repo_config = true`.", filepath.Join(dir, name))
		}
	}
	return nil
}

// pluginIn returns a file that is a plugin or may name one, or "".
func pluginIn(dir fs.FS) string {
	const largestConfig = 1 << 20
	if names, _ := fs.Glob(dir, ".opencode/plugin*/*.[jt]s"); len(names) > 0 {
		return names[0]
	}
	for _, name := range []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"} {
		info, err := fs.Stat(dir, name)
		if err != nil {
			continue
		}
		if !info.Mode().IsRegular() || info.Size() > largestConfig {
			return name
		}
		if text, _ := fs.ReadFile(dir, name); pluginKey.Match(text) {
			return name
		}
	}
	return ""
}
