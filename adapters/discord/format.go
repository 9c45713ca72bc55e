package discord

import (
	"crypto/sha256"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/bwmarrin/discordgo"

	"baton/core"
	"baton/core/markdown"
)

const (
	// Of a message's 2,000 characters, the rest is kept for the sender's name,
	// the ping and the marker.
	textLimit       = 1800
	senderNameLimit = 64
	buttonsPerRow   = 5
	buttonLimit     = 80
	labelLimit      = 100 // of a thread's name, a description or a choice

	// markerDigits are Unicode's invisible mathematical operators: they take no
	// room, and join with nothing around them.
	markerDigits = "\u2061\u2062\u2063\u2064"
)

var (
	deepHeading = regexp.MustCompile(`(?m)^#{4,6} `) // Discord has three levels
	pings       = strings.NewReplacer("@everyone", "@\u200beveryone", "@here", "@\u200bhere", "<@", "<@\u200b")
	emphasis    = strings.NewReplacer(`\`, `\\`, "_", `\_`, "*", `\*`, "~", `\~`, "|", `\|`, "`", "\\`")
)

// Split fences tables, which Discord does not draw.
func (c *Chat) Split(text string) []string {
	text = markdown.MapProse(markdown.PlainFences(markdown.FenceTables(markdown.Clean(text))), func(prose string) string {
		return pings.Replace(deepHeading.ReplaceAllString(prose, "### "))
	})
	return markdown.Split(text, textLimit)
}

// marker spells 64 bits of a key's hash. A webhook's post has no other place
// for something that comes back in the history.
func marker(key string) string {
	digits := []rune(markerDigits)
	sum := sha256.Sum256([]byte(key))
	var out []rune
	for _, b := range sum[:8] {
		out = append(out, digits[b>>6], digits[b>>4&3], digits[b>>2&3], digits[b&3])
	}
	return string(out)
}

func unmarked(content string) string { return strings.TrimRight(content, markerDigits+" ") }

// outgoing is the body of a post, an edit or a reply.
type outgoing struct {
	Content         string                           `json:"content"`
	Components      []discordgo.ActionsRow           `json:"components"` // an empty list removes buttons
	AllowedMentions discordgo.MessageAllowedMentions `json:"allowed_mentions"`
	Flags           discordgo.MessageFlags           `json:"flags,omitempty"`

	Nonce        string `json:"nonce,omitempty"`
	EnforceNonce bool   `json:"enforce_nonce,omitempty"`
	Username     string `json:"username,omitempty"`
	ThreadName   string `json:"thread_name,omitempty"`
}

// newOutgoing pings nobody and shows no link previews.
func newOutgoing(text string, rows [][]core.Button) outgoing {
	out := outgoing{
		Content:         text,
		Components:      []discordgo.ActionsRow{},
		AllowedMentions: discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}},
		Flags:           discordgo.MessageFlagsSuppressEmbeds,
	}
	for _, buttons := range rows {
		var row discordgo.ActionsRow
		for _, b := range buttons {
			row.Components = append(row.Components, discordgo.Button{Label: line(b.Label, buttonLimit), CustomID: b.Action, Style: discordgo.SecondaryButton})
		}
		if len(buttons) > 0 {
			out.Components = append(out.Components, row)
		}
	}
	return out
}

func render(p core.Post) outgoing {
	out := newOutgoing(p.Text, slices.Collect(slices.Chunk(p.Buttons, buttonsPerRow)))
	if p.Notify != "" {
		out.Content += "\n<@" + string(p.Notify) + ">"
		out.AllowedMentions.Users = []string{string(p.Notify)}
	}
	// The space keeps the marker out of a link that ends the text.
	out.Content += " " + marker(p.Key)
	return out
}

// namePrefix says who speaks in a post that has to go out under the bot's name.
func namePrefix(sender string) string {
	if sender == "" {
		return ""
	}
	return "**" + emphasis.Replace(markdown.Line(sender, senderNameLimit)) + "** ›\n"
}

func label(s string) string { return line(s, labelLimit) }

// line fits s into limit even if Discord counts an emoji as two characters.
func line(s string, limit int) string {
	for runes := limit; ; runes-- {
		if s = markdown.Line(s, runes); utf16Len(s) <= limit {
			return s
		}
	}
}

func utf16Len(s string) int { return len(utf16.Encode([]rune(s))) }
