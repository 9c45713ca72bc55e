package fakediscord

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// limit reads a page's size, which is 0 if it is out of range.
func (r *request) limit() int {
	n, _ := strconv.Atoi(cmp.Or(r.URL.Query().Get("limit"), "50"))
	if n < 1 || n > 100 {
		return 0
	}
	return n
}

func (s *Server) getMessages(r *request) *answer {
	ch, limit, after, before := r.channel, r.limit(), r.URL.Query().Get("after"), r.URL.Query().Get("before")
	if _, err := strconv.ParseUint(cmp.Or(after, before, "0"), 10, 63); err != nil || limit == 0 || after != "" && before != "" {
		return s.malformed(r, "bad query %q", r.URL.RawQuery)
	}
	page := []Object{}
	if s.need(ch, ReadHistory) != nil {
		return ok(page) // not an error, which is the trap
	}
	end := len(ch.messages)
	if before != "" {
		end, _ = ch.position(before)
	}
	start := max(end-limit, 0)
	if after != "" {
		var exact bool
		if start, exact = ch.position(after); exact {
			start++
		}
		end = min(start+limit, end)
	}
	for _, m := range slices.Backward(ch.messages[start:end]) {
		page = append(page, s.render(m, false))
	}
	return ok(page)
}

// message is the one in the path, if it is in the path's channel.
func (r *request) message() *message {
	if at, found := r.channel.position(r.PathValue("message")); found {
		return r.channel.messages[at]
	}
	return nil
}

func (s *Server) getMessage(r *request) *answer {
	if refusal := s.need(r.channel, ReadHistory); refusal != nil {
		return refusal
	}
	if m := r.message(); m != nil {
		return ok(s.render(m, false))
	}
	return unknownMessage
}

// openDirect returns a person's conversation, which it makes if there is none.
func (s *Server) openDirect(r *request) *answer {
	var body struct {
		ID string `json:"recipient_id"`
	}
	if refusal := s.decode(r, &body); refusal != nil {
		return refusal
	}
	if _, err := strconv.ParseUint(body.ID, 10, 63); err != nil {
		return s.malformed(r, "%q is no id", body.ID)
	}
	u := s.users[body.ID]
	switch {
	case u == nil:
		return fail(http.StatusBadRequest, 50033, "Invalid Recipient(s)")
	case u.Bot:
		return fail(http.StatusBadRequest, 50007, "Cannot send messages to this user")
	}
	return ok(s.directWith(u).object())
}

func (s *Server) getActiveThreads(*request) *answer {
	threads := []Object{}
	for _, ch := range s.channels {
		if ch.parent != nil && !ch.archived() && s.sees(ch) {
			threads = append(threads, ch.object())
		}
	}
	return ok(Object{"threads": threads, "members": []Object{}})
}

func (s *Server) getPublicArchive(r *request) *answer {
	before, err := time.Parse(time.RFC3339, cmp.Or(r.URL.Query().Get("before"), "9999-01-01T00:00:00Z"))
	if err != nil {
		return s.malformed(r, "before is no time: %v", err)
	}
	return s.archivePage(r,
		func(t *channel) bool { return t.kind == publicThread && t.archivedAt.Before(before) },
		func(a, b *channel) int { return b.archivedAt.Compare(a.archivedAt) })
}

func (s *Server) getPrivateArchive(r *request) *answer {
	if r.channel.kind != textChannel {
		return wrongChannel
	}
	before := r.URL.Query().Get("before")
	return s.archivePage(r,
		func(t *channel) bool {
			return t.kind == privateThread && (before == "" || compareIDs(t.id, before) < 0)
		},
		func(a, b *channel) int { return compareIDs(b.id, a.id) })
}

func (s *Server) archivePage(r *request, wanted func(*channel) bool, order func(a, b *channel) int) *answer {
	if refusal := s.need(r.channel, ReadHistory); refusal != nil {
		return refusal
	}
	if r.limit() == 0 {
		return s.malformed(r, "bad limit")
	}
	threads := slices.DeleteFunc(s.threadsOf(r.channel), func(t *channel) bool { return !t.archived() || !wanted(t) })
	slices.SortFunc(threads, order)
	page := []Object{}
	for _, t := range threads[:min(r.limit(), len(threads))] {
		page = append(page, t.object())
	}
	return ok(Object{"threads": page, "members": []Object{}, "has_more": len(page) < len(threads)})
}
