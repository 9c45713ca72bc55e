package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"baton/core"
	"baton/core/lane"
)

const (
	// deferAfter leaves half of Discord's three seconds for the network.
	deferAfter = 1500 * time.Millisecond
	maxChoices = 25
)

type interaction struct {
	ID            string                    `json:"id"`
	Type          discordgo.InteractionType `json:"type"`
	Token         string                    `json:"token"`
	ApplicationID string                    `json:"application_id"`
	GuildID       string                    `json:"guild_id"`
	ChannelID     string                    `json:"channel_id"`
	Channel       channel                   `json:"channel"`
	Member        *member                   `json:"member"`
	User          user                      `json:"user"` // in place of Member, in a direct conversation
	Message       message                   `json:"message"`
	Data          struct {
		CustomID string        `json:"custom_id"`
		Options  []givenOption `json:"options"`
		Resolved struct {
			Users map[string]user `json:"users"`
		} `json:"resolved"`
	} `json:"data"`
}

type givenOption struct {
	Type    discordgo.ApplicationCommandOptionType `json:"type"`
	Name    string                                 `json:"name"`
	Value   string                                 `json:"value"`
	Focused bool                                   `json:"focused"`
	Options []givenOption                          `json:"options"`
}

// interact answers a command, a press or a request for suggestions.
func (c *Chat) interact(ctx context.Context, inbox core.Inbox, data json.RawMessage) {
	var in interaction
	err := json.Unmarshal(data, &in)
	if err == nil {
		r := responder{c, in}
		switch in.Type {
		case discordgo.InteractionApplicationCommand, discordgo.InteractionMessageComponent:
			err = r.answer(ctx, inbox)
		case discordgo.InteractionApplicationCommandAutocomplete:
			err = r.suggest(ctx, inbox)
		default:
		}
	}
	if err != nil && ctx.Err() == nil {
		c.log.Warn("cannot answer a command or a press", "error", err)
	}
}

type responder struct {
	chat *Chat
	interaction
}

func (r responder) isPress() bool { return r.Type == discordgo.InteractionMessageComponent }

// command also returns the option that is being typed, if any.
func (r responder) command(ctx context.Context) (command core.Command, focused string, err error) {
	ch := r.Channel
	if ch.ID == "" || ch.isThread() && ch.ParentID == "" {
		if ch, err = r.chat.placeOf(ctx, r.GuildID, r.ChannelID); err != nil {
			return command, "", err
		}
	}
	who := r.User
	if r.Member != nil {
		who = r.Member.User
	}
	command.Origin = core.Origin{Channel: ch.home(), Direct: r.GuildID == "", Author: author(who, r.Member)}

	known := &r.chat.known
	b := textBuilder{bot: known.identity().bot, roles: known.rolesOf(r.GuildID), known: known}
	for _, u := range r.Data.Resolved.Users {
		b.users = append(b.users, u)
	}
	options := r.Data.Options
	for len(options) == 1 && options[0].Type <= discordgo.ApplicationCommandOptionSubCommandGroup {
		command.Name = strings.TrimSpace(command.Name + " " + options[0].Name)
		options = options[0].Options
	}
	for _, o := range options {
		command.Options = append(command.Options, core.Option{Name: o.Name, Value: b.words(o.Value)})
		if o.Focused {
			focused = o.Name
		}
	}
	return command, focused, nil
}

// inTime returns what work returns, and calls late if that takes too long.
func inTime[T any](work func() T, late func()) (result T, wasLate bool) {
	done := make(chan T, 1)
	go func() { done <- work() }()
	select {
	case result = <-done:
		return result, false
	case <-time.After(deferAfter):
		late()
		return <-done, true
	}
}

// suggest cannot be deferred, so a slow inbox suggests nothing.
func (r responder) suggest(ctx context.Context, inbox core.Inbox) (err error) {
	type choice = discordgo.ApplicationCommandOptionChoice
	send := func(suggestions []core.Suggestion) {
		choices := []choice{} // Discord refuses an answer without the list
		for _, s := range suggestions {
			if len(choices) < maxChoices && s.Value != "" && utf16Len(s.Value) <= labelLimit {
				choices = append(choices, choice{Name: cmp.Or(label(s.Label), s.Value), Value: s.Value})
			}
		}
		err = r.callback(ctx, discordgo.InteractionApplicationCommandAutocompleteResult, map[string][]choice{"choices": choices})
	}
	suggestions, late := inTime(func() []core.Suggestion {
		command, focused, err := r.command(ctx)
		if err != nil {
			return nil
		}
		return inbox.Complete(ctx, command, focused)
	}, func() { send(nil) })
	if !late {
		send(suggestions)
	}
	return err
}

