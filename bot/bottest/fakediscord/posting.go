package fakediscord

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"baton/core"
)

const (
	maxContent    = 2000
	maxFileBytes  = 10 << 20
	maxWebhooks   = 15
	nonceLifetime = 2 * time.Minute
)

// draft is a message as the bot sends it.
type draft struct {
	Content         string `json:"content"`
	Components      *[]row `json:"components"` // an edit without them keeps the old ones
	Flags           int    `json:"flags"`
	Nonce           string `json:"nonce"`
	EnforceNonce    bool   `json:"enforce_nonce"`
	Username        string `json:"username"`
	ThreadName      string `json:"thread_name"`
	AllowedMentions *struct {
		Parse []string `json:"parse"`
		Users []string `json:"users"`
		Roles []string `json:"roles"`
	} `json:"allowed_mentions"`
}

type row struct {
	Type       int `json:"type"`
	Components []struct {
		Type     int    `json:"type"`
		Style    int    `json:"style"`
		Label    string `json:"label"`
		CustomID string `json:"custom_id"`
	} `json:"components"`
}

func (d draft) rows(old []row) []row {
	if d.Components == nil {
		return old
	}
	return *d.Components
}

func buttonsOf(rows []row) (buttons []core.Button) {
	for _, r := range rows {
		for _, b := range r.Components {
			buttons = append(buttons, core.Button{Label: b.Label, Action: b.CustomID})
		}
	}
	return buttons
}

// within counts an emoji as two, which is the stricter of the two known ways.
func within(s string, least, most int) bool {
	n := len(utf16.Encode([]rune(s)))
	return least <= n && n <= most
}

func (s *Server) decode(r *request, into any) *answer {
	if err := json.Unmarshal(r.body, into); err != nil {
		return s.malformed(r, "%v", err)
	}
	return nil
}

func (s *Server) readDraft(r *request) (d draft, refusal *answer) {
	if refusal = s.decode(r, &d); refusal == nil {
		refusal = s.check(r, &d)
	}
	return d, refusal
}

// check also trims the content, as Discord does.
func (s *Server) check(r *request, d *draft) *answer {
	rows := d.rows(nil)
	switch {
	case !within(d.Content, 0, maxContent):
		return s.malformed(r, "content is over %d characters", maxContent)
	case strings.TrimSpace(d.Content) == "" && len(r.files) == 0:
		s.violate("%s: an empty message", r.Pattern)
		return fail(http.StatusBadRequest, 50006, "Cannot send an empty message")
	case len(d.Nonce) > 25:
		return s.malformed(r, "nonce is over 25 characters")
	case d.Flags&ephemeral != 0 && !r.interactive:
		return s.malformed(r, "only a reply to an interaction can be ephemeral")
	case len(rows) > 5 || len(r.files) > 10:
		return s.malformed(r, "%d rows and %d files", len(rows), len(r.files))
	case slices.ContainsFunc(r.files, func(f core.File) bool { return len(f.Data) > maxFileBytes }):
		return fail(http.StatusRequestEntityTooLarge, 40005, "Request entity too large")
	}
	seen := map[string]bool{}
	for _, row := range rows {
		if row.Type != 1 || len(row.Components) < 1 || len(row.Components) > 5 {
			return s.malformed(r, "a row of type %d with %d buttons", row.Type, len(row.Components))
		}
		for _, b := range row.Components {
			if b.Type != 2 || b.Style < 1 || b.Style > 4 || !within(b.Label, 1, 80) || !within(b.CustomID, 1, 100) || seen[b.CustomID] {
				return s.malformed(r, "a bad or repeated button: %+v", b)
			}
			seen[b.CustomID] = true
		}
	}
	if s.trouble.strips {
		d.Content = invisible.Replace(d.Content)
	}
	d.Content = strings.TrimSpace(d.Content)
	return nil
}

