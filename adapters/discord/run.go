package discord

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"

	"baton/core"
	"baton/core/lane"
)

const (
	// spareSessions are never spent: past its daily budget, Discord resets the token.
	spareSessions = 10
	// A connection that ends before steadyAfter is flapping, and each one in a
	// row adds flapStep to the wait.
	steadyAfter = time.Minute
	flapStep    = 10 * time.Millisecond
	// A refusal that only a person can mend is tried less and less often.
	firstMendWait = 30 * time.Second
	lastMendWait  = 15 * time.Minute
)

// Run returns about a second after ctx ends: the library pauses in closing.
// It never resumes a session. Catching up covers that gap like any other.
func (c *Chat) Run(ctx context.Context, inbox core.Inbox) {
	defer c.api.transport.CloseIdleConnections()
	var wg sync.WaitGroup
	defer wg.Wait()

	events := newEventQueue(c, inbox)
	wg.Go(func() { events.work(ctx) })
	register := sync.OnceFunc(func() { wg.Go(func() { c.register(ctx) }) })

	handle := func(connection context.Context, e *discordgo.Event) {
		if err := c.known.learn(e.Type, e.RawData); err != nil {
			c.log.Warn("cannot read an event", "type", e.Type, "error", err)
		}
		switch e.Type {
		case "READY":
			events.put(connection, event{kind: e.Type})
			register()
		case "INTERACTION_CREATE": // it has three seconds, so it waits behind nothing
			wg.Go(func() { c.interact(ctx, inbox, e.RawData) })
		case "MESSAGE_CREATE", "MESSAGE_UPDATE", "MESSAGE_DELETE", "MESSAGE_DELETE_BULK":
			events.offer(event{kind: e.Type, data: e.RawData})
		}
	}
	disconnected := func(cause error) { events.put(ctx, event{cause: cause}) }

	var pace pace
	for {
		began, wasReady := time.Now(), false
		address, cause := c.awaitBudget(ctx, disconnected)
		if cause == nil {
			wasReady, cause = c.listen(ctx, &wg, address, handle)
		}
		if ctx.Err() != nil {
			return
		}
		disconnected(cause)
		if !lane.Sleep(ctx, pace.after(wasReady, time.Since(began), cause)) {
			return
		}
	}
}

// awaitBudget returns the gateway's address once a new session can be afforded.
// The count is Discord's, so it holds across restarts.
func (c *Chat) awaitBudget(ctx context.Context, say func(error)) (string, error) {
	var gateway discordgo.GatewayBotResponse
	if err := c.api.get(ctx, "/gateway/bot", &gateway); err != nil {
		return "", err
	}
	budget := gateway.SessionStartLimit
	if wait := budgetWait(budget); wait > 0 {
		say(fmt.Errorf("the bot may connect to Discord only %d more times today, so baton waits %s: "+
			"look for a restart loop, or another program with the same token", budget.Remaining, wait.Round(time.Second)))
		lane.Sleep(ctx, wait)
	}
	return gateway.URL, ctx.Err()
}

// budgetWait spreads the second half of the budget over the time until it resets.
func budgetWait(budget discordgo.SessionInformation) time.Duration {
	if budget.Remaining >= budget.Total/2 {
		return 0
	}
	return time.Duration(budget.ResetAfter) * time.Millisecond / time.Duration(max(budget.Remaining-spareSessions, 1))
}

// pace decides how long to wait between connections.
type pace struct{ failures, flaps, refusals int }

func (p *pace) after(wasReady bool, lasted time.Duration, cause error) time.Duration {
	switch {
	case wasReady && lasted >= steadyAfter:
		*p = pace{}
		return 0
	case wasReady:
		*p = pace{flaps: p.flaps + 1}
		return time.Duration(p.flaps-1) * flapStep
	case errors.Is(cause, errToken) || errors.Is(cause, errIntent) || errors.Is(cause, errRejected):
		p.refusals++
		return min(firstMendWait<<min(p.refusals-1, 8), lastMendWait)
	}
	p.failures++
	return max(backoff(p.failures), waitOf(cause))
}
