package bot_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"baton/bot/bottest"
	"baton/bot/bottest/fakediscord"
	"baton/bot/config"
	"baton/core"
)

func TestFromAnEmptyHomeToAnAnswer(t *testing.T) {
	bottest.Each(t, func(t *testing.T, h *bottest.Harness) { firstAnswer(t, h, newAccount(t)) })
}

// firstAnswer does as the docs and baton itself say, and nothing else but point baton at the fake.
func firstAnswer(t *testing.T, h *bottest.Harness, a *account) {
	h.MakeRepository()
	a.installClaude(h, "exit 0")
	platform := string(h.Chat.Platform())
	holds(t, a.run("init", "--dir", h.Dir, "--chat", platform), "Found: claude", "https://", "baton doctor", "baton serve")
	a.write("config.toml", a.read("config.toml")+fmt.Sprintf("[web]\nlisten = '127.0.0.1:0'\n[%s]\napi_url = %q\n", platform, h.Chat.APIURL()))
	for _, token := range h.Chat.Env() {
		name, _, _ := strings.Cut(token, "=")
		a.write(".env", strings.Replace(a.read(".env"), name+"=", token, 1))
	}
	report, _ := a.exits(1, "doctor")
	holds(t, report, "ok    Lead, Backend, QA, Writer: Claude Code 2.1.0", "no workspace has one", "mention the bot")

	if h.Chat.Platform() == core.Discord { // the fake's token does not start with its application's id
		holds(t, a.run("init", "--steps"), "`baton doctor` prints the link")
		holds(t, report, "client_id="+fakediscord.ApplicationID+"&")
	}

	a.serve("msg=connected platform=" + platform)
	hint := h.Say("@baton hello").Shows("channels", string(h.Channel)).Text
	holds(t, hint, string(h.Ines))
	a.write("config.toml", strings.NewReplacer("channels = []", fmt.Sprintf("channels = [%q]", h.Channel),
		"users = []", fmt.Sprintf("users = [%q]", h.Ines)).Replace(a.read("config.toml")))
	holds(t, a.run("doctor"), "ok    database\n", string(h.Channel), "All is well.")

	a.awaitLog("config reloaded")
	h.Agent("Lead").Replies("@Backend please build it")
	th := h.Say("@Lead hello")
	th.Expect("Lead", "please build it")
	th.Expect("Backend", "Backend is done.")
	holds(t, h.Agent("Backend").Next().Prompt, "You write the code.")
}

func TestInitOverwritesNothing(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.git("init")
	a.write(".env", "MINE=1\n")
	holds(t, a.run("init"), "None of claude", "connections:write", "https://discord.com/oauth2/authorize?client_id=APPLICATION_ID", "Wrote config.toml. ")
	written := a.read("config.toml")
	holds(t, a.refused("init", "--team", "solo"), "config.toml exists", "--steps")
	if a.read(".env") != "MINE=1\n" || a.read("config.toml") != written {
		t.Error("a file was changed")
	}
	lacks(t, a.git("status", "--porcelain"), ".env")

	a.write(".env", "DISCORD_BOT_TOKEN='Bot ODEwMDAwMDAwMDAwMDAwMDE.made.up'\n")
	holds(t, a.run("init", "--steps"), `"socket_mode_enabled": true`, "https://api.slack.com/apps?new_app=1&manifest_json=", "client_id=81000000000000001&")
}

func TestInitMakesAFolderUnlessOneIsNamed(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	holds(t, a.run("init"), "The agents work in "+a.path("work"))
	c, err := config.Load(a.path("config.toml"), nil)
	a.must(err)
	if dir := c.Team.Workspaces[0].Dir; dir != a.path("work") {
		t.Errorf("the agents work in %s", dir)
	}
	a.run("init", "--config", "named.toml", "--dir", ".")
	holds(t, a.read("named.toml"), fmt.Sprintf("dir = %q", a.home))
}

