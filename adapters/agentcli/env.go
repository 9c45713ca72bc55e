package agentcli

import (
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"baton/adapters/agentcli/driver"
	"baton/core"
)

// commonEnv is what every agent gets. A final * matches any ending.
var commonEnv = []string{
	"PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TZ", "LANG", "LANGUAGE", "LC_*",
	"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME",
	"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
}

// environment returns the part of environ that the agent gets.
func environment(environ []string, a *core.Agent) driver.Env {
	var env driver.Env
	for _, variable := range environ {
		name, _, _ := strings.Cut(variable, "=")
		if (matches(commonEnv, name) || matches(kinds[a.Runtime].env, name) || matches(a.PassEnv, name)) && !batonsOwn(name) {
			env = append(env, variable)
		}
	}
	return env
}

func batonsOwn(name string) bool {
	name = strings.ToUpper(name)
	return name == "BATON_DATABASE_URL" || name == "BATON_TOKEN" ||
		matches([]string{"SLACK_*", "DISCORD_*"}, name) && strings.Contains(name, "TOKEN")
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return name == pattern || open && strings.HasPrefix(name, prefix)
	})
}

// Secrets returns the values of the credentials that these agents get, for masking.
func Secrets(environ []string, agents []*core.Agent) []string {
	const shortest = 8 // masking "true" or "1" would garble answers
	var secrets []string
	for _, a := range agents {
		for _, variable := range environment(environ, a) {
			if secret := secretIn(variable); len(secret) >= shortest {
				secrets = append(secrets, secret)
			}
		}
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

func secretIn(variable string) string {
	name, value, _ := strings.Cut(variable, "=")
	value = strings.TrimSpace(value)
	if address, err := url.Parse(value); err == nil && address.User != nil {
		if _, ok := address.User.Password(); ok {
			// As it is written, since that is how it would be printed.
			_, password, _ := strings.Cut(value[strings.Index(value, "//"):strings.LastIndex(value, "@")], ":")
			return password
		}
	}
	if _, err := os.Stat(value); err == nil && filepath.IsAbs(value) {
		return "" // where a key is kept is no secret
	}
	endings := []string{"KEY", "KEYS", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIALS", "WEBHOOK", "COOKIE", "HEADERS"}
	for word := range strings.SplitSeq(strings.ToUpper(name), "_") {
		if slices.Contains([]string{"PAT", "PASS", "PWD", "AUTH", "DSN"}, word) ||
			slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) }) {
			return value
		}
	}
	return ""
}

// lookPath finds a program on env's PATH, or relative to dir if its name has a slash.
func lookPath(env driver.Env, dir, program string) (string, error) {
	if strings.Contains(program, "/") {
		if !filepath.IsAbs(program) {
			program = filepath.Join(dir, program)
		}
		return filepath.Abs(program)
	}
	for _, folder := range filepath.SplitList(env.Get("PATH")) {
		if !filepath.IsAbs(folder) {
			continue // it would let a repository stand in for the CLI
		}
		if path, err := exec.LookPath(filepath.Join(folder, program)); err == nil {
			return path, nil
		}
	}
	return "", fs.ErrNotExist
}
