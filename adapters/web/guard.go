package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"baton/adapters/web/api"
)

const (
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	signedInFor = 30 * 24 * 60 * 60 // seconds
)

var (
	errHost   = api.Errorf(http.StatusForbidden, "baton does not answer to that host name. Open it as localhost, or have your proxy send that as the Host.")
	errOrigin = api.Errorf(http.StatusForbidden, "Requests from other sites are refused.")
	errToken  = api.Errorf(http.StatusUnauthorized, "Open the link that `baton serve` printed when it started.\n\nFor the API, send the data folder's `baton.token` as a bearer token.")
)

func (s *Server) guard(w http.ResponseWriter, r *http.Request, routes http.Handler) {
	h := w.Header()
	h.Set("Content-Security-Policy", policy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")

	switch {
	case !s.knowsHost(r):
		s.fail(w, r, errHost)
	case isCrossOrigin(r):
		s.fail(w, r, errOrigin)
	case r.URL.Path == "/" && matches(r.URL.Query().Get("token"), s.Token):
		http.SetCookie(w, s.session)
		http.Redirect(w, r, s.session.Path+"/", http.StatusSeeOther)
	case s.inSession(r):
		http.StripPrefix(s.session.Path, routes).ServeHTTP(w, r)
	case r.URL.Path == "/healthz" || path.Dir(r.URL.Path) == "/assets" && r.URL.RawPath == "" || s.bearsToken(r):
		routes.ServeHTTP(w, r)
	default:
		h.Set("WWW-Authenticate", "Bearer")
		s.fail(w, r, errToken)
	}
}

// knowsHost keeps out a site whose own name has been pointed at this machine.
func (s *Server) knowsHost(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	ip := net.ParseIP(host)
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return strings.EqualFold(host, "localhost") || host != "" && strings.EqualFold(host, s.Host) ||
		ip.IsLoopback() || local != nil && local.IP.Equal(ip)
}

// isCrossOrigin lets another site link to a page, and do nothing else.
func isCrossOrigin(r *http.Request) bool {
	if r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document" {
		return false
	}
	asUnsafe := *r // the standard check passes all reads
	asUnsafe.Method = http.MethodPost
	return new(http.CrossOriginProtection).Check(&asUnsafe) != nil
}

// sessionOf is the cookie of a browser that has signed in. A host's ports share
// their cookies, so it is sent, and is good, only below a path that is secret too.
func sessionOf(token string) *http.Cookie {
	sum := sha256.Sum256([]byte("session " + token))
	return &http.Cookie{
		Name: "baton", Path: fmt.Sprintf("/s/%x", sum[:12]), Value: fmt.Sprintf("%x", sum[12:]),
		MaxAge: signedInFor, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
}

func (s *Server) inSession(r *http.Request) bool {
	root := s.session.Path + "/"
	return s.Token != "" && matches(r.URL.Path[:min(len(root), len(r.URL.Path))], root) &&
		slices.ContainsFunc(r.CookiesNamed(s.session.Name), func(c *http.Cookie) bool { return matches(c.Value, s.session.Value) })
}

func (s *Server) bearsToken(r *http.Request) bool {
	words := strings.Fields(r.Header.Get("Authorization"))
	return len(words) == 2 && strings.EqualFold(words[0], "Bearer") && matches(words[1], s.Token)
}

func matches(given, secret string) bool {
	return given != "" && subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}
