package discord

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"baton/bot/bottest/fakechat"
	"baton/bot/bottest/fakediscord"
	"baton/core"
	"baton/core/route"
)

type object = fakediscord.Object

var roster = route.Context{Roster: strings.Fields("Lead Backend QA Writer Designer DB 작가 뉴스_봇 code-review Équipe लेखक")}

func TestMentionCases(t *testing.T) {
	w := newWorld(t)
	w.connect()
	tried := 0
	for line := range bytes.Lines(check(os.ReadFile("../../core/route/testdata/mentions.jsonl"))(t)) {
		var c struct {
			Name, Source, Text string
			Calls, Offers      []string
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		if c.Source != "discord" {
			continue
		}
		tried++
		d := route.Decide(w.heard(w.SayRaw(w.ines, w.dev, c.Text)).Text, roster)
		w.equal([]any{c.Name, d.Calls}, []any{c.Name, c.Calls})
		if c.Offers != nil {
			w.equal([]any{c.Name, d.Offers}, []any{c.Name, c.Offers})
		}
	}
	if tried == 0 {
		t.Error("the file has no case for Discord")
	}
}

func TestText(t *testing.T) {
	w := newWorld(t)
	w.connect()
	qa, tick := string(w.NewGroup("QA")), string(w.NewPerson("a```b"))
	for _, c := range []struct {
		wire   string
		fields object
		want   string
	}{
		{wire: "<@" + fakediscord.BotID + "> <@!" + fakediscord.BotID + ">", want: "[bot @baton] [bot @baton]"},
		{wire: "<@&" + fakediscord.BotRoleID + "> stop", want: "[bot @baton] stop"},
		{wire: "<@&" + qa + "> and <@" + string(w.ines) + ">", want: "[group @QA] and [person @ines]"},
		{wire: "<@" + tick + ">", want: "[person @a'''b]"},
		{wire: `\<@` + fakediscord.BotID + "> <@1> <@&2> <#3> &lt;", want: `\<@` + fakediscord.BotID + "> <@1> <@&2> <#3> &lt;"},
		{wire: "<#" + string(w.dev) + "> <t:1800000000:R> <a:party:12> </baton help:3>", want: "[link #dev] 2027-01-15 08:00 UTC :party: /baton help"},
		{"alert", object{"embeds": []object{{"title": "Down", "description": "@QA", "fields": []object{{"name": "Host", "value": "db1"}}}}},
			"alert\n\n[quote Down\n@QA\nHost: db1]"},
		{"", object{"components": []object{{"type": 17, "components": []object{{"type": 10, "content": "@QA look"}}}}}, "[quote @QA look]"},
		{"", object{"message_reference": object{"type": 1}, "message_snapshots": []object{{"message": object{"content": "<@" + fakediscord.BotID + "> go"}}}},
			"[quote @baton go]"},
		{"fix it", object{"type": 19, "referenced_message": object{"content": "@QA broke", "author": object{"username": "ci"}, "components": []object{{"type": 10}}}},
			"fix it\n\n[quote In reply to ci:\n@QA broke]"},
		{"too late", object{"type": 19, "referenced_message": nil}, "too late"},
	} {
		text := w.heard(w.SayWith(w.ines, w.dev, c.wire, c.fields)).Text
		w.equal(fakechat.Bracketed(text), c.want)
		w.equal(route.Decide(text, roster).Calls, []string{})
	}
}

func TestPlacesAndAuthors(t *testing.T) {
	w := newWorld(t)
	team := w.NewGroup("team", w.ines)
	w.chat.commands = nil // so that every request below would be a lookup
	w.connect()
	requests := w.Requests()

	first, post := w.Say(w.ines, w.dev, "@team hello"), w.Say(w.ines, w.NewForum(), "a post")
	for sent, opens := range map[fakechat.Sent]bool{
		first: true, w.Reply(w.ines, first.Thread, "a reply"): false,
		post: true, w.Reply(w.ines, post.Thread, "a reply"): false,
	} {
		m := w.heard(sent)
		w.equal([]any{m.Thread, m.Opens, m.Author}, []any{sent.Thread, opens, core.Author{ID: w.ines, Name: "ines", Member: true, Groups: []core.UserID{team}}})
	}
	direct := w.SayDirect(w.ines, "psst")
	m := w.heard(direct)
	w.equal([]any{m.Thread, m.Opens, m.Author}, []any{direct.Thread, true, core.Author{ID: w.ines, Name: "ines"}})
	w.equal(w.heard(w.Say(w.NewBot("baton"), w.dev, "a namesake")).Author.Bot, true)
	w.equal(w.Requests(), requests)

	w.equal(w.chat.Link(first.Thread), "https://discord.com/channels/"+fakediscord.GuildID+"/"+string(first.ID))
	w.equal(w.chat.Link(direct.Thread), "https://discord.com/channels/@me/"+string(direct.Thread.ID))
}

func TestOnlyWhatOthersSayArrives(t *testing.T) {
	w := newWorld(t)
	w.connect()
	sent := w.Say(w.ines, w.dev, "see https://example.com")
	w.post(newPost(sent.Thread, "QA", "@Backend by webhook"))
	w.post(newPost(sent.Thread, "", "@Backend by the bot"))
	w.SayWith(w.ines, w.dev, "@QA is the thread's name", object{"type": 18})
	w.Preview(sent, "Example")
	w.Edit(sent, "edited")
	reply := w.Reply(w.ines, sent.Thread, "oops")
	w.Delete(reply)
	w.Dispatch("MESSAGE_DELETE_BULK", object{"guild_id": fakediscord.GuildID, "channel_id": w.dev, "ids": []string{"7"}})

	w.equal(w.inbox.deletions.Await(t, 2), []string{string(w.dev) + "/" + string(reply.ID), string(w.dev) + "/7"})
	all := w.inbox.messages.All()
	w.equal(bodies(all), []string{"see https://example.com", "edited\n\nExample", "oops"})
	w.equal([]bool{all[0].EditedAt.IsZero(), all[1].EditedAt.IsZero()}, []bool{true, false})
}

func TestLongPaste(t *testing.T) {
	w := newWorld(t)
	w.connect()
	text := "@QA read this\n" + strings.Repeat("가", 3000)
	w.FailRequests("/attachments/", fakechat.ServerError)
	m := w.heard(w.Say(w.ines, w.dev, text))
	w.equal([]any{m.Text.Body, m.Files}, []any{text, []core.Attachment{}})

	for _, data := range []string{strings.Repeat("a", core.MaxMessageBytes), "\xff\xfe"} {
		m = w.heard(w.Say(w.ines, w.dev, "see", core.File{Name: pasteName, Data: []byte(data)}))
		w.equal([]any{m.Text.Body, len(m.Files)}, []any{"see", 1})
	}
}

func TestDownload(t *testing.T) {
	w := newWorld(t)
	w.connect()
	file := w.heard(w.Reply(w.ines, w.newThread(), "", core.File{Name: "my 로그.txt", Data: []byte("data")})).Files[0]
	w.ExpireFiles()
	w.restart()
	var got bytes.Buffer
	w.equal(w.chat.Download(t.Context(), file, &got), nil)
	w.equal([]any{file.Name, file.Size, got.String()}, []any{"my 로그.txt", 4, "data"})

	foreign := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("fetched from a foreign host") }))
	defer foreign.Close()
	w.fails(w.chat.Download(t.Context(), core.Attachment{Ref: "1 2 3 " + foreign.URL}, &got), core.Refused, "own hosts")

	redirecting := httptest.NewServer(http.RedirectHandler(foreign.URL, http.StatusFound))
	defer redirecting.Close()
	chat := New(Options{APIURL: redirecting.URL})
	w.fails(chat.Download(t.Context(), core.Attachment{Ref: "1 2 3 " + redirecting.URL}, &got), core.Refused, "own hosts")
}

func TestHiddenChannelHasNoName(t *testing.T) {
	w := newWorld(t)
	hidden := w.NewChannel()
	w.Deny(hidden, fakediscord.ViewChannel)
	w.connect()
	text := "see <#" + string(hidden) + ">"
	w.equal(w.heard(w.SayRaw(w.ines, w.dev, text)).Text.Body, text)
}
