package fakeslack

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/slack-go/slack"
)

func open(t *testing.T) (*Server, *slack.Client, string) {
	s := New()
	t.Cleanup(s.Close)
	return s, slack.New(BotToken, slack.OptionAPIURL(s.APIURL())), string(s.NewChannel())
}

func markdown(text string) slack.MsgOption {
	return slack.MsgOptionBlocks(slack.NewMarkdownBlock("", text))
}

func section(text string, verbatim bool) slack.MsgOption {
	return slack.MsgOptionBlocks(slack.NewSectionBlock(slack.NewTextBlockObject(slack.MarkdownType, text, false, verbatim), nil, nil))
}

func TestMalformedPostsAreViolations(t *testing.T) {
	s, api, channel := open(t)
	button := slack.NewButtonBlockElement("a", "a", slack.NewTextBlockObject(slack.PlainTextType, "Go", false, false))
	for n, post := range [][]slack.MsgOption{
		{slack.MsgOptionText("", false)},
		{slack.MsgOptionText(strings.Repeat("x", 4001), false)},
		{markdown(strings.Repeat("🙂", 6001))},
		{section(strings.Repeat("x", 3001), true)},
		{slack.MsgOptionBlocks(slack.NewActionBlock("row", button, button))},
		{markdown("https://a.example")},
		{markdown("hello"), slack.MsgOptionMetadata(slack.SlackMetadata{EventType: "baton.post"})},
	} {
		_, _, _ = api.PostMessage(channel, post...)
		if got := s.Violations(); len(got) != n+1 {
			t.Fatalf("after post %d: %q", n, got)
		}
	}
}

func TestPingsAreRecorded(t *testing.T) {
	s, api, channel := open(t)
	for _, post := range []slack.MsgOption{
		markdown("`<!channel>`"), markdown("@everyone"), section("@here", false), slack.MsgOptionText("<!subteam^S1|@team> <@U1>", false),
		section("@here", true), slack.MsgOptionText("@here <!here>", true),
	} {
		if _, _, err := api.PostMessage(channel, post); err != nil {
			t.Fatal(err)
		}
	}
	if got := s.Pings(); !slices.Equal(got, []string{"channel", "everyone", "here", "S1", "U1"}) {
		t.Errorf("got %q", got)
	}
}

func TestLimitsOfAnOutsideApp(t *testing.T) {
	s, api, channel := open(t)
	for range 20 {
		_, _, _ = api.PostMessage(channel, markdown("hello"))
	}
	s.EnforceOutsideLimits()
	params := &slack.GetConversationHistoryParameters{ChannelID: channel}
	if page, err := api.GetConversationHistory(params); err != nil || len(page.Messages) != 15 || !page.HasMore {
		t.Errorf("got %+v and %v", page, err)
	}
	if _, err := api.GetConversationHistory(params); !strings.Contains(fmt.Sprint(err), "rate limit") {
		t.Errorf("a second read got %v", err)
	}
}
