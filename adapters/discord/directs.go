package discord

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"baton/core"
	"baton/core/lane"
)

// Discord cannot list direct conversations, but names one person's on request,
// and opens it if there is none. It blocks a bot that opens many in a hurry.
const (
	openAtOnce   = 5
	openEvery    = time.Second
	openPatience = 10 * time.Second // with a rate limit
)

// directs remembers the answers: a channel, or "" for an id that is no person's.
type directs struct {
	mu       sync.Mutex
	channels map[core.UserID]core.ChannelID
}

// readDirects reads the known conversations, then looks for those of the other users.
func (r catchUp) readDirects(ctx context.Context, gap core.Gap) error {
	d := &r.chat.directs
	d.mu.Lock()
	defer d.mu.Unlock()
	var known []core.ChannelID
	var unknown []core.UserID
	for _, t := range gap.Threads {
		if t.Direct {
			known = append(known, t.Channel.ID)
		}
	}
	for _, user := range slices.Sorted(maps.Keys(gap.Users)) {
		found, asked := d.channels[user]
		if id := cmp.Or(gap.Users[user], found); id != "" {
			known = append(known, id)
		} else if _, err := strconv.ParseUint(string(user), 10, 64); err == nil && !asked {
			unknown = append(unknown, user)
		}
	}
	var failure error
	slices.Sort(known)
	for _, id := range slices.Compact(known) {
		failure = cmp.Or(failure, r.read(ctx, directChannel(string(id))))
	}
	for n, user := range unknown {
		if n >= openAtOnce && !lane.Sleep(ctx, openEvery) {
			return ctx.Err()
		}
		ch, err := r.api.openDirect(ctx, user)
		switch {
		case hasCode(err, codeOpeningTooFast) || errors.Is(err, errRateLimited):
			// To fail would be to read every channel again and again for as long as that lasts.
			r.chat.log.Warn("cannot look for missed direct messages until the next connection", "users", unknown[n:], "error", err)
			return cmp.Or(failure, ctx.Err())
		case err != nil && outcomeOf(err) != core.Refused:
			return cmp.Or(failure, err)
		}
		if d.channels[user] = core.ChannelID(ch.ID); r.hasNews(ch) {
			failure = cmp.Or(failure, r.read(ctx, ch))
		}
	}
	return failure
}

func (a api) openDirect(ctx context.Context, with core.UserID) (ch channel, err error) {
	ctx, cancel := context.WithTimeout(ctx, openPatience)
	defer cancel()
	err = a.call(ctx, http.MethodPost, "/users/@me/channels", map[string]core.UserID{"recipient_id": with}, &ch)
	return ch, err
}
