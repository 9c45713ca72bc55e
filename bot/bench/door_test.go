package bench

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"baton/adapters/web/api"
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

var entrances = slices.Concat(chats, []entrance{{"API", core.Slack, apiDoorOf}, {"ask", core.Slack, askDoorOf}})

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

type apiDoor struct{ h *bottest.Harness }

func apiDoorOf(h *bottest.Harness) door { return apiDoor{h} }

func (d apiDoor) open(text string) conversation {
	dashboard := d.h.Dashboard()
	return &apiIssue{h: d.h, dashboard: dashboard, issue: dashboard.Say(0, text).Issue, answers: map[string]int{}}
}

type apiIssue struct {
	h         *bottest.Harness
	dashboard bottest.Dashboard
	issue     api.Issue
	answers   map[string]int
}

func (c *apiIssue) say(text string) { c.dashboard.Say(c.issue.Number, text) }

func (c *apiIssue) answered(agent string) {
	c.answers[agent]++
	ctx := c.h.T.Context()
	c.h.Must(c.dashboard.Follow(ctx, c.issue.Path, func() (bool, error) {
		thread, err := c.dashboard.Thread(ctx, c.issue.Path, "")
		answers := slices.DeleteFunc(thread.Entries, func(e api.Entry) bool { return e.Author != agent })
		return len(answers) >= c.answers[agent], err
	}))
}

// askDoor runs `baton ask` beside a running serve. It must be the only door in use, as it counts the issues.
type askDoor struct {
	h      *bottest.Harness
	issues int
}

func askDoorOf(h *bottest.Harness) door { return &askDoor{h: h} }

func (d *askDoor) open(text string) conversation {
	d.issues++
	c := &asked{h: d.h, number: d.issues}
	c.start(text)
	return c
}

type asked struct {
	h      *bottest.Harness
	number int
	cmd    *exec.Cmd
	output strings.Builder
}

func (c *asked) start(args ...string) {
	c.cmd = c.h.CommandAsIs(append([]string{"ask"}, args...)...)
	c.cmd.Stdout, c.cmd.Stderr = &c.output, &c.output
	c.h.Must(c.cmd.Start())
}

func (c *asked) say(text string) { c.start("--issue", fmt.Sprint(c.number), text) }

func (c *asked) answered(string) {
	if err := c.cmd.Wait(); err != nil {
		c.h.T.Fatalf("baton ask: %v\n%s", err, &c.output)
	}
}
