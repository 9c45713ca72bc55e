package worktree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// guarded switches off the programs that the repository's own config names,
// since an agent's `git config` writes there. The user's global ones, such as
// Git LFS, stay on.
func (g git) guarded(ctx context.Context, trustRepoConfig bool) (git, error) {
	const programs = `^(filter\..*\.(clean|smudge|process)|hook\..*\.command|lfs\.(extension|customtransfer)\..*)$`
	fields, err := g.fields(ctx, "config", "--show-scope", "-z", "--get-regexp", programs)
	if err != nil && !saidNo(err) {
		return g, err
	}
	users := map[string]string{}
	g.settings = nil
	for pair := range slices.Chunk(fields, 2) {
		key, value, _ := strings.Cut(pair[len(pair)-1], "\n")
		switch scope := pair[0]; {
		case strings.HasPrefix(key, "hook."):
			g.settings = append(g.settings, [2]string{strings.TrimSuffix(key, "command") + "enabled", "false"})
		case scope != "local" && scope != "worktree":
			users[key] = value
		case !trustRepoConfig:
			g.settings = append(g.settings, [2]string{key, users[key]})
		}
	}
	return g, nil
}

// guard is what guarded found, and in which config files.
type guard struct {
	configs  string
	settings [][2]string
}

// guarded is git.guarded in any checkout of t's repository. It spawns nothing while the config files read as they did.
func (s *space) guarded(ctx context.Context, g git, t *tree) (git, error) {
	configs := t.configs()
	if known := s.guard.Load(); known != nil && configs != "" && known.configs == configs {
		g.settings = known.settings
		return g, nil
	}
	g, err := g.guarded(ctx, t.trusted)
	if err == nil && configs == t.configs() {
		s.guard.Store(&guard{configs, g.settings})
	}
	return g, err
}

// configs sums up the repository's config file and the user's. It is "" if one takes in another, as only git can tell which.
func (t *tree) configs() string {
	home := os.Getenv("HOME")
	sum := fmt.Append(nil, t.trusted)
	for _, path := range []string{
		filepath.Join(t.Common, "config"),
		cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), filepath.Join(home, ".gitconfig")),
		filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "config"),
	} {
		content, _ := os.ReadFile(path) // what baton cannot read, its git cannot
		if lower := strings.ToLower(string(content)); strings.Contains(lower, "[include") || strings.Contains(lower, "worktreeconfig") {
			return ""
		}
		sum = fmt.Appendf(sum, "%q", content)
	}
	return string(sum)
}
