package discord

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"baton/core"
	"baton/core/lane"
)

// register makes /baton known in every server and in direct conversations.
func (c *Chat) register(ctx context.Context) {
	if len(c.commands) == 0 {
		return
	}
	for failures := 1; ; failures++ {
		self, err := c.identify(ctx, c.api)
		if err == nil {
			err = c.api.call(ctx, http.MethodPut, pathf("/applications/%s/commands", self.application), commandTree(c.commands), nil)
		}
		if err == nil || ctx.Err() != nil {
			return
		}
		c.log.Warn("cannot register /baton", "error", err)
		if outcomeOf(err) == core.Refused || !lane.Sleep(ctx, max(backoff(failures), waitOf(err))) {
			return
		}
	}
}

type commandOption = discordgo.ApplicationCommandOption

func commandTree(specs []core.CommandSpec) []discordgo.ApplicationCommand {
	root := discordgo.ApplicationCommand{Name: "baton", Description: "Work with this channel's agents"}
	groups := map[string]*commandOption{}
	for _, spec := range specs {
		groupName, name, grouped := strings.Cut(spec.Name, " ")
		if !grouped {
			root.Options = append(root.Options, subcommand(spec.Name, spec))
			continue
		}
		if groups[groupName] == nil {
			groups[groupName] = described(discordgo.ApplicationCommandOptionSubCommandGroup, groupName, "")
			root.Options = append(root.Options, groups[groupName])
		}
		groups[groupName].Options = append(groups[groupName].Options, subcommand(name, spec))
	}
	return []discordgo.ApplicationCommand{root}
}

func subcommand(name string, spec core.CommandSpec) *commandOption {
	var required, optional []*commandOption
	for _, o := range spec.Options {
		option := described(discordgo.ApplicationCommandOptionString, o.Name, o.Help)
		option.Required, option.Autocomplete = o.Required, o.Complete && len(o.Choices) == 0
		for _, choice := range o.Choices {
			option.Choices = append(option.Choices, &discordgo.ApplicationCommandOptionChoice{Name: choice, Value: choice})
		}
		if o.Required {
			required = append(required, option)
		} else {
			optional = append(optional, option)
		}
	}
	command := described(discordgo.ApplicationCommandOptionSubCommand, name, spec.Help)
	command.Options = slices.Concat(required, optional) // the order that Discord demands
	return command
}

func described(kind discordgo.ApplicationCommandOptionType, name, help string) *commandOption {
	return &commandOption{Type: kind, Name: name, Description: cmp.Or(label(help), name)}
}
