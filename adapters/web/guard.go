package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"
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
		http.SetCookie(w, s.session())
		http.Redirect(w, r, "/", http.StatusSeeOther)
	case r.URL.Path == "/healthz" || path.Dir(r.URL.Path) == "/assets" && r.URL.RawPath == "" || s.signedIn(r):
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

// session is the cookie of a browser that has signed in. A host's ports share
// their cookies, so each baton's has a name of its own.
func (s *Server) session() *http.Cookie {
	sum := sha256.Sum256([]byte("session " + s.Token))
	return &http.Cookie{
		Name: fmt.Sprintf("baton_%x", sum[:4]), Value: fmt.Sprintf("%x", sum[4:]),
		Path: "/", MaxAge: signedInFor, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
}

func (s *Server) signedIn(r *http.Request) bool {
	if words := strings.Fields(r.Header.Get("Authorization")); len(words) == 2 && strings.EqualFold(words[0], "Bearer") {
		return matches(words[1], s.Token)
	}
	want := s.session()
	cookie, err := r.Cookie(want.Name)
	return err == nil && s.Token != "" && matches(cookie.Value, want.Value)
}

func matches(given, secret string) bool {
	return given != "" && subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}
