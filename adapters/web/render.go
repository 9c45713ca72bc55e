package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"hash/fnv"
	"html/template"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"baton/adapters/web/api"
	"baton/adapters/web/markup"
	"baton/core"
	"baton/core/issue"
	"baton/core/markdown"
	"baton/core/route"
)

//go:embed assets templates
var files embed.FS

// page makes a handler that shows what get returns in a template.
func page[T any](s *Server, name string, get func(*http.Request) (T, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if name == "check" || r.URL.Query().Has("q") {
			allowSlow(w)
		}
		data, err := get(r)
		if err != nil {
			return err
		}
		return s.render(w, http.StatusOK, name, data)
	}
}

func (s *Server) render(w http.ResponseWriter, status int, name string, data any) error {
	var out bytes.Buffer
	if err := s.templates().ExecuteTemplate(&out, name+".html", data); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = out.WriteTo(w) // the client has gone
	return nil
}

// frame is what the top of each page is told.
type frame struct{ Title, Tab, Events string }

const colours = 8 // as in the style sheet

func (s *Server) parseTemplates() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"frame":     func(title, tab, events string) frame { return frame{title, tab, events} },
		"markdown":  markup.Markdown,
		"body":      bodyOf,
		"reasons":   reasons,
		"dollars":   issue.Dollars,
		"workspace": api.WorkspacePath,
		"issuePath": api.IssuePath,
		"took":      took,
		"join":      strings.Join,
		"line":      markdown.Line,
		"comma":     humanize.Comma,
		"isImage":   func(name string) bool { return imageType(name) != "" },
		"initial":   func(name string) string { return strings.ToUpper(string([]rune(name + "?")[:1])) },
		"platform":  platformName,
		"colour":    s.colour,
		"root":      func() string { return s.session.Path },
		"noCLI":     func() bool { return s.NoCLI },
		"clock":     s.clock,
	}).ParseFS(files, "templates/*.html"))
}

func (s *Server) clock(t time.Time) string { return issue.Clock(t, time.Now().In(s.Desk.Team().Zone)) }

// colour gives the agents of the config different colours, as far as they last.
func (s *Server) colour(name string) int {
	var agents []string
	for _, w := range s.Desk.Team().Workspaces {
		agents = append(agents, w.Roster()...)
	}
	if at := slices.Index(agents, name); at >= 0 {
		return at % colours
	}
	hash := fnv.New32()
	hash.Write([]byte(name))
	return int(hash.Sum32() % colours)
}

func platformName(p core.Platform) string {
	return map[core.Platform]string{core.Slack: "Slack", core.Discord: "Discord", core.Web: "Dashboard"}[p]
}

func bodyOf(e api.Entry) template.HTML {
	var mentions []core.Mention
	if e.Decision != nil {
		mentions = e.Decision.Mentions
	}
	return markup.Render(core.Text{Body: e.Body, Dialect: e.Dialect}, mentions)
}

// reason says why one at sign called nobody.
type reason struct{ Words, Why string }

func reasons(body string, d *core.Decision) (list []reason) {
	if d == nil {
		return nil
	}
	for _, m := range d.Mentions {
		if m.Reason != core.Called && m.Reason != core.ByDefault && m.Start < m.End && m.End <= len(body) {
			list = append(list, reason{markdown.Line(body[m.Start:m.End], 48), route.Describe(m)})
		}
	}
	return list
}

func took(r api.Run) string {
	if r.StartedAt.IsZero() || r.EndedAt.IsZero() {
		return ""
	}
	return issue.Span(r.EndedAt.Sub(r.StartedAt))
}

func serveAsset(w http.ResponseWriter, r *http.Request) error {
	name := path.Join("assets", path.Base(r.PathValue("name")))
	data, err := files.ReadFile(name)
	if err != nil {
		return errNotFound
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%.8x"`, sha256.Sum256(data)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
	return nil
}
