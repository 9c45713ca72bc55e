package discord

import (
	"context"
	"encoding/json"
	"sync"
)

// identity is the two ids under which baton acts.
type identity struct{ bot, application string }

// directory is what baton knows of its servers. Events keep it warm, so that
// reading a message takes no request; the lookups below fill what is missing.
type directory struct {
	mu       sync.RWMutex
	self     identity
	channels map[string]channel         // with the open threads
	roles    map[string]map[string]role // by guild and id; an inner map is never changed
}

func (d *directory) identity() identity {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.self
}

func (d *directory) setIdentity(self identity) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.self = self
}

func (d *directory) channel(id string) (channel, bool) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	ch, ok := d.channels[id]
	return ch, ok
}

// setChannel forgets an archived thread, since there is no end to those, and a hidden channel.
func (d *directory) setChannel(ch channel) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if ch.Thread.Archived || ch.isHidden() {
		delete(d.channels, ch.ID)
	} else {
		d.channels[ch.ID] = ch
	}
}

func (d *directory) rolesOf(guild string) map[string]role {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.roles[guild]
}

func (d *directory) setRoles(guild string, roles []role) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.roles[guild] = map[string]role{}
	for _, r := range roles {
		d.roles[guild][r.ID] = r
	}
}

// learn takes in an event, if it is one that describes a server.
func (d *directory) learn(kind string, data json.RawMessage) error {
	var e struct {
		channel
		User        user      `json:"user"`
		Application user      `json:"application"`
		Channels    []channel `json:"channels"`
		Threads     []channel `json:"threads"`
		Roles       []role    `json:"roles"`
		Role        role      `json:"role"`
	}
	var apply func()
	addChannels := func(guild string) {
		for _, ch := range append(e.Channels, e.Threads...) {
			ch.GuildID = guild
			d.setChannel(ch)
		}
	}
	switch kind {
	case "READY":
		apply = func() { d.setIdentity(identity{e.User.ID, e.Application.ID}) }
	case "GUILD_CREATE":
		apply = func() { addChannels(e.ID); d.setRoles(e.ID, e.Roles) }
	case "THREAD_LIST_SYNC":
		apply = func() { addChannels(e.GuildID) }
	case "CHANNEL_CREATE", "CHANNEL_UPDATE", "THREAD_CREATE", "THREAD_UPDATE":
		apply = func() { d.setChannel(e.channel) }
	case "CHANNEL_DELETE", "THREAD_DELETE":
		apply = func() { e.Thread.Archived = true; d.setChannel(e.channel) }
	case "GUILD_ROLE_CREATE", "GUILD_ROLE_UPDATE":
		apply = func() {
			for _, r := range d.rolesOf(e.GuildID) {
				e.Roles = append(e.Roles, r)
			}
			d.setRoles(e.GuildID, append(e.Roles, e.Role))
		}
	default:
		return nil
	}
	if err := json.Unmarshal(data, &e); err != nil {
		return err
	}
	apply()
	return nil
}

func (c *Chat) identify(ctx context.Context, a api) (identity, error) {
	if self := c.known.identity(); self.bot != "" && self.application != "" {
		return self, nil
	}
	var bot, application user
	if err := a.get(ctx, "/users/@me", &bot); err != nil {
		return identity{}, err
	}
	if err := a.get(ctx, "/applications/@me", &application); err != nil {
		return identity{}, err
	}
	self := identity{bot.ID, application.ID}
	c.known.setIdentity(self)
	return self, nil
}

func (c *Chat) lookUpChannel(ctx context.Context, a api, id string) (channel, error) {
	if ch, ok := c.known.channel(id); ok {
		return ch, nil
	}
	return c.fetchChannel(ctx, a, id)
}

func (c *Chat) fetchChannel(ctx context.Context, a api, id string) (channel, error) {
	var ch channel
	if err := a.get(ctx, pathf("/channels/%s", id), &ch); err != nil {
		return channel{}, err
	}
	c.known.setChannel(ch)
	return ch, nil
}

func (c *Chat) lookUpRoles(ctx context.Context, a api, guild string) (map[string]role, error) {
	if c.known.rolesOf(guild) == nil {
		var roles []role
		if err := a.get(ctx, pathf("/guilds/%s/roles", guild), &roles); err != nil {
			return nil, err
		}
		c.known.setRoles(guild, roles)
	}
	return c.known.rolesOf(guild), nil
}

// own goes by ids, never by names, which anyone can take.
func (c *Chat) own(self identity, m message) bool {
	return m.Author.ID == self.bot ||
		m.WebhookID != "" && (m.ApplicationID == self.application || c.hooks.owns(m.WebhookID))
}
