package intake

import (
	"context"
	"errors"
	"sync"
	"time"

	"baton/core"
	"baton/core/issue"
	"baton/core/lane"
	"baton/core/route"
	"baton/store"
)

const (
	overlap       = 5 * time.Minute // events come out of order, and clocks differ
	bookmarkEvery = time.Minute     // so that mere channel talk costs few commits
	threadWindow  = 30 * 24 * time.Hour
)

var errConnecting = errors.New("not connected yet")

// reader knows whether baton has read all of one platform.
type reader struct {
	chat  core.Chat
	first time.Time
	wake  chan struct{}

	mu        sync.Mutex
	readUntil time.Time
	opened    int // gaps so far
	closed    int // how many of them have been read
	down      error
}

func newReader(chat core.Chat, b *store.Bookmark) *reader {
	return &reader{
		chat: chat, first: b.FirstAt.Time(), readUntil: b.ReadUntil.Time(),
		wake: make(chan struct{}, 1), opened: 1, down: errConnecting,
	}
}

// Connected implements core.Inbox.
func (in *Intake) Connected(p core.Platform) {
	r := in.readers[p]
	if r.setDown(nil) != nil {
		in.log.Info("connected", "platform", p)
	}
	r.openGap()
}

// Disconnected implements core.Inbox.
func (in *Intake) Disconnected(p core.Platform, cause error) {
	if before := in.readers[p].setDown(cause); before == nil || before.Error() != cause.Error() {
		in.log.Warn("not connected", "platform", p, "cause", cause)
	}
}

// Connection returns nil while the platform is connected, and otherwise why it is not.
func (in *Intake) Connection(p core.Platform) error {
	r := in.readers[p]
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.down
}

func (r *reader) setDown(cause error) (before error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before, r.down = r.down, cause
	return before
}

func (r *reader) openGap() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.opened++
	lane.Nudge(r.wake)
}

func (r *reader) behind() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.closed < r.opened
}

// stopsAnUnreadCall reports whether m is a stop that finds nothing at work.
func stopsAnUnreadCall(c *issue.Change, m core.Message) (bool, error) {
	if route.Decide(m.Text, route.Context{Direct: m.Thread.Direct}).Control != core.Stop {
		return false, nil
	}
	busy, err := c.BusyIssueIn(m.Thread)
	return busy == nil, err
}

// advance moves the bookmark up to a live message, unless a gap before it is unread.
func (r *reader) advance(c *issue.Change, to time.Time) {
	r.mu.Lock()
	due := r.closed == r.opened && to.Sub(r.readUntil) > bookmarkEvery && !to.After(c.Now.Add(bookmarkEvery))
	r.mu.Unlock()
	if due {
		r.move(c, to)
	}
}

func (r *reader) move(c *issue.Change, to time.Time) {
	c.MoveBookmark(r.chat.Platform(), store.At(to))
	c.AfterCommit(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.readUntil = to
	})
}

func (in *Intake) catchUp(ctx context.Context, r *reader) {
	log := in.log.With("platform", r.chat.Platform())
	var pace pacer
	for awake := lane.SleepUntil(ctx, time.Time{}, r.wake); awake; {
		since := r.unreadSince().Add(-threadWindow)
		lane.Persist(ctx, log, "reading what was missed", func() error { return in.readGap(ctx, r) })

		// Missed calls come first: the next gap ends the review, and begins another.
		reviewing, stop := context.WithCancel(ctx)
		var review sync.WaitGroup
		review.Go(func() { in.review(reviewing, r.chat, since, &pace) })
		awake = lane.SleepUntil(ctx, time.Time{}, r.wake)
		stop()
		review.Wait()
	}
}

func (r *reader) unreadSince() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	if since := r.readUntil.Add(-overlap); since.After(r.first) {
		return since
	}
	return r.first
}

func (in *Intake) readGap(ctx context.Context, r *reader) error {
	began := time.Now()
	r.mu.Lock()
	gaps := r.opened
	r.mu.Unlock()

	platform := r.chat.Platform()
	directs, err := in.desk.Store.DirectChannels(platform)
	if err != nil {
		return err
	}
	gap := core.Gap{Since: r.unreadSince(), Users: map[core.UserID]core.ChannelID{}}
	for _, w := range in.desk.Team().Workspaces {
		for _, user := range w.Users {
			gap.Users[user] = directs[user]
		}
		for _, channel := range w.Channels {
			if channel.Platform == platform {
				gap.Channels = append(gap.Channels, channel.ID)
			}
		}
		places, err := in.desk.Store.ActivePlaces(w.Name, platform, store.At(gap.Since.Add(-threadWindow)))
		if err != nil {
			return err
		}
		for _, place := range places {
			gap.Threads = append(gap.Threads, place.Where())
		}
	}
	err = r.chat.Missed(ctx, gap, func(m core.Message) error {
		if m.SentAt.Before(r.first) && m.EditedAt.Before(r.first) {
			return nil
		}
		return in.desk.Do(func(c *issue.Change) error { return in.take(c, m) })
	})
	if err != nil {
		return err
	}
	if err := in.desk.Do(func(c *issue.Change) error { r.move(c, began); return nil }); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = gaps
	return nil
}
