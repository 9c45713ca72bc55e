// Package web is the dashboard, its JSON API, and the chat platform behind
// them. Whoever gets in can run code, so all but the static files and a bare
// health check need the token. Pages are rendered here, act through the API,
// and hear of changes by server-sent events. No run ever waits for a browser.
package web

import (
	"context"
	"html/template"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"baton/core"
	"baton/core/command"
	"baton/core/intake"
	"baton/core/issue"
	"baton/core/lane"
	"baton/store"
)

// Options is what a Server works with.
type Options struct {
	Desk       *issue.Desk
	Intake     *intake.Intake
	Commands   *command.Commands
	Chats      map[core.Platform]core.Chat
	Workspaces core.Workspaces
	Check      func(ctx context.Context, a *core.Agent, dir string) core.Finding
	Data       core.DataDir
	Log        *slog.Logger

	Token string
	Host  string // the name that it was told to listen on
	Owner string // the name on comments that give none
	NoCLI bool   // no AI CLI was found, so the pages say how to get one

	// Followed, if set, is told of each issue that someone starts to follow. Its error is the answer.
	Followed func(*store.Issue) error
}

// Server answers the dashboard's requests.
type Server struct {
	Options
	db        *store.Store
	index     *store.Index
	session   *http.Cookie
	health    healthCache
	meter     *meter
	templates func() *template.Template
	serving   sync.RWMutex // read-locked by each request
}

// New returns a Server. It starts nothing.
func New(o Options) (*Server, error) {
	db := o.Desk.Store
	meter, err := newMeter(db)
	s := &Server{Options: o, db: db, index: &store.Index{Store: db}, session: sessionOf(o.Token), meter: meter}
	s.templates = sync.OnceValue(s.parseTemplates)
	return s, err
}

const (
	requestTime  = 30 * time.Second
	transferTime = 10 * time.Minute // for files, and what else may rightly be slow
	closingTime  = 500 * time.Millisecond
	indexAfter   = 30 * time.Second
)

// Serve answers on the listener until ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) {
	server := &http.Server{
		Handler:           s.Handler(),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ErrorLog:          slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: requestTime, WriteTimeout: requestTime, IdleTimeout: time.Minute,
		MaxHeaderBytes: 64 << 10,
	}
	var wg sync.WaitGroup
	wg.Go(func() {
		if err := server.Serve(listener); ctx.Err() == nil {
			s.Log.Error("the dashboard has stopped answering", "error", err)
		}
	})
	<-ctx.Done()
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), closingTime)
	defer cancel()
	if server.Shutdown(closing) != nil {
		server.Close()
	}
	wg.Wait()
	s.serving.Lock()
	defer s.serving.Unlock()
}

// KeepIndexed indexes comments a while after they are written, so that a search has little to catch up on.
func (s *Server) KeepIndexed(ctx context.Context) {
	changes := s.db.Watch(store.IssueChanged)
	defer changes.Close()
	for lane.Sleep(ctx, indexAfter) {
		changes.Take()
		lane.Persist(ctx, s.Log, "indexing for search", func() error { return s.index.CatchUp(ctx) })
		lane.SleepUntil(ctx, time.Time{}, changes.C)
	}
}

// Handler returns all routes, behind their guards.
func (s *Server) Handler() http.Handler {
	// The routes are built at the first request: most of the time, nobody is looking.
	routes := sync.OnceValue(s.routes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.serving.RLock()
		defer s.serving.RUnlock()
		s.guard(w, r, routes())
	})
}

func (s *Server) routes() http.Handler {
	const (
		workspace = "/workspaces/{workspace}"
		issue     = workspace + "/issues/{number}"
		schedule  = workspace + "/schedules/{number}"
	)
	mux := http.NewServeMux()
	for pattern, handle := range map[string]handler{
		"GET /{$}":                            page(s, "issues", s.issuesPage),
		"GET " + issue:                        page(s, "issue", s.issuePage),
		"GET " + issue + "/diff":              page(s, "diff", s.diffPage),
		"GET /runs/{id}":                      page(s, "run", s.runPage),
		"GET /schedules":                      page(s, "schedules", s.schedulesPage),
		"GET " + workspace + "/schedules/new": page(s, "schedule", s.newSchedulePage),
		"GET " + schedule:                     page(s, "schedule", s.schedulePage),
		"GET /agents":                         page(s, "agents", s.agentsPage),
		"GET " + workspace + "/agents/{agent}/check": page(s, "check", s.checkAgent),
		"GET /usage":       page(s, "usage", s.usagePage),
		"GET /connections": page(s, "connections", s.connectionsPage),

		"GET /api/workspaces":                       answer(s.workspaces),
		"GET /api/issues":                           answer(s.issues),
		"GET /api/events":                           s.allEvents,
		"POST /api" + workspace + "/issues":         answer(s.submit),
		"POST /api" + workspace + "/issues/preview": answer(s.preview),
		"GET /api" + issue:                          answer(s.thread),
		"GET /api" + issue + "/events":              s.issueEvents,
		"GET /api" + issue + "/diff":                s.patch,
		"POST /api" + issue + "/comments":           answer(s.submit),
		"POST /api" + issue + "/comments/preview":   answer(s.preview),
		"POST /api" + issue + "/actions":            answer(s.act),
		"GET /api/entries/{id}":                     s.entryText,
		"GET /api/attachments/{id}":                 s.attachment,
		"GET /api/uploads/{id}":                     s.upload,
		"GET /api/runs/{id}":                        answer(s.runStatus),
		"GET /api/runs/{id}/log":                    s.runLog,
		"GET /api/runs/{id}/events":                 s.runEvents,

		"GET /api" + workspace + "/schedules":          answer(s.schedules),
		"POST /api" + workspace + "/schedules":         answer(s.addSchedule),
		"POST /api" + workspace + "/schedules/preview": answer(s.previewSchedule),
		"GET /api" + schedule:                          answer(s.schedule),
		"PATCH /api" + schedule:                        answer(s.editSchedule),
		"DELETE /api" + schedule:                       answer(s.removeSchedule),
		"POST /api" + schedule + "/{verb}":             answer(s.steerSchedule),

		"GET /metrics":       s.metrics,
		"GET /healthz":       s.healthz,
		"GET /assets/{name}": serveAsset,
		"/":                  func(http.ResponseWriter, *http.Request) error { return errNotFound },
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := handle(w, r); err != nil {
				s.fail(w, r, err)
			}
		})
	}
	return mux
}
