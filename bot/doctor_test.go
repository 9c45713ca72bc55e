package bot_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"baton/bot/bottest"
	"baton/bot/bottest/fakediscord"
	"baton/bot/bottest/fakeslack"
	"baton/core"
)

// patient is a sound set-up for a test to break.
type patient struct {
	*account
	h *bottest.Harness
}

func newPatient(h *bottest.Harness) patient {
	p := patient{newAccount(h.T), h}
	p.home, p.env = p.h.Root, append(p.env, p.h.Chat.Env()...)
	p.h.Roster, p.h.Extra = nil, "[[workspaces.agents]]\nname = 'Lead'\nruntime = 'claude'\n"
	p.h.MakeRepository()
	p.h.WriteConfig()
	p.installClaude(p.h, "exit 0")
	return p
}

func (p patient) edit(old, replacement string) {
	p.write("config.toml", strings.Replace(p.read("config.toml"), old, replacement, 1))
}

func (p patient) dropTokens() { p.env = p.env[:2] }

func (p patient) slack() *fakeslack.Server     { return p.h.Chat.(*fakeslack.Server) }
func (p patient) discord() *fakediscord.Server { return p.h.Chat.(*fakediscord.Server) }

func TestDoctorNamesEachFault(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		name     string
		platform core.Platform
		spoil    func(patient)
		want     []string // in the one fault's subject, problem and cure
	}{
		{"no config", core.Discord, func(p patient) { p.dropTokens(); p.must(os.Remove(p.path("config.toml"))) },
			[]string{"there is no config.toml", "baton init"}},
		{"a slip in the config", core.Discord, func(p patient) { p.edit("timezone", "timezon") }, []string{"config.toml:1", "timezon", `"timezone"`}},
		{"a broken .env", core.Discord, func(p patient) { p.write(".env", "A=\"b\n") }, []string{".env:1", "close any quotes"}},
		{"no workspace folder", core.Discord, func(p patient) { p.edit(p.h.Dir, "gone") }, []string{"there is no folder", "correct dir"}},
		{"no place for the data", core.Discord, func(p patient) { p.edit("timezone", "data_dir = 'config.toml/data'\ntimezone") },
			[]string{"data folder", "not a directory", "set data_dir"}},
		{"a name taken in the data folder", core.Discord, func(p patient) { p.write("data/uploads/logo.png", "") }, []string{"uploads is not baton's", "set data_dir"}},
		{"not a database", core.Discord, func(p patient) { p.write("data/baton.db", strings.Repeat("text", 100)) }, []string{"database", "cannot be read", "baton restore"}},
		{"a damaged database", core.Discord, func(p patient) {
			p.serve(running)()
			p.seed(100, 10)
			sound := p.read("data/baton.db")
			p.write("data/baton.db", sound[:len(sound)-8192]+strings.Repeat("x", 8192))
		}, []string{"database", "cannot be read", "baton restore"}},
		{"a folder of PostgreSQL's", core.Discord, func(p patient) { p.write("data/baton.machine", "one") }, []string{"database", "BATON_DATABASE_URL is not set"}},
		{"no git", core.Discord, func(p patient) { p.must(os.Remove(filepath.Join(p.bin, "git"))) }, []string{"git is not installed", "install it"}},
		{"no such base", core.Discord, func(p patient) { p.edit("users", "base = 'trunk'\nusers") }, []string{"git", "`trunk`", "correct `base`"}},
		{"no CLI", core.Discord, func(p patient) { p.must(os.Remove(filepath.Join(p.bin, "claude"))) }, []string{"Lead: Claude Code", "npm install"}},
		{"a CLI that does not start", core.Discord, func(p patient) { p.install("claude", "exit 1") }, []string{"Lead: Claude Code", "exit status 1", "Run it by hand"}},
		{"not logged in", core.Discord, func(p patient) { p.installClaude(p.h, "exit 1") }, []string{"Claude Code 2.1.0", "claude auth login"}},
		{"no users", core.Discord, func(p patient) { p.h.Users = nil; p.h.WriteConfig() }, []string{"shop", "`users` is empty", "mention the bot"}},

		{"no token", core.Discord, patient.dropTokens, []string{"Discord channels, but no token", "DISCORD_BOT_TOKEN"}},
		{"a revoked token", core.Discord, func(p patient) { p.h.Chat.RevokeToken() }, []string{"Discord token", "DISCORD_BOT_TOKEN"}},
		{"down", core.Discord, func(p patient) { p.discord().SetDown(true) }, []string{"Discord token", "check the network"}},
		{"no intent", core.Discord, func(p patient) { p.discord().SetMessageContent(false) }, []string{"Message Content", "Bot"}},
		{"no channel", core.Discord, func(p patient) { p.edit(`["`+string(p.h.Channel)+`"]`, "[]") }, []string{"no workspace has one", "client_id=" + fakediscord.ApplicationID}},
		{"an unknown channel", core.Discord, func(p patient) { p.edit(string(p.h.Channel), "900000000000000404") }, []string{"no channel with this id", "Copy Channel ID"}},
		{"a hidden channel", core.Discord, func(p patient) { p.discord().Deny(p.h.Channel, fakediscord.ViewChannel) }, []string{"may not view", "invite it with https://"}},
		{"a lacking permission", core.Discord, func(p patient) { p.discord().Deny(p.h.Channel, fakediscord.SendInThreads) },
			[]string{"lacks Send Messages in Threads", "allow"}},

		{"no tokens", core.Slack, patient.dropTokens, []string{"Slack channels, but no token", "SLACK_BOT_TOKEN and SLACK_APP_TOKEN"}},
		{"one token", core.Slack, func(p patient) { p.env = append(p.env, "SLACK_APP_TOKEN=") }, []string{"Slack needs both", "connections:write"}},
		{"a wrong bot token", core.Slack, func(p patient) { p.env = append(p.env, "SLACK_BOT_TOKEN=xoxb-1-made-up") }, []string{"SLACK_BOT_TOKEN"}},
		{"a wrong app token", core.Slack, func(p patient) { p.env = append(p.env, "SLACK_APP_TOKEN=xapp-1-made-up") }, []string{"SLACK_APP_TOKEN"}},
		{"a lacking scope", core.Slack, func(p patient) { p.slack().Grant("channels:read", "chat:write") }, []string{"Slack scopes", "channels:history", "reinstall"}},
		{"not in the channel", core.Slack, func(p patient) { p.slack().SetJoined(p.h.Channel, false) }, []string{"Slack channel", "/invite"}},
		{"an archived channel", core.Slack, func(p patient) { p.h.Chat.CloseThread(core.Thread{Channel: core.Channel{ID: p.h.Channel}}) },
			[]string{"Slack channel", "archived"}},
		{"an unknown channel", core.Slack, func(p patient) { p.edit(string(p.h.Channel), "C0000GONE") }, []string{"Slack channel C0000GONE"}},
	} {
		t.Run(string(tt.platform)+" "+tt.name, func(t *testing.T) {
			t.Parallel()
			p := newPatient(bottest.New(t, tt.platform))
			tt.spoil(p)
			said, _ := p.exits(1, "doctor", "--json")
			var report struct {
				OK       bool
				Findings []core.Finding
			}
			p.must(json.Unmarshal([]byte(said), &report))
			faults := slices.DeleteFunc(report.Findings, func(f core.Finding) bool { return f.Problem == "" })
			if report.OK || len(faults) != 1 || faults[0].Cure == "" {
				t.Fatalf("want one fault with a cure, got %+v", faults)
			}
			holds(t, faults[0].Subject+"\n"+faults[0].Problem+"\n"+faults[0].Cure, tt.want...)
			lacks(t, said, "made-up")
		})
	}
}

func TestDoctorLeavesAServingBatonAlone(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) {
		p := newPatient(h)
		p.h.Agent("Lead").Does(bottest.Wait)
		p.serve("msg=connected platform=" + string(h.Chat.Platform()))
		th := p.h.Say("@Lead think")
		turn := p.h.Agent("Lead").Next()
		holds(t, p.run("doctor", "--json"), `"ok": true`, `"subject": "git in workspace shop"`, string(p.h.Channel))
		turn.Answer("Undisturbed.")
		th.Expect("Lead", "Undisturbed.")
		if connects := p.h.Chat.Connects(); connects != 1 {
			t.Errorf("%d sockets were opened, and a second would take events from the first", connects)
		}
	})
}
