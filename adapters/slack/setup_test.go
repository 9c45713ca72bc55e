package slack

import (
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slack-go/slack"

	"baton/bot/bottest/fakeslack"
	"baton/core"
)

// linkedManifest is the manifest as Slack gets it from the link.
func linkedManifest(w *world) (app slack.Manifest) {
	link, err := url.Parse(CreateAppURL())
	w.ok(err)
	w.ok(json.Unmarshal([]byte(link.Query().Get("manifest_json")), &app))
	return app
}

func manifestScopes(w *world) []string { return linkedManifest(w).OAuthConfig.Scopes.Bot }

func TestManifestAsksForJustTheScopesThatAreUsed(t *testing.T) {
	w := newWorld(t)
	w.reply = func(string) core.Reply { return core.Reply{Text: "hello"} }
	w.Grant(manifestScopes(w)...)
	w.ok(w.chat.Verify(w.Context()))
	w.connect()
	channels := []core.ChannelID{w.dev.Channel.ID, w.NewPrivateChannel()}
	for _, in := range append(channels, w.SayDirect(w.ines, "hello").Thread.Channel.ID) {
		m := w.heard(w.Say(w.ines, in, "@QA go", core.File{Name: "a.txt", Data: []byte("a")}))
		w.ok(w.chat.Download(w.Context(), m.Files[0], io.Discard))
		status := newPost(m.Thread, "", "working")
		w.ok(w.chat.Edit(w.Context(), w.post(status).Message, status))
		w.post(newPost(m.Thread, "QA", "done"))
		w.post(withFile(newPost(m.Thread, "QA", "")))
		w.history(m.Thread)
		w.command(in, "help")
	}
	_, err := w.missed(core.Gap{Since: time.Now(), Channels: channels})
	w.ok(err)
	w.equal(problems(w, channels...), []string{})
	w.equal(w.Used(), manifestScopes(w))

	events := linkedManifest(w).Settings.EventSubscriptions.BotEvents
	for _, scope := range w.Used() {
		if kind, ok := strings.CutSuffix(scope, ":history"); ok && !slices.Contains(events, "message."+kind) {
			t.Errorf("the app would not hear message.%s", kind)
		}
	}
}

func TestGuideShowsTheManifest(t *testing.T) {
	guide, err := os.ReadFile("../../docs/slack.md")
	if err != nil || !strings.Contains(string(guide), Manifest()) {
		t.Errorf("docs/slack.md does not hold manifest.json (%v)", err)
	}
}

func problems(w *world, channels ...core.ChannelID) (all []string) {
	for _, f := range w.chat.Check(w.Context(), channels) {
		if f.Problem != "" {
			all = append(all, fmt.Sprintf("%s: %s: %.14s", f.Subject, f.Problem, f.Cure))
		}
	}
	return all
}

func TestCheck(t *testing.T) {
	w := newWorld(t)
	left, archived := w.NewChannel(), w.NewChannel()
	w.SetJoined(left, false)
	w.CloseThread(top(archived))
	w.Grant(slices.DeleteFunc(manifestScopes(w), func(scope string) bool { return strings.HasPrefix(scope, "files:") })...)
	w.equal(problems(w, w.dev.Channel.ID, left, archived, "C0GONE"), []string{
		"Slack scopes: the app lacks files:read, files:write: add the scope ",
		"Slack channel " + string(left) + ": baton is not in the channel: type /invite @",
		"Slack channel " + string(archived) + ": the channel is archived: unarchive it o",
		"Slack channel C0GONE: the channel is gone, or is private and baton is not in it: check its id a",
	})
}

func TestVerifyNamesTheWrongToken(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct{ bot, app, want string }{
		{"xoxb-made-up", fakeslack.AppToken, "SLACK_BOT_TOKEN was refused by Slack (invalid_auth)"},
		{fakeslack.BotToken, "xapp-made-up", "SLACK_APP_TOKEN was refused by Slack (invalid_auth)"},
		{fakeslack.BotToken, "", "SLACK_APP_TOKEN is not set"},
		{fakeslack.AppToken, fakeslack.BotToken, "swapped"},
	} {
		w.configure(func(o *Options) { o.BotToken, o.AppToken = c.bot, c.app })
		w.fails(w.chat.Verify(w.Context()), core.Refused, c.want)
	}
}
