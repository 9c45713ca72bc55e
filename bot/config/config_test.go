package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"baton/core"
)

const (
	workspace = "[[workspaces]]\nname = 'shop'\ndir = '.'\n"
	agent     = "[[workspaces.agents]]\nname = 'Lead'\nruntime = 'claude'\n"
	least     = workspace + agent
	botToken  = "xoxb-1-made-up-SECRET"
	appToken  = "xapp-1-made-up-SECRET"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func load(t *testing.T, dir, config, dotenv string, environ ...string) (*Config, error) {
	t.Helper()
	for name, text := range map[string]string{"config.toml": config, ".env": dotenv, "qa.md": "\ufeffTest it.\r\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(dir, "config.toml"), environ)
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestDefaults(t *testing.T) {
	dir := t.TempDir()
	c := must(load(t, dir, least, "", "TZ=:/usr/share/zoneinfo/Asia/Seoul"))
	equal(t, c.Team.Zone.String(), "Asia/Seoul")
	equal(t, c.Team.Workspaces[0], &core.Workspace{
		Name: "shop", Dir: dir, Lead: "Lead", Handoff: core.HandoffAuto, MaxHandoffs: 16, MaxDailyHandoffs: 200, ApprovalTimeout: 5 * time.Minute,
		Agents: []*core.Agent{{Name: "Lead", Runtime: core.Claude, Access: core.Edit, Timeout: 30 * time.Minute}},
	})
	c.Team, c.Environ, c.AtStart = nil, nil, Config{}.AtStart
	equal(t, c, &Config{
		Path: dir + "/config.toml", DataDir: dir + "/data", Workers: 4, WarmProcesses: 4, Listen: "127.0.0.1:7878", KeepFilesFor: 30 * day, Lease: 30 * time.Second, MoveAfter: 10 * time.Minute,
		Slack: Slack{APIURL: "https://slack.com/api/"}, Discord: Discord{APIURL: "https://discord.com/api/"},
	})
}

func TestEveryKeyAsPeopleTypeIt(t *testing.T) {
	dir := t.TempDir()
	c := must(load(t, dir, `data_dir = "~/state"
Timezone = "america/new_york"
workers = 0
warm_processes = "2"
keep_files_for = "7 days"
web.listen = 9000
slack = {api_url = "http://127.0.0.1:1/api"}
[[workspaces]]
name = " 가게 "
dir = "~"
channels = ["c0123abcd", 900000000000000002, "https://x.slack.com/archives/G0123ABCD", "<#C0123ABCD|dev>"]
users = ["*", "<@&900000000000000010>", " S0123ABCD"]
lead = "@qa"
handoff = "Ask"
max_handoffs = 0
max_daily_handoffs = 1_000
issue_budget_usd = "$2.50"
daily_budget_usd = 20
approval_timeout = "90s"
trust_repo_config = true
isolation = "SHARED"
base = "origin/main"
copy = "./.env"
setup = "npm ci && make"
[[workspaces.agents]]
name = "@QA"
runtime = "ACP"
command = ["~/bin/agent", "acp"]
args = ["--turns", 4]
access = "Read"
model = "m"
timeout = "1h30m"
instructions_file = "qa.md"
pass_env = ["GH_TOKEN"]
`, "", "HOME="+dir))
	equal(t, fmt.Sprintln(c.DataDir, c.Team.Zone, c.Workers, c.WarmProcesses, c.KeepFilesFor, c.Listen, c.Slack.APIURL),
		dir+"/state America/New_York 0 2 168h0m0s 127.0.0.1:9000 http://127.0.0.1:1/api/\n")
	equal(t, c.Team.Workspaces[0], &core.Workspace{
		Name: "가게", Dir: dir, Lead: "QA", Users: []core.UserID{"*", "900000000000000010", "S0123ABCD"},
		Channels: []core.Channel{{Platform: core.Slack, ID: "C0123ABCD"}, {Platform: core.Discord, ID: "900000000000000002"}, {Platform: core.Slack, ID: "G0123ABCD"}},
		Handoff:  core.HandoffAsk, MaxDailyHandoffs: 1000, IssueBudgetUSD: 2.5, DailyBudgetUSD: 20, ApprovalTimeout: 90 * time.Second, TrustRepoConfig: true,
		Shared: true, Base: "origin/main", Copy: []string{".env"}, Setup: []string{"sh", "-c", "npm ci && make"},
		Agents: []*core.Agent{{
			Name: "QA", Runtime: core.ACP, Instructions: "Test it.", Access: core.Read, Model: "m", Timeout: 90 * time.Minute,
			Command: []string{dir + "/bin/agent", "acp"}, Args: []string{"--turns", "4"}, PassEnv: []string{"GH_TOKEN"},
		}},
	})
}

func TestProblems(t *testing.T) {
	for _, tt := range []struct{ config, dotenv, want string }{
		{"wokers = 2\n" + least, "", `config.toml:1: unknown key "wokers"; did you mean "workers"?`},
		{least + "lead = 'Lead'", "", ":7: lead is in the wrong place; move it to [[workspaces]]"},
		{least + "Name = 'Other'", "", ":7: name is set twice"},
		{least + "[[workspaces.agents]]\nname = 'LEAD'\nruntime = 'codex'", "", `:8: the agent on line 4 answers to "LEAD" too`},
		{workspace + "[[workspaces.agents]]\nname = 'Q A'", "", `:5: no mention could call this agent; the name "Q A"`},
		{workspace + "[[workspaces.agents]]\nname = 'QA'", "", ":4: the agent has no runtime"},
		{workspace + "[[workspaces.agents]]\nname = 'QA'\nruntime = 'acp'", "", `:6: runtime "acp" needs a command`},
		{least + "command = 'npx claude'", "", ":7: command must start with a program's name alone"},
		{least + "access = 'raed'", "", `:7: access cannot be "raed"; did you mean "read"?`},
		{least + "timeout = 30", "", ":7: timeout must be a length of time"},
		{least + "instructions_file = 'gone.md'", "", ":7: cannot read gone.md"},
		{least + "pass_env = ['SLACK_BOT_TOKEN']", "", ":7: SLACK_BOT_TOKEN holds one of baton's own secrets"},
		{least + "pass_env = ['ALIAS']", "DISCORD_BOT_TOKEN=SECRET\nALIAS=SECRET", ":7: ALIAS holds one of"},
		{least + "pass_env = ['KEY=SECRET']", "", ":7: pass_env takes only the names"},
		{least + "access = '" + botToken + "'", "", ":7: this line holds a chat token"},
		{"[discord]\ntoken = 'SECRET'\n" + least, "", `:2: unknown key "token"; secrets stay out`},
		{"[[workspaces]]\ndir = 'gone'\n" + agent, "", ":2: there is no folder"},
		{"[[workspaces]]\nname = '../up'\ndir = '.'\n" + agent, "", `:2: "../up" cannot name a workspace`},
		{least + least, "", `:8: the workspace on line 1 is named "shop" too`},
		{workspace + "channels = ['C01']\n" + agent + "[[workspaces]]\ndir = '.'\nchannels = [\n'C01']\n" + agent, "", `:11: channel C01 is in workspace "shop" too`},
		{workspace + "channels = ['#general']\n" + agent, "", `:4: "#general" is not a channel's id`},
		{workspace + "channels = ['deployments']\n" + agent, "", `"deployments" is not a channel's id`},
		{workspace + "users = ['@mina']\n" + agent, "", `:4: "@mina" is not the id`},
		{workspace + "lead = 'Leda'\n" + agent, "", `did you mean "Lead"?`},
		{workspace + "daily_budget_usd = nan\n" + agent, "", ":4: daily_budget_usd must be an amount"},
		{workspace + "copy = ['../x']\n" + agent, "", `:4: "../x" is not a pattern`},
		{workspace + "copy = ['.env*']\n" + agent, "DISCORD_BOT_TOKEN=SECRET", `:4: ".env*" would copy the .env`},
		{workspace, "", ":1: the workspace has no agent"},
		{"", "", "there is no workspace"},
		{"timezone = 'EST'\n" + least, "", `:1: "EST" is not a time zone`},
		{"workers = -1\n" + least, "", ":1: workers must be a whole number"},
		{"web.listen = 'localhost'\n" + least, "", ":1: listen is not a host and a port"},
		{"\ndata_dir = “x”\n" + least, "", "replace the curly quotes"},
		{"# caf\xe9\n" + least, "", "not UTF-8"},
		{strings.Repeat("#", maxFileBytes+1), "", "too large"},
		{least, "\nSLACK_BOT_TOKEN=" + botToken, ".env:2: SLACK_BOT_TOKEN is set but SLACK_APP_TOKEN is not"},
		{least, "SLACK_BOT_TOKEN=xoxp-SECRET\nSLACK_APP_TOKEN=" + appToken, ".env:1: SLACK_BOT_TOKEN does not start with xoxb-"},
		{least, "A='two\nlines'\nB=\"SECRET\nC=1", ".env:3: this line cannot be read"},
	} {
		_, err := load(t, t.TempDir(), tt.config, tt.dotenv)
		if err == nil || !strings.Contains(err.Error(), tt.want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("got %v\nwant %s, and no secret", err, tt.want)
		}
	}
}

func TestAllProblemsComeAtOnce(t *testing.T) {
	_, err := load(t, t.TempDir(), "workers = []\nnope = 1\n"+workspace+"handoff = 3\n"+agent+"timeout = true", "")
	problems, _ := errors.AsType[Problems](err)
	var lines []int
	for _, p := range problems {
		lines = append(lines, p.Line)
	}
	equal(t, lines, []int{1, 2, 6, 10})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	dir := t.TempDir()
	config := least + "instructions = '''\n작가\ntwo'''\n"
	dotenv := "export SLACK_BOT_TOKEN = \"" + appToken + "\"\nslack_app_token=" + botToken + " # swapped\nDISCORD_BOT_TOKEN='Bot abc.def '\nA=file\nB=file\n"
	for name, save := range map[string]func(string) string{
		"plain": func(s string) string { return s },
		"BOM":   func(s string) string { return "\ufeff" + s },
		"CRLF":  func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16": func(s string) string {
			return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s))
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := must(load(t, dir, save(config), save(dotenv), "A=real", "B="))
			equal(t, []string{c.Slack.BotToken, c.Slack.AppToken, c.Discord.Token}, []string{botToken, appToken, "abc.def"})
			equal(t, c.Environ[:2], []string{"A=real", "B=file"})
			equal(t, c.Team.Workspaces[0].Agents[0].Instructions, "작가\ntwo")
		})
	}
}

