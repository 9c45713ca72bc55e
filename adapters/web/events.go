package web

import (
	"io"
	"net/http"
	"os"
	"slices"
	"time"

	"baton/core"
	"baton/core/lane"
	"baton/store"
)

const (
	eventGap   = 50 * time.Millisecond // folds a burst of changes into one event
	keepAlive  = 25 * time.Second
	logLookGap = 300 * time.Millisecond
)

// stream sends an event at once, and another whenever changed reports true. It
// asks about each batch of changed issues, and with none after each pause.
// An event says only that there is something to read, so a slow client has no backlog.
func (s *Server) stream(w http.ResponseWriter, r *http.Request, pause func() time.Duration, changed func(issues []int64) bool) error {
	watcher := s.db.Watch(store.IssueChanged)
	defer watcher.Close()
	w.Header().Set("Content-Type", "text/event-stream")
	connection := http.NewResponseController(w)
	var sent time.Time
	send := func(text string) bool {
		sent = time.Now()
		_ = connection.SetWriteDeadline(sent.Add(requestTime)) // without it, the write fails
		_, err := io.WriteString(w, text)
		return err == nil && connection.Flush() == nil
	}
	ctx := r.Context()
	for open := send("retry: 1000\ndata: changed\n\n"); open && lane.SleepUntil(ctx, time.Now().Add(pause()), watcher.C); {
		if changed(watcher.Take()) {
			open = send("data: changed\n\n") && lane.Sleep(ctx, eventGap)
		} else if time.Since(sent) >= keepAlive {
			open = send(":\n\n")
		}
	}
	return nil
}

func idle() time.Duration { return keepAlive }

func (s *Server) allEvents(w http.ResponseWriter, r *http.Request) error {
	return s.stream(w, r, idle, func(issues []int64) bool { return len(issues) > 0 })
}

func (s *Server) issueEvents(w http.ResponseWriter, r *http.Request) error {
	row, err := s.issueAt(r)
	if err == nil && s.Followed != nil {
		err = s.Followed(row)
	}
	if err != nil {
		return err
	}
	return s.stream(w, r, idle, func(issues []int64) bool { return slices.Contains(issues, int64(row.ID)) })
}

// runEvents looks at the log's size while the run is under way, so that the run need tell nobody.
func (s *Server) runEvents(w http.ResponseWriter, r *http.Request) error {
	run, err := s.runAt(r)
	if err != nil {
		return err
	}
	var size int64
	pause := func() time.Duration {
		if s.db.Shared() {
			return keepAlive // there, the log's growth is announced
		}
		if now, _ := s.db.Run(run.ID); now != nil && now.State == core.Running {
			return logLookGap
		}
		return keepAlive
	}
	return s.stream(w, r, pause, func(issues []int64) bool {
		before := size
		if info, err := os.Stat(s.Data.Log(run.ID)); err == nil {
			size = info.Size()
		}
		return size != before || slices.Contains(issues, int64(run.IssueID))
	})
}
