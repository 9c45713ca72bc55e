package fakediscord

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"baton/bot/bottest/fakechat"
	"baton/core"
)

// request is a REST request whose body has been read.
type request struct {
	*http.Request
	body        []byte
	files       []core.File
	posts       bool     // it makes a message
	interactive bool     // it answers an interaction
	channel     *channel // the one in the path
}

// answer has a body in JSON or, if that is a string, in HTML.
type answer struct {
	status int
	body   any
}

func ok(body any) *answer { return &answer{http.StatusOK, body} }

var noContent = &answer{status: http.StatusNoContent}

func fail(status, code int, message string) *answer {
	return &answer{status, Object{"code": code, "message": message}}
}

var (
	unknownChannel = fail(http.StatusNotFound, 10003, "Unknown Channel")
	unknownMessage = fail(http.StatusNotFound, 10008, "Unknown Message")
	unknownWebhook = fail(http.StatusNotFound, 10015, "Unknown Webhook")
	noAccess       = fail(http.StatusForbidden, 50001, "Missing Access")
	noPermission   = fail(http.StatusForbidden, 50013, "Missing Permissions")
	wrongChannel   = fail(http.StatusBadRequest, 50024, "Cannot execute action on this channel type")
	threadLocked   = fail(http.StatusForbidden, 160005, "Thread is locked")
)

// malformed refuses a request that no correct client sends.
func (s *Server) malformed(r *request, format string, args ...any) *answer {
	s.violate("%s: %s", r.Pattern, fmt.Sprintf(format, args...))
	return fail(http.StatusBadRequest, 50035, "Invalid Form Body")
}

// need checks the bot's permissions, and notes that they were needed.
func (s *Server) need(ch *channel, p Permission) *answer {
	if ch.kind != directChannel {
		s.used |= p
	}
	switch missing := p &^ s.permissions(ch); {
	case missing&ViewChannel != 0:
		return noAccess
	case missing != 0:
		return noPermission
	}
	return nil
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(*request) *answer{
		"GET /gateway/bot":                        s.gatewayInfo,
		"GET /users/@me":                          func(*request) *answer { return ok(s.users[BotID]) },
		"POST /users/@me/channels":                s.openDirect,
		"GET /applications/@me":                   s.getApplication,
		"PUT /applications/{app}/commands":        s.putCommands,
		"GET /guilds/" + GuildID + "/roles":       func(*request) *answer { return ok(s.roleList()) },
		"GET /guilds/" + GuildID + "/members/{u}": s.getMember,

		"GET /guilds/" + GuildID + "/threads/active":                 s.getActiveThreads,
		"GET /channels/{channel}/threads/archived/public":            s.getPublicArchive,
		"GET /channels/{channel}/users/@me/threads/archived/private": s.getPrivateArchive,

		"GET /channels/{channel}":                             func(r *request) *answer { return ok(r.channel.object()) },
		"PATCH /channels/{channel}":                           s.patchThread,
		"GET /channels/{channel}/messages":                    s.getMessages,
		"POST /channels/{channel}/messages":                   s.postMessage,
		"GET /channels/{channel}/messages/{message}":          s.getMessage,
		"PATCH /channels/{channel}/messages/{message}":        s.patchMessage,
		"POST /channels/{channel}/messages/{message}/threads": s.postThread,
		"POST /channels/{channel}/threads":                    s.postForum,
		"GET /channels/{channel}/webhooks":                    s.getWebhooks,
		"POST /channels/{channel}/webhooks":                   s.postWebhook,
		"POST /webhooks/{hook}/{token}":                       s.executeWebhook,

		"POST /interactions/{id}/{token}/callback":                          s.postCallback,
		"POST /webhooks/" + ApplicationID + "/{token}":                      s.postFollowUp,
		"PATCH /webhooks/" + ApplicationID + "/{token}/messages/@original":  s.patchOriginal,
		"DELETE /webhooks/" + ApplicationID + "/{token}/messages/@original": s.deleteOriginal,
	} {
		mux.HandleFunc(strings.Replace(pattern, " ", " /api/v9", 1), s.rest(handle))
	}
	mux.HandleFunc("GET /gateway/", s.serveSocket)
	mux.HandleFunc("GET /attachments/{in}/{file}/{name}", s.serveFile)
	mux.HandleFunc("/", s.rest(func(r *request) *answer {
		s.violate("no such route: %s %s", r.Method, r.URL.Path)
		return fail(http.StatusNotFound, 0, "404: Not Found")
	}))
	return mux
}