func TestMissingFile(t *testing.T) {
	if _, err := Load(filepath.Join(t.TempDir(), "config.toml"), nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestDefaultKeepsEachFoldersDataApart(t *testing.T) {
	var data []string
	for range 2 {
		dir := filepath.Join(t.TempDir(), "my+shop")
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		c := must(Default(dir, []string{"HOME=/home/mina"}, []*core.Agent{{Name: "Claude", Runtime: core.Claude}}))
		w := c.Team.Workspaces[0]
		equal(t, fmt.Sprintln(w.Name, w.Lead, w.MaxHandoffs, w.Agents[0].Access, w.Agents[0].Timeout, c.Workers), "my-shop Claude 16 edit 30m0s 4\n")
		equal(t, filepath.Dir(c.DataDir), "/home/mina/.local/share/baton")
		data = append(data, c.DataDir)
	}
	equal(t, len(slices.Compact(data)), 2)
}

func TestExampleLoads(t *testing.T) {
	example := string(must(os.ReadFile("../../config.example.toml")))
	uncommented := regexp.MustCompile(`(?m)^# (\w+ = )`).ReplaceAllString(example, "$1")
	for _, text := range []string{example, uncommented} {
		c := must(load(t, t.TempDir(), text, ""))
		equal(t, c.Team.Workspaces[0].Roster(), []string{"Lead", "Backend", "QA", "Lint"})
	}
}

func TestEveryKeyIsDocumented(t *testing.T) {
	doc := string(must(os.ReadFile("../../docs/config.md")))
	r := &reader{}
	top := r.parse(least)
	r.settings(&Config{}, top)
	r.workspaces(top)
	equal(t, len(r.tables), 6)
	for _, table := range r.tables {
		for _, key := range table.known {
			if !strings.Contains(doc, "| `"+key+"` |") && !strings.Contains(doc, key+"]`") && !strings.Contains(doc, key+"]]`") {
				t.Errorf("docs/config.md lacks %s", key)
			}
		}
	}
}