func TestInitTakesFlags(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.install("gemini", "")
	const folder = `my "shop" \ 가게`
	a.write(folder+"/README", "")
	holds(t, a.refused("init", "--channel", "#general"), `"#general" is not a channel's id`)
	holds(t, a.refused("init", "--dir", "nowhere"), "there is no folder")
	holds(t, a.refused("init", "--team", "all"), "full, solo", "--help")
	if a.has("config.toml") || a.has(".env") {
		t.Fatal("a refused init left a file")
	}

	a.run("init", "--config", "bot/team.toml", "--data-dir", "state", "--dir", "~/"+folder, "--team", "Solo", "--channel", "C0123ABCD, 900000000000000002", "--user", "*")
	c, err := config.Load(a.path("bot/team.toml"), nil)
	a.must(err)
	w := c.Team.Workspaces[0]
	got := fmt.Sprint(w.Dir, w.Roster(), w.Agents[0].Runtime, w.Agents[0].Access, w.Channels, w.Users, strings.HasSuffix(c.DataDir, "/state"))
	want := fmt.Sprint(a.path(folder), []string{"Lead"}, core.Gemini, core.Edit,
		[]core.Channel{{Platform: core.Slack, ID: "C0123ABCD"}, {Platform: core.Discord, ID: "900000000000000002"}}, []string{"*"}, true)
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	a.hasMode("bot/.env", 0o600)
}

// initOnTerminal types each answer once its question is on the screen, and returns the screen.
func initOnTerminal(a *account, dialogue ...string) (screen string, err error) {
	cmd := a.command("init")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 200, Rows: 50})
	a.must(err)
	defer terminal.Close()
	buffer := make([]byte, 4096)
	for asked := 0; ; {
		n, err := terminal.Read(buffer)
		if err != nil {
			return screen, cmd.Wait()
		}
		if screen += string(buffer[:n]); len(dialogue) > 0 && strings.Contains(screen[asked:], dialogue[0]) {
			_, err := terminal.WriteString(dialogue[1])
			a.must(err)
			asked, dialogue = len(screen), dialogue[2:]
		}
	}
}

func TestInitAsksOnATerminal(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.install("claude", "")
	a.install("codex", "")
	a.write("shop/README", "")
	screen, err := initOnTerminal(a, "folder", "\r", "CLI", "\x03")
	if holds(t, screen, "nothing was written"); err == nil || a.has("config.toml") {
		t.Fatalf("after Ctrl-C: %v", err)
	}

	screen, err = initOnTerminal(a, "folder", "shpo\r", "work in?", "~/shop \r", "CLI", "Codex\r", "team", "\r", "chat?", "teams\r", "chat?", "both\r",
		"Paste SLACK_BOT", "xoxp-made-up\r", "Paste SLACK_APP", "xapp-made-up\r", "Paste SLACK_BOT", " xoxb-made-up\r", "Paste SLACK_APP", "xapp-made-up\r",
		"Paste DISCORD", "ODEwMDAwMDAwMDAwMDAwMDE.made.up\r")
	holds(t, screen, "Found: claude, codex", "there is no folder", "manifest_json", "does not start with xoxb-", "client_id=81000000000000001&", "Wrote")
	lacks(t, screen, "made-up", "made.up")
	a.must(err)
	c, err := config.Load(a.path("config.toml"), nil)
	a.must(err)
	w := c.Team.Workspaces[0]
	if c.Slack.BotToken != "xoxb-made-up" || c.Discord.Token == "" || w.Name != "shop" || w.Agents[3].Runtime != core.Codex ||
		!slices.Equal(w.Roster(), []string{"Lead", "Backend", "QA", "Writer"}) {
		t.Errorf("the config is:\n%s", a.read("config.toml"))
	}
}

func TestVersionHelpAndCompletion(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	if version := a.run("version"); !regexp.MustCompile(`^baton \S+ \(go\S+, \w+/\w+\)\n$`).MatchString(version) || version != a.run("--version") {
		t.Errorf("the version is %q", version)
	}
	holds(t, a.run(), "\n  init ", "\n  doctor ", "\n  serve ", "\n  backup ", "\n  restore ", "\n  export ", "\n  completion ")
	holds(t, a.refused("docter"), "Did you mean", "doctor")
	holds(t, a.run("completion", "zsh"), "#compdef baton")
	holds(t, a.run("__complete", "export", "--format", ""), "markdown\njson\n")
	if entries, _ := os.ReadDir(a.home); len(entries) > 0 {
		t.Errorf("these were left in the home folder: %v", entries)
	}
}