// ping records whom a message notifies. Without allowed_mentions, that is all whom it names.
func (s *Server) ping(d draft) {
	allowed := d.AllowedMentions
	parses := func(kind string) bool { return allowed == nil || slices.Contains(allowed.Parse, kind) }
	for _, word := range []string{"everyone", "here"} {
		if parses("everyone") && strings.Contains(d.Content, "@"+word) {
			s.pings = append(s.pings, word)
		}
	}
	for _, match := range mention.FindAllStringSubmatch(d.Content, -1) {
		isRole, id := match[1] == "&", match[2]
		if isRole && (parses("roles") || slices.Contains(allowed.Roles, id)) || !isRole && (parses("users") || slices.Contains(allowed.Users, id)) {
			s.pings = append(s.pings, id)
		}
	}
}

func (s *Server) compose(r *request, d draft, author *user) *message {
	s.ping(d)
	return &message{author: author, content: d.Content, rows: d.rows(nil), files: s.attach(r.files...), sentAt: time.Now()}
}

func (s *Server) maySend(r *request) *answer {
	ch, needed := r.channel, SendMessages
	if ch.parent != nil {
		needed = SendInThreads
	}
	if len(r.files) > 0 {
		needed |= AttachFiles
	}
	switch {
	case ch.locked && ch.kind == directChannel:
		return fail(http.StatusForbidden, 50007, "Cannot send messages to this user")
	case ch.locked:
		return threadLocked
	}
	return s.need(ch, needed)
}

func (s *Server) postMessage(r *request) *answer {
	if r.channel.kind == forumChannel {
		return s.malformed(r, "a forum takes no plain message")
	}
	d, refusal := s.readDraft(r)
	if refusal = cmp.Or(refusal, s.maySend(r)); refusal != nil {
		return refusal
	}
	if earlier := s.nonces[d.Nonce]; d.EnforceNonce && earlier != nil && time.Since(earlier.sentAt) < nonceLifetime {
		if s.messages[earlier.id] == nil {
			return unknownMessage
		}
		return ok(s.render(earlier, false))
	}
	m := s.compose(r, d, s.users[BotID])
	if m.in, m.nonce = r.channel, d.Nonce; d.Nonce != "" {
		s.nonces[d.Nonce] = m
	}
	s.store(m)
	return ok(s.render(m, false))
}

func (s *Server) patchMessage(r *request) *answer {
	d, refusal := s.readDraft(r)
	m := r.message()
	switch {
	case refusal != nil:
		return refusal
	case m == nil:
		return unknownMessage
	case m.author.ID != BotID:
		return fail(http.StatusForbidden, 50005, "Cannot edit a message authored by another user")
	case m.in.archived():
		return fail(http.StatusBadRequest, 50083, "Thread is archived")
	}
	if d.AllowedMentions == nil { // an edit notifies nobody anew, unless this is forgotten
		s.ping(d)
	}
	m.content, m.rows, m.editedAt = d.Content, d.rows(m.rows), time.Now()
	m.edits++
	s.announce("MESSAGE_UPDATE", m)
	return ok(s.render(m, false))
}

type threadStart struct {
	Name    string `json:"name"`
	Minutes int    `json:"auto_archive_duration"`
	Message draft  `json:"message"`
}

func (s *Server) readThreadStart(r *request) (start threadStart, refusal *answer) {
	refusal = s.decode(r, &start)
	if refusal == nil && (!within(strings.TrimSpace(start.Name), 1, 100) || !slices.Contains([]int{0, 60, 1440, 4320, 10080}, start.Minutes)) {
		refusal = s.malformed(r, "a thread named %q, archived after %d minutes", start.Name, start.Minutes)
	}
	return start, cmp.Or(refusal, s.trouble.checkName(start.Name))
}

func (s *Server) postThread(r *request) *answer {
	start, refusal := s.readThreadStart(r)
	m := r.message()
	switch refusal = cmp.Or(refusal, s.need(r.channel, CreateThreads)); {
	case refusal != nil:
		return refusal
	case r.channel.kind != textChannel:
		return wrongChannel
	case m == nil:
		return unknownMessage
	case s.channels[m.id] != nil:
		return fail(http.StatusBadRequest, 160004, "A thread has already been created for this message")
	}
	return &answer{http.StatusCreated, s.startThread(m, start.Name, s.users[BotID], time.Now()).object()}
}