func (r responder) ask(ctx context.Context, inbox core.Inbox) core.Reply {
	command, _, err := r.command(ctx)
	switch {
	case err != nil:
		return core.Reply{Text: "Nothing was done, because baton could not look up this channel: " + err.Error() + ". Please try again."}
	case r.isPress():
		return inbox.Press(ctx, core.Press{Origin: command.Origin, Action: r.Data.CustomID})
	}
	return inbox.Command(ctx, command)
}

func (r responder) answer(ctx context.Context, inbox core.Inbox) error {
	if r.chat.first != nil {
		if first, err := r.chat.first(r.ID); !first {
			return err
		}
	}
	var err error
	reply, deferred := inTime(func() core.Reply { return r.ask(ctx, inbox) }, func() { err = r.acknowledge(ctx) })
	parts := r.parts(reply)
	if len(parts) == 0 && !deferred {
		deferred, err = true, r.acknowledge(ctx)
	}
	if err != nil {
		return err
	}

	// Replacing a message that the whole channel sees would destroy it.
	replace := reply.Replace && !reply.Public && r.isPress() && r.Message.Flags&discordgo.MessageFlagsEphemeral != 0
	switch {
	case !deferred && replace:
		parts, err = parts[1:], r.callback(ctx, discordgo.InteractionResponseUpdateMessage, asEdit(parts[0]))
	case !deferred:
		parts, err = parts[1:], r.callback(ctx, discordgo.InteractionResponseChannelMessageWithSource, parts[0])
	case len(parts) > 0 && (replace || !r.isPress() && !reply.Public):
		parts, err = parts[1:], r.original(ctx, http.MethodPatch, asEdit(parts[0]))
	case !r.isPress():
		// The placeholder is private for good, and a follow-up would only fill it.
		err = r.original(ctx, http.MethodPatch, newOutgoing("Done.", nil))
		_ = r.original(ctx, http.MethodDelete, nil) // if it stays, it does no harm
	}
	for ; err == nil && len(parts) > 0; parts = parts[1:] {
		err = r.chat.api.replying().call(ctx, http.MethodPost, r.followUpPath(), parts[0], nil)
	}
	return err
}

// parts puts the buttons below the last one.
func (r responder) parts(reply core.Reply) []outgoing {
	if strings.TrimSpace(reply.Text) == "" {
		return nil
	}
	texts := r.chat.Split(reply.Text)
	parts := make([]outgoing, len(texts))
	for i, text := range texts {
		var rows [][]core.Button
		if i == len(texts)-1 {
			rows = reply.Rows
		}
		if parts[i] = newOutgoing(text, rows); !reply.Public {
			parts[i].Flags |= discordgo.MessageFlagsEphemeral
		}
	}
	return parts
}

// asEdit leaves out who may see a message, which no edit can change.
func asEdit(out outgoing) outgoing {
	out.Flags &^= discordgo.MessageFlagsEphemeral
	return out
}

func (r responder) acknowledge(ctx context.Context) error {
	if r.isPress() {
		return r.callback(ctx, discordgo.InteractionResponseDeferredMessageUpdate, nil)
	}
	return r.callback(ctx, discordgo.InteractionResponseDeferredChannelMessageWithSource,
		map[string]discordgo.MessageFlags{"flags": discordgo.MessageFlagsEphemeral})
}

func (r responder) callback(ctx context.Context, kind discordgo.InteractionResponseType, data any) error {
	return r.insist(ctx, http.MethodPost, pathf("/interactions/%s/%s/callback", r.ID, r.Token), struct {
		Type discordgo.InteractionResponseType `json:"type"`
		Data any                               `json:"data,omitempty"`
	}{kind, data})
}

func (r responder) followUpPath() string { return pathf("/webhooks/%s/%s", r.ApplicationID, r.Token) }

func (r responder) original(ctx context.Context, method string, body any) error {
	return r.insist(ctx, method, r.followUpPath()+"/messages/@original", body)
}

// insist is for requests that are safe to repeat. No outbox stands behind them.
func (r responder) insist(ctx context.Context, method, path string, body any) error {
	const tries = 4
	for try := 1; ; try++ {
		err := r.chat.api.replying().call(ctx, method, path, body, nil)
		if err == nil || hasCode(err, codeAnswered) {
			return nil
		}
		if outcomeOf(err) == core.Refused || try == tries || !lane.Sleep(ctx, backoff(try-1)) {
			return err
		}
	}
}
