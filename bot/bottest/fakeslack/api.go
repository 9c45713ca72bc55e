package fakeslack

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"baton/bot/bottest/fakechat"
)

var allScopes = strings.Fields(`channels:history channels:read chat:write chat:write.customize commands files:read files:write
	groups:history groups:read im:history im:read mpim:history mpim:read reactions:write usergroups:read users:read`)

const openMethod = "apps.connections.open"

// method is one of the Web API's. serve returns an answer's fields, or an error's code.
type method struct {
	serve     func(*Server, *call) (Object, string)
	scope     string // "" if there is none, or if it depends on the conversation
	perMinute int
	posts     bool
}

var methods = map[string]method{
	openMethod:                     {serve: (*Server).openConnection, perMinute: 3},
	"auth.test":                    {serve: (*Server).authTest, perMinute: 100},
	"bots.info":                    {serve: (*Server).botInfo, scope: "users:read", perMinute: 50},
	"users.info":                   {serve: (*Server).userInfo, scope: "users:read", perMinute: 100},
	"usergroups.list":              {serve: (*Server).listGroups, scope: "usergroups:read", perMinute: 20},
	"users.conversations":          {serve: (*Server).listConversations, perMinute: 20},
	"conversations.info":           {serve: (*Server).conversationInfo, perMinute: 50},
	"conversations.history":        {serve: (*Server).history, perMinute: 50},
	"conversations.replies":        {serve: (*Server).replies, perMinute: 50},
	"chat.postMessage":             {serve: (*Server).postMessage, scope: "chat:write", perMinute: 60, posts: true},
	"chat.postEphemeral":           {serve: (*Server).postEphemeral, scope: "chat:write", perMinute: 100},
	"chat.update":                  {serve: (*Server).update, scope: "chat:write", perMinute: 50},
	"files.info":                   {serve: (*Server).fileInfo, scope: "files:read", perMinute: 100},
	"files.getUploadURLExternal":   {serve: (*Server).beginUpload, scope: "files:write", perMinute: 100},
	"files.completeUploadExternal": {serve: (*Server).completeUpload, scope: "files:write", perMinute: 100, posts: true},
}

type call struct {
	url.Values
	name   string
	token  string
	needed string // the scope that was missing
}

func (c *call) flag(name string) bool { return c.Get(name) == "true" || c.Get(name) == "1" }

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	if err := r.ParseForm(); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	// Slack takes no token from the query.
	c := &call{Values: r.Form, name: r.PathValue("method"), token: cmp.Or(bearer(r), r.PostForm.Get("token"))}
	if c.name == openMethod {
		c.token = bearer(r) // nor, for this method, from the form
	}
	status, answer := s.answer(c, w.Header())
	if status == 0 {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(encode(answer))
}

// answer returns a status of 0 if the connection is to drop.
func (s *Server) answer(c *call, header http.Header) (status int, answer Object) {
	defer s.change()()
	s.calls[c.name]++
	if s.trouble.down {
		return http.StatusServiceUnavailable, nil
	}
	fault := s.trouble.faultFor(c.name)
	wait := s.trouble.throttle(c)
	switch {
	case fault == fakechat.RateLimited || wait > 0:
		header.Set("Retry-After", fmt.Sprint(math.Ceil(max(wait, time.Second).Seconds())))
		return http.StatusTooManyRequests, Object{"ok": false, "error": "ratelimited"}
	case fault == fakechat.ServerError:
		return http.StatusInternalServerError, nil
	}
	answer, code := s.perform(c)
	switch fault {
	case fakechat.LandedError:
		return http.StatusBadGateway, nil
	case fakechat.LandedLost:
		return 0, nil
	case LandedEmpty:
		return http.StatusOK, Object{}
	case LandedInternal:
		code = "internal_error"
	case fakechat.NoFault, fakechat.RateLimited, fakechat.ServerError:
	}
	if code != "" {
		return http.StatusOK, Object{"ok": false, "error": code, "needed": c.needed}
	}
	header.Set("X-OAuth-Scopes", strings.Join(s.granted, ","))
	answer["ok"] = true
	return http.StatusOK, answer
}

func (s *Server) perform(c *call) (Object, string) {
	m, known := methods[c.name]
	switch {
	case !known:
		return nil, s.violation("unknown_method", "%s", c.name)
	case c.token == "":
		return nil, "not_authed"
	case c.token != BotToken && c.token != AppToken:
		return nil, "invalid_auth"
	case (c.token == AppToken) != (c.name == openMethod):
		return nil, "not_allowed_token_type"
	case c.token == BotToken && s.trouble.revoked:
		return nil, "token_revoked"
	case m.scope != "" && s.lacks(c, m.scope):
		return nil, "missing_scope"
	}
	if code := next(s.trouble.codes, c.name); code != "" {
		return nil, code
	}
	return m.serve(s, c)
}

func (s *Server) allows(scope string) bool {
	s.used[scope] = true
	return slices.Contains(s.granted, scope)
}

func (s *Server) lacks(c *call, scope string) bool {
	if s.allows(scope) {
		return false
	}
	c.needed = scope
	return true
}