func (s *Server) rest(handle func(*request) *answer) http.HandlerFunc {
	return func(w http.ResponseWriter, raw *http.Request) {
		r, err := readRequest(raw)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		done := s.change()
		fault, a := s.respond(r, w.Header(), handle)
		body, contentType := marshal(a.body), "application/json"
		done()

		switch fault {
		case LandedHang:
			select {
			case <-r.Context().Done():
			case <-s.done:
			}
			fallthrough
		case fakechat.LandedLost:
			panic(http.ErrAbortHandler)
		default:
		}
		if html, ok := a.body.(string); ok {
			body, contentType = []byte(html), "text/html"
		}
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(a.status)
		_, _ = w.Write(body) // a client that has gone is its own business
	}
}

func (s *Server) respond(r *request, header http.Header, handle func(*request) *answer) (fakechat.Fault, *answer) {
	s.requests++
	badGateway := &answer{http.StatusBadGateway, "<html>502 Bad Gateway</html>"}
	switch {
	case s.trouble.down:
		return fakechat.NoFault, &answer{http.StatusServiceUnavailable, "<html>503 Service Unavailable</html>"}
	case r.PathValue("token") == "" && (s.revoked || r.Header.Get("Authorization") != "Bot "+Token):
		return fakechat.NoFault, fail(http.StatusUnauthorized, 0, "401: Unauthorized")
	}
	if a := s.trouble.throttle(r, header); a != nil {
		return fakechat.NoFault, a
	}
	fault := s.trouble.faultFor(r)
	switch fault {
	case fakechat.RateLimited:
		return fault, tooMany(time.Millisecond, false)
	case GlobalLimit:
		return fault, tooMany(time.Minute, true)
	case ProxyLimit:
		header.Set("Retry-After", "60")
		return fault, &answer{http.StatusTooManyRequests, "<html>Error 1015</html>"}
	case Banned:
		header.Set("Retry-After", "60")
		return fault, fail(http.StatusTooManyRequests, 0, "You are being blocked from accessing our API temporarily")
	case ProxyBlock:
		return fault, fail(http.StatusForbidden, 40333, "internal network error")
	case OpeningTooFast:
		return fault, fail(http.StatusForbidden, 40003, "You are opening direct messages too fast")
	case SendingOff:
		return fault, fail(http.StatusForbidden, 40004, "Send messages has been temporarily disabled")
	case FeatureOff:
		return fault, fail(http.StatusForbidden, 40006, "This feature has been temporarily disabled server-side")
	case fakechat.ServerError:
		return fault, badGateway
	default:
	}

	a := s.findChannel(r)
	if a == nil {
		a = handle(r)
	}
	if fault == fakechat.LandedError {
		a = badGateway
	}
	return fault, a
}

func (s *Server) findChannel(r *request) *answer {
	id := r.PathValue("channel")
	if id == "" {
		return nil
	}
	if r.channel = s.channels[id]; r.channel == nil {
		return unknownChannel
	}
	return s.need(r.channel, ViewChannel)
}

func readRequest(raw *http.Request) (*request, error) {
	r := &request{Request: raw}
	r.interactive = strings.Contains(r.Pattern, "/interactions/") || strings.Contains(r.Pattern, "/webhooks/"+ApplicationID)
	r.posts = r.Method == http.MethodPost &&
		(strings.HasSuffix(r.Pattern, "/messages") || strings.HasSuffix(r.Pattern, "{channel}/threads") || r.PathValue("hook") != "")
	parts, err := raw.MultipartReader()
	if err != nil {
		r.body, err = io.ReadAll(raw.Body)
		return r, err
	}
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return r, nil
		} else if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(part)
		if err != nil {
			return nil, err
		}
		if part.FormName() == "payload_json" {
			r.body = data
		} else if part.FormName() == fmt.Sprintf("files[%d]", len(r.files)) {
			r.files = append(r.files, core.File{Name: part.FileName(), Data: data})
		}
	}
}

func (s *Server) getApplication(*request) *answer {
	flags := 1 << 19 // the Message Content intent, without a review
	if s.noContent {
		flags = 0
	}
	return ok(Object{"id": ApplicationID, "name": "baton", "flags": flags})
}

func (s *Server) getMember(r *request) *answer {
	u := s.users[r.PathValue("u")]
	if u == nil || u.left {
		return fail(http.StatusNotFound, 10007, "Unknown Member")
	}
	member := u.member()
	member["user"] = u
	return ok(member)
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	done := s.change()
	if r.Header.Get("Authorization") != "" {
		s.violate("the bot's token was sent to the file host")
	}
	file, signed := s.files[r.PathValue("file")], r.URL.Query().Get("hm") == strconv.Itoa(s.signature)
	fault := s.trouble.faultFor(&request{Request: r})
	done()
	switch {
	case fault != fakechat.NoFault:
		http.Error(w, "Bad Gateway", http.StatusBadGateway)
	case file == nil || !signed:
		http.Error(w, "This content is no longer available.", http.StatusNotFound)
	default:
		_, _ = w.Write(file.Data)
	}
}
