package bench

import (
	"testing"
	"time"

	"baton/bot/bottest"
	"baton/bot/bottest/fakediscord"
	"baton/core"
)

// door is a way in to baton.
type door interface {
	open(text string) conversation
}

// conversation is one thread, reached through a door.
type conversation interface {
	say(text string)
	// answered waits until the person has the agent's next answer.
	answered(agent string)
}

type entrance struct {
	name     string
	platform core.Platform
	door     func(*bottest.Harness) door
}

var chats = []entrance{{"Slack", core.Slack, chatDoorOf}, {"Discord", core.Discord, chatDoorOf}}

var entrances = chats

func through(b *testing.B, entrances []entrance, measure func(*testing.B, entrance, *bottest.Harness)) {
	for _, e := range entrances {
		b.Run(e.name, func(b *testing.B) {
			h := bottest.New(b, e.platform)
			if discord, ok := h.Chat.(*fakediscord.Server); ok {
				discord.SetHeartbeat(41250 * time.Millisecond) // the real service's
			}
			measure(b, e, h)
		})
	}
}

type chatDoor struct{ h *bottest.Harness }

func chatDoorOf(h *bottest.Harness) door { return chatDoor{h} }

func (d chatDoor) open(text string) conversation {
	return &chatThread{h: d.h, thread: d.h.Say(text), answers: map[string]int{}}
}

type chatThread struct {
	h       *bottest.Harness
	thread  *bottest.Thread
	answers map[string]int
}

func (c *chatThread) say(text string) { c.thread.Say(text) }

func (c *chatThread) answered(agent string) {
	c.answers[agent]++
	giveUp := time.After(5 * time.Minute)
	for changed := c.h.Chat.Changed(); len(c.thread.From(agent)) < c.answers[agent]; {
		select {
		case <-changed:
			changed = c.h.Chat.Changed()
		case <-giveUp:
			c.h.T.Fatalf("%s did not answer in:\n%s", agent, c.thread)
		}
	}
}
