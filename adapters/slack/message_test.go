package slack

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"baton/bot/bottest/fakechat"
	"baton/bot/bottest/fakeslack"
	"baton/core"
	"baton/core/route"
)

var roster = route.Context{Roster: strings.Fields("Lead Backend QA Writer Designer DB 작가 뉴스_봇 code-review Équipe लेखक")}

func TestMentionCases(t *testing.T) {
	w := newWorld(t)
	w.connect()
	data, err := os.ReadFile("../../core/route/testdata/mentions.jsonl")
	w.ok(err)
	for line := range bytes.Lines(data) {
		var c struct {
			Name, Source, Text string
			Calls, Offers      []string
		}
		if w.ok(json.Unmarshal(line, &c)); c.Source != "slack" {
			continue
		}
		d := route.Decide(w.heard(w.SayRaw(w.ines, w.dev.Channel.ID, c.Text)).Text, roster)
		w.equal([]any{c.Name, d.Calls}, []any{c.Name, c.Calls})
		if c.Offers != nil {
			w.equal([]any{c.Name, d.Offers}, []any{c.Name, c.Offers})
		}
	}
	if len(w.messages.All()) == 0 {
		t.Error("the file has no case for Slack")
	}
}

func TestText(t *testing.T) {
	w := newWorld(t)
	qa := string(w.NewGroup("QA"))
	w.connect()
	for wire, want := range map[string]string{
		"<@" + fakeslack.BotUserID + "> stop":          "[bot @baton] stop",
		"<@" + string(w.ines) + "> <@U0GONE|old>":      "[person @ines] [person @old]",
		"<!subteam^" + qa + "> <!here|here>":           "[group @QA] [group @here]",
		"<#C0GONE|general> <#C0GONE|>":                 "[link #general] [link #C0GONE]",
		"&lt;@U1&gt; &amp;lt; &quot;":                  "<@U1> &lt; &quot;",
		"<https://a.example/?x=1&amp;y=2|ask @QA>":     "[link ask @QA (https://a.example/?x=1&y=2)]",
		"<http://a.example|a.example>":                 "[link a.example]",
		"<!date^1800000000^{date} at {time}|tomorrow>": "[link tomorrow]",
	} {
		w.equal(fakechat.Bracketed(w.heard(w.SayRaw(w.ines, w.dev.Channel.ID, wire)).Text), want)
	}
	w.equal(fakechat.Bracketed(w.heard(w.say("@ines, mail ops@qa.example <https://a.example/?a&b> `@ines`")).Text),
		"[person @ines], mail [link ops@qa.example] <[link https://a.example/?a&b]> `@ines`")
}

func TestOthersWordsCallNobody(t *testing.T) {
	w := newWorld(t)
	w.connect()
	text := w.heard(w.SayWith(w.ines, w.dev.Channel.ID, object{
		"text":        "see this",
		"blocks":      []object{{"type": "section", "text": object{"type": "mrkdwn", "text": "@Writer a &lt; b"}}},
		"attachments": []object{{"author_name": "sam", "text": "@QA go\n<@" + fakeslack.BotUserID + ">"}},
	})).Text
	w.equal(fakechat.Bracketed(text), "see this\n\n[quote > @Writer a < b]\n\n[quote > sam\n> @QA go\n> @baton]")
	w.equal(route.Decide(text, roster).Calls, []string{})
}

func TestAuthors(t *testing.T) {
	w := newWorld(t)
	team := w.NewGroup("team", w.ines)
	w.connect()
	author := func(id core.UserID) core.Author { return w.heard(w.Reply(id, w.dev, "hello")).Author }
	guest, outsider, bot := w.NewGuest("gus"), w.NewOutsider("olga"), w.NewBot("alerts")
	w.equal(author(w.ines), core.Author{ID: w.ines, Name: "ines", Member: true, Groups: []core.UserID{team}})
	w.equal(author(guest), core.Author{ID: guest, Name: "gus"})
	w.equal(author(outsider), core.Author{ID: outsider, Name: "olga"})
	w.equal(author("USLACKBOT"), core.Author{ID: "USLACKBOT", Name: "Slackbot", Bot: true})
	w.equal(author("USLACK"), core.Author{ID: "USLACK", Name: "Slack", Bot: true})
	withUser := author(bot)
	w.FailCalls("bots.info", fakeslack.LandedEmpty)
	w.equal([]any{withUser.ID, withUser.Bot, withUser.Member}, []any{bot, true, false})
	w.equal(w.heard(w.SayWith(bot, w.dev.Channel.ID, object{"subtype": "bot_message", "user": ""})).Author, withUser)

	lookups := w.Calls("users.info")
	w.equal(w.heard(w.SayDirect(w.ines, "psst")).Thread.Direct, true)
	w.equal(w.Calls("users.info"), lookups)
}

func TestFailedLookupsNeverLoseAnAllowedCall(t *testing.T) {
	for name, faults := range map[string][]fakechat.Fault{
		"rate limit":  {fakechat.RateLimited},
		"lost answer": {fakechat.LandedLost, fakeslack.LandedInternal, fakeslack.LandedEmpty},
		"outage":      slices.Repeat([]fakechat.Fault{fakechat.ServerError}, 5), // until Slack sends the event again
	} {
		for _, method := range []string{"users.info", "usergroups.list"} {
			t.Run(method+" "+name, func(t *testing.T) {
				w := newWorld(t)
				w.connect()
				w.RetryAfter(500 * time.Millisecond)
				w.FailCalls(method, faults...)
				team := w.NewGroup("team", w.ines) // what baton knew of groups is now wrong
				w.equal(w.heard(w.say("@QA go")).Author, core.Author{ID: w.ines, Name: "ines", Member: true, Groups: []core.UserID{team}})
			})
		}
	}
}

func TestFailedLookupDoesNotKeepAGuestAMember(t *testing.T) {
	w := newWorld(t)
	w.connect()
	w.equal(w.heard(w.say("before")).Author.Member, true)
	w.FailCalls("users.info", fakechat.ServerError)
	w.Demote(w.ines)
	w.equal(w.heard(w.say("after")).Author.Member, false)
}

func TestPlanWithoutUserGroups(t *testing.T) {
	w := newWorld(t)
	w.RefuseCalls("usergroups.list", slices.Repeat([]string{"plan_upgrade_required"}, 100)...)
	w.connect()
	w.equal(w.heard(w.say("@QA go")).Author, core.Author{ID: w.ines, Name: "ines", Member: true})
}
