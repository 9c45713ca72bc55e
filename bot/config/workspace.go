package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/unicode/norm"

	"baton/core"
	"baton/core/mention"
)

var (
	slackChannel = regexp.MustCompile(`^[CGD][A-Z0-9]+$`)
	slackUser    = regexp.MustCompile(`^[UWBS][A-Z0-9]+$`) // a person, a bot or a user group
	// pastedID finds the id in a mention as the platforms write it, or in a link to a channel.
	pastedID = regexp.MustCompile(`^(?:<(?:#|@[!&]?|!subteam\^)(\w+)(?:\|.*)?>|https://\S+/(?:archives|channels/\d+)/(\w+)/?)$`)
)

func (r *reader) workspaces(top *table) []*core.Workspace {
	var all []*core.Workspace
	names := map[string]int{}
	owners := map[core.Channel]string{}
	for _, t := range top.tables("workspaces", workspaceTable) {
		w := &core.Workspace{}
		r.place(w, t)
		// Names are folders, and some file systems ignore letter case.
		if first, taken := names[mention.Fold(w.Name)]; taken {
			t.fail("name", fmt.Sprintf("the workspace on line %d is named %q too", first, w.Name), "give each its own name")
		}
		names[mention.Fold(w.Name)] = t.line
		w.Channels = r.channels(t, w.Name, owners)
		w.Users = r.users(t)
		r.policies(w, t)
		r.checkouts(w, t)
		r.roster(w, t)
		all = append(all, w)
	}
	if len(all) == 0 {
		r.fail(0, "there is no workspace", "add "+workspaceTable+" with a name and a dir, or run `baton init`")
	}
	return all
}

func (r *reader) place(w *core.Workspace, t *table) {
	if dir := t.text("dir", ""); dir == "" {
		t.fail("dir", "the workspace has no dir", `add dir = "…", the folder that its agents work in`)
	} else {
		w.Dir = r.resolve(t.lineOf("dir"), dir)
		r.requireFolder(t.lineOf("dir"), w.Dir)
	}
	w.Name = norm.NFC.String(t.text("name", folderName(filepath.Base(w.Dir))))
	if safe := folderName(w.Name); safe != w.Name {
		t.fail("name", fmt.Sprintf("%q cannot name a workspace, as it is not safe as a folder's name", w.Name), fmt.Sprintf("use a name such as %q", safe))
	}
}

func (r *reader) requireFolder(line int, dir string) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		r.fail(line, "there is no folder "+dir, "make it, or correct dir (a relative path starts at the config file)")
	}
}

// folderName returns name if it is safe as a folder's, or else a safe name like it.
func folderName(name string) string {
	const longest = 48 // characters: four bytes each still fit a file name
	safe := []rune(strings.Map(func(c rune) rune {
		if unicode.In(c, unicode.L, unicode.M, unicode.N) || strings.ContainsRune("-_. ", c) {
			return c
		}
		return '-'
	}, norm.NFC.String(name)))
	return cmp.Or(strings.Trim(string(safe[:min(len(safe), longest)]), "-. "), "workspace")
}

// id reads an id as people paste it.
func id(item *node) string {
	text := strings.TrimSpace(item.text)
	if m := pastedID.FindStringSubmatch(text); m != nil {
		return m[1] + m[2]
	}
	// Without its length and its digit, "general" would pass for an id in lower case.
	if len(text) >= 9 && isDigits(text[1:2]) {
		return strings.ToUpper(text)
	}
	return text
}

func (r *reader) channels(t *table, workspace string, owners map[core.Channel]string) []core.Channel {
	var channels []core.Channel
	for _, item := range t.items("channels") {
		c := core.Channel{ID: core.ChannelID(id(item))}
		switch {
		case isDigits(string(c.ID)):
			c.Platform = core.Discord
		case slackChannel.MatchString(string(c.ID)):
			c.Platform = core.Slack
		default:
			r.fail(item.line, fmt.Sprintf("%q is not a channel's id", item.text),
				"use the id (like C0123ABCD on Slack, all digits on Discord): mention baton in the channel and it tells you")
			continue
		}
		if slices.Contains(channels, c) {
			continue
		}
		if owner, taken := owners[c]; taken {
			r.fail(item.line, fmt.Sprintf("channel %s is in workspace %q too", c.ID, owner), "keep it in one")
		}
		owners[c] = workspace
		channels = append(channels, c)
	}
	return channels
}

func (r *reader) users(t *table) []core.UserID {
	var users []core.UserID
	for _, item := range t.items("users") {
		user := id(item)
		if user != string(core.Everyone) && !isDigits(user) && !slackUser.MatchString(user) {
			r.fail(item.line, fmt.Sprintf("%q is not the id of a person, a bot, a user group or a role", item.text),
				`use the id (like U0123ABCD on Slack, all digits on Discord), or "*" for all members: baton tells a stranger who mentions it their id`)
		}
		users = append(users, core.UserID(user))
	}
	return users
}

func (r *reader) policies(w *core.Workspace, t *table) {
	w.Handoff = choice(t, "handoff", core.HandoffAuto, core.HandoffAsk, core.HandoffOff)
	w.MaxHandoffs = t.count("max_handoffs", 16)
	w.MaxDailyHandoffs = t.count("max_daily_handoffs", 200)
	w.IssueBudgetUSD = t.dollars("issue_budget_usd")
	w.DailyBudgetUSD = t.dollars("daily_budget_usd")
	w.ApprovalTimeout = t.duration("approval_timeout", 5*time.Minute)
	w.TrustRepoConfig = choice(t, "trust_repo_config", "false", "true") == "true"
}

func (r *reader) checkouts(w *core.Workspace, t *table) {
	w.Shared = choice(t, "isolation", "worktree", "shared") == "shared"
	w.Base = t.text("base", "")
	if strings.HasPrefix(w.Base, "-") {
		t.fail("base", "base cannot start with a dash", `name a branch, a tag or a commit, like "origin/main"`)
	}
	for _, item := range t.items("copy") {
		pattern := filepath.Clean(strings.TrimSpace(item.text))
		if !filepath.IsLocal(pattern) || pattern == "." || strings.HasPrefix(pattern, "~") || !doublestar.ValidatePattern(pattern) {
			r.fail(item.line, fmt.Sprintf("%q is not a pattern of files inside dir", item.text), `write it like ".env" or "config/*.local"`)
		}
		if r.copiesSecrets(w.Dir, pattern) {
			r.fail(item.line, fmt.Sprintf("%q would copy the .env with baton's own secrets into every worktree", item.text), "move this config and those secrets out of dir")
		}
		w.Copy = append(w.Copy, pattern)
	}
	if n := t.get("setup"); n == nil || !n.scalar() {
		w.Setup = r.program(t, "setup")
	} else if script := t.text("setup", ""); script != "" {
		w.Setup = []string{"sh", "-c", script}
	}
}

// program reads a command and its arguments. A relative path stays relative,
// because it starts at the folder that the command runs in.
func (r *reader) program(t *table, key string) []string {
	words := t.words(key)
	if len(words) == 0 {
		return nil
	}
	words[0] = strings.TrimSpace(words[0])
	if strings.HasPrefix(words[0], "~") {
		words[0] = r.resolve(t.lineOf(key), words[0])
	}
	_, err := os.Stat(words[0])
	alone := t.child(key).kind != unstable.Array || !strings.Contains(words[0], "/")
	if words[0] == "" || alone && err != nil && strings.Contains(words[0], " ") {
		t.fail(key, key+" must start with a program's name alone", "give each word its own quotes, like "+key+` = ["npm", "run", "lint"]`)
	}
	return words
}