func (s *Server) postForum(r *request) *answer {
	if r.channel.kind != forumChannel {
		return s.malformed(r, "not a forum")
	}
	start, refusal := s.readThreadStart(r)
	if refusal = cmp.Or(refusal, s.check(r, &start.Message), s.maySend(r)); refusal != nil {
		return refusal
	}
	m := s.compose(r, start.Message, s.users[BotID])
	s.startPost(r.channel, start.Name, m)
	return &answer{http.StatusCreated, m.in.object()}
}

func (s *Server) patchThread(r *request) *answer {
	var change map[string]any
	if s.decode(r, &change) != nil || len(change) != 1 || change["archived"] != false || r.channel.parent == nil {
		return s.malformed(r, "without Manage Threads, a bot can only reopen a thread")
	}
	if refusal := s.maySend(r); refusal != nil {
		return refusal
	}
	s.reopen(r.channel)
	return ok(r.channel.object())
}

func (s *Server) webhooksOf(r *request) (hooks []Object, refusal *answer) {
	if r.channel.parent != nil || r.channel.kind == directChannel {
		return nil, s.malformed(r, "threads and direct conversations have no webhooks")
	}
	hooks = []Object{}
	for _, w := range s.webhooks {
		if w.channel == r.channel {
			hooks = append(hooks, w.object())
		}
	}
	return hooks, s.need(r.channel, ManageWebhooks)
}

func (s *Server) getWebhooks(r *request) *answer {
	hooks, refusal := s.webhooksOf(r)
	return cmp.Or(refusal, ok(hooks))
}

var forbiddenName = regexp.MustCompile(`(?i)clyde|discord|^everyone$|^here$`)

func fitsWebhook(name string) bool { return within(name, 1, 80) && !forbiddenName.MatchString(name) }

func (s *Server) postWebhook(r *request) *answer {
	var made struct {
		Name string `json:"name"`
	}
	hooks, refusal := s.webhooksOf(r)
	switch refusal = cmp.Or(refusal, s.decode(r, &made)); {
	case refusal != nil:
		return refusal
	case !fitsWebhook(made.Name):
		return s.malformed(r, "a webhook named %q", made.Name)
	case len(hooks) >= maxWebhooks:
		return fail(http.StatusBadRequest, 30007, "Maximum number of webhooks reached (15)")
	}
	return ok(s.newWebhook(r.channel, ApplicationID).object())
}

func (s *Server) newWebhook(ch *channel, application string) *webhook {
	w := &webhook{id: s.newID(time.Now()), token: newSecret(), application: application, channel: ch}
	s.webhooks[w.id] = w
	return w
}

// executeWebhook ignores a nonce, as Discord does.
func (s *Server) executeWebhook(r *request) *answer {
	w := s.webhooks[r.PathValue("hook")]
	if w == nil {
		return unknownWebhook
	}
	in, threadID := w.channel, r.URL.Query().Get("thread_id")
	if threadID != "" {
		in = s.channels[threadID]
	}
	d, refusal := s.readDraft(r)
	switch refusal = cmp.Or(refusal, s.trouble.checkName(d.ThreadName)); {
	case w.token != r.PathValue("token"):
		return fail(http.StatusUnauthorized, 50027, "Invalid Webhook Token")
	case refusal != nil:
		return refusal
	case w.application != ApplicationID:
		return s.malformed(r, "the webhook is another application's")
	case r.URL.Query().Get("wait") != "true":
		s.violate("a webhook's post without wait=true may be lost in silence")
		return noContent
	case !fitsWebhook(d.Username):
		return s.malformed(r, "a sender named %q", d.Username)
	case in == nil:
		return unknownChannel
	case in.top() != w.channel:
		return s.malformed(r, "the thread is not in the webhook's channel")
	case (in.kind == forumChannel) != (d.ThreadName != "") || !within(d.ThreadName, 0, 100):
		return s.malformed(r, "a new forum post, and nothing else, needs a thread_name of up to 100 characters")
	case in.locked:
		return threadLocked
	}
	m := s.compose(r, d, &user{ID: w.id, Username: d.Username, Bot: true})
	if m.webhook, m.in = w.id, in; in.kind == forumChannel {
		s.startPost(in, d.ThreadName, m)
	} else {
		s.store(m)
	}
	return ok(s.render(m, false))
}
