package fakeslack

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"baton/core"
)

func (s *Server) authTest(*call) (Object, string) {
	return Object{"url": "https://shop.slack.example/", "team": "Shop", "user": "baton", "team_id": TeamID, "user_id": BotUserID, "bot_id": BotID}, ""
}

func (s *Server) userInfo(c *call) (Object, string) {
	u := s.users[core.UserID(c.Get("user"))]
	if u == nil {
		return nil, "user_not_found"
	}
	return Object{"user": struct {
		*user
		Profile Object `json:"profile"`
	}{u, Object{"display_name": u.Name, "bot_id": u.botID}}}, ""
}

func (s *Server) botInfo(c *call) (Object, string) {
	for _, u := range s.users {
		if u.Bot && u.botID == c.Get("bot") {
			return Object{"bot": Object{"id": u.botID, "name": u.Name, "user_id": u.ID}}, ""
		}
	}
	return nil, "bot_not_found"
}

func (s *Server) listGroups(c *call) (Object, string) {
	groups := make([]group, len(s.groups))
	for i, g := range s.groups {
		if groups[i] = *g; !c.flag("include_users") {
			groups[i].Users = nil
		}
	}
	return Object{"usergroups": groups}, ""
}

// visible returns a conversation that the bot can know of.
func (s *Server) visible(id string) *channel {
	if ch := s.channels[core.ChannelID(id)]; ch != nil && (ch.joined || ch.kind == public) {
		return ch
	}
	return nil
}

// readable returns the conversation of a call that needs "read" or "history" there.
func (s *Server) readable(c *call, access string) (*channel, string) {
	ch := s.visible(c.Get("channel"))
	switch {
	case ch == nil:
		return nil, "channel_not_found"
	case s.lacks(c, scopePrefix[ch.kind]+":"+access):
		return nil, "missing_scope"
	case access == "history" && !ch.joined:
		return nil, "not_in_channel"
	}
	return ch, ""
}

func (ch *channel) info() Object {
	if ch.kind == direct {
		return Object{"id": ch.id, "is_im": true}
	}
	return Object{"id": ch.id, "name": "room-" + strings.ToLower(string(ch.id)), "is_channel": true,
		"is_private": ch.kind == private, "is_member": ch.joined, "is_archived": ch.archived}
}

func (s *Server) conversationInfo(c *call) (Object, string) {
	ch, code := s.readable(c, "read")
	if code != "" {
		return nil, code
	}
	return Object{"channel": ch.info()}, ""
}

func (s *Server) listConversations(c *call) (Object, string) {
	var found []*channel
	for name := range strings.SplitSeq(cmp.Or(c.Get("types"), "public_channel"), ",") {
		kind := map[string]string{"public_channel": public, "private_channel": private, "im": direct}[name]
		if s.lacks(c, cmp.Or(scopePrefix[kind], name)+":read") {
			return nil, "missing_scope"
		}
		for _, id := range slices.Sorted(maps.Keys(s.channels)) {
			if ch := s.channels[id]; ch.kind == kind && ch.joined {
				found = append(found, ch)
			}
		}
	}
	found, answer, code := paged(s, c, found, func(ch *channel) string { return string(ch.id) })
	infos := []Object{}
	for _, ch := range found {
		infos = append(infos, ch.info())
	}
	answer["channels"] = infos
	return answer, code
}

// paged cuts out the page that a call asks for. A cursor dies with the item that it names.
func paged[T any](s *Server, c *call, all []T, key func(T) string) (page []T, answer Object, code string) {
	limit, err := strconv.Atoi(cmp.Or(c.Get("limit"), "100"))
	if err != nil || limit < 1 || limit > 999 {
		return nil, Object{}, s.violation("invalid_limit", "%s with a limit of %q", c.name, c.Get("limit"))
	}
	if cursor := c.Get("cursor"); cursor != "" {
		at := slices.IndexFunc(all, func(item T) bool { return "next:"+key(item) == cursor })
		if at < 0 {
			return nil, Object{}, "invalid_cursor"
		}
		all = all[at:]
	}
	size, cursor := min(limit, s.trouble.pageSize, len(all)), ""
	if size < len(all) {
		cursor = "next:" + key(all[size])
	}
	return all[:size], Object{"has_more": cursor != "", "response_metadata": Object{"next_cursor": cursor}}, ""
}

func (s *Server) history(c *call) (Object, string) {
	ch, code := s.readable(c, "history")
	if code != "" {
		return nil, code
	}
	found := s.between(c, ch.timeline)
	slices.Reverse(found)
	return s.messagePage(c, nil, found)
}

// replies gives the root on every page, whatever the bounds.
func (s *Server) replies(c *call) (Object, string) {
	ch, code := s.readable(c, "history")
	if code != "" {
		return nil, code
	}
	root := ch.messages[c.Get("ts")]
	if root != nil && !root.hidden {
		root = s.trouble.readsAs(root)
	}
	if root == nil {
		return nil, "thread_not_found"
	}
	return s.messagePage(c, []*message{root}, s.between(c, root.replies))
}

func (s *Server) between(c *call, all []*message) (found []*message) {
	oldest, latest, inclusive := c.Get("oldest"), c.Get("latest"), c.flag("inclusive")
	before := func(a, b string) bool {
		order := cmp.Or(strings.Index(a+".", ".")-strings.Index(b+".", "."), strings.Compare(a, b))
		return order < 0 || order == 0 && inclusive
	}
	for _, m := range all {
		if m = s.trouble.readsAs(m); m != nil && before(oldest, m.TS) && (latest == "" || before(m.TS, latest)) {
			found = append(found, m)
		}
	}
	return found
}

func (s *Server) messagePage(c *call, first, rest []*message) (Object, string) {
	page, answer, code := paged(s, c, rest, func(m *message) string { return m.TS })
	messages := []message{}
	for _, m := range slices.Concat(first, page) {
		w := m.wire()
		if w.Metadata != nil && !c.flag("include_all_metadata") {
			w.Metadata = &metadata{Type: w.Metadata.Type}
		}
		messages = append(messages, w)
	}
	if answer["messages"] = messages; s.trouble.cut {
		delete(answer, "response_metadata")
	}
	return answer, code
}
