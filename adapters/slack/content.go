package slack

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/slack-go/slack"

	"baton/core"
	"baton/core/markdown"
)

const (
	markdownLimit = 11_800 // of 12,000: the rest is for a mention, and for defusing across a cut
	sectionLimit  = 3000
	fallbackRunes = 300 // Slack repeats a post whose fallback is long
	invisible     = "\u200b"
)

var (
	pingToken = regexp.MustCompile(`<(@[UWB][A-Z0-9]*[|>]|!(?i:here|channel|everyone|group)[|>]|!subteam\^)`)
	pingWord  = regexp.MustCompile(`@((?i:here|channel|everyone))\b`)
	foreign   = regexp.MustCompile(`\\([[:punct:]])|\*(\*[^*\s](?:[^*\n]*[^*\s\\])?\*)\*`) // an escape, or bold

	errMisshapen = errors.New("the message's layout was refused by Slack")
)

// Split implements core.Chat.
func (c *Chat) Split(text string) []string {
	text = defuse(markdown.Clean(text))
	parts := markdown.Split(text, markdownLimit)
	if len(parts) > 1 {
		// Slack draws a whole table itself, but not the half that lacks its header.
		parts = markdown.Split(markdown.FenceTables(text), markdownLimit)
	}
	return parts
}

// defuse breaks whatever would ping with an invisible character, which unlike
// an entity reads the same in code. Code changes only where it holds a real token.
func defuse(text string) string {
	return markdown.MapProse(pingToken.ReplaceAllString(text, "<"+invisible+"$1"), defuseWords)
}

func defuseWords(text string) string { return pingWord.ReplaceAllString(text, "@"+invisible+"$1") }

// toMrkdwn rewrites the Markdown that Slack's own markup would show as stray characters.
func toMrkdwn(text string) string {
	return markdown.MapProse(markdown.PlainFences(text), func(prose string) string { return foreign.ReplaceAllString(prose, "$1$2") })
}

// content is what one message shows.
type content struct {
	text   string
	rows   [][]core.Button
	notify core.UserID
}

func contentOf(p core.Post) content {
	return content{text: defuse(p.Text), rows: [][]core.Button{p.Buttons}, notify: p.Notify}
}

func (c content) mention() string {
	if c.notify == "" {
		return ""
	}
	return "<@" + escape(string(c.notify)) + ">"
}

// mrkdwn is text for a field that Slack reads in its own markup.
func (c content) mrkdwn(text string) string {
	return strings.TrimSpace(c.mention() + " " + escape(defuseWords(text)))
}

// fallback is what a notification shows.
func (c content) fallback() string { return c.mrkdwn(markdown.Line(toMrkdwn(c.text), fallbackRunes)) }

// markdown is the usual shape of a message.
func (c content) markdown() []slack.Block {
	if strings.TrimSpace(c.text) == "" {
		return c.around(nil)
	}
	return c.around([]slack.Block{slack.NewMarkdownBlock("", c.text)})
}

// sections is the plainer shape, for Markdown that Slack refuses: it makes a
// block of each heading, rule and table, and allows fifty.
func (c content) sections() []slack.Block {
	var blocks []slack.Block
	for _, part := range markdown.Split(toMrkdwn(markdown.FenceTables(c.text)), sectionLimit) {
		pieces := []string{part}
		if !fitsSection(escape(part)) {
			pieces = markdown.Split(part, sectionLimit/len("&amp;"))
		}
		for _, piece := range pieces {
			blocks = append(blocks, section(escape(piece)))
		}
	}
	return c.around(blocks)
}

func fitsSection(text string) bool { return len(utf16.Encode([]rune(text))) <= sectionLimit }

// section is verbatim, or else a bare "@here" would ping.
func section(mrkdwn string) slack.Block {
	return slack.NewSectionBlock(slack.NewTextBlockObject(slack.MarkdownType, mrkdwn, false, true), nil, nil)
}

// around adds the mention and the buttons to the blocks of the text.
func (c content) around(blocks []slack.Block) []slack.Block {
	if c.notify != "" {
		blocks = slices.Insert(blocks, 0, section(c.mention()))
	}
	for i, row := range c.rows {
		var buttons []slack.BlockElement
		for _, b := range row {
			label := slack.NewTextBlockObject(slack.PlainTextType, b.Label, false, false)
			buttons = append(buttons, slack.NewButtonBlockElement(b.Action, b.Action, label))
		}
		if len(buttons) > 0 {
			blocks = append(blocks, slack.NewActionBlock(fmt.Sprint("row", i), buttons...))
		}
	}
	return blocks
}

func (c content) options(blocks []slack.Block) []slack.MsgOption {
	return []slack.MsgOption{
		slack.MsgOptionText(c.fallback(), false),
		slack.MsgOptionBlocks(blocks...),
		slack.MsgOptionDisableLinkUnfurl(),
		slack.MsgOptionDisableMediaUnfurl(),
	}
}

// send makes a request in the usual shape and, if Slack refuses that, in the plainer one.
func (c content) send(request func(...slack.MsgOption) error) error {
	err := explain(request(c.options(c.markdown())...))
	if misshapen(err) {
		err = explain(request(c.options(c.sections())...))
	}
	return err
}

func misshapen(err error) bool { return slices.Contains(shapeCodes, codeOf(err)) }
