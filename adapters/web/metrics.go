package web

import (
	"bytes"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"baton/core"
	"baton/store"
)

const runsAtOnce = 500

var secondsBuckets = []float64{0.01, 0.1, 1, 5, 15, 60, 300, 900, 1800, 3600}

// meter counts the runs that have ended since baton started. It reads them
// when it is scraped, so a run does nothing for it.
type meter struct {
	sync.Mutex
	db         *store.Store
	set        *metrics.Set
	last       core.RunID   // the newest run seen
	unfinished []core.RunID // those seen that had not ended
}

func newMeter(db *store.Store) (m *meter, err error) {
	m = &meter{db: db, set: metrics.NewSet()}
	if m.last, err = db.LastRunID(); err == nil {
		m.unfinished, err = db.UnfinishedRunIDs()
	}
	return m, err
}

func (m *meter) catchUp() error {
	m.Lock()
	defer m.Unlock()
	var earlier []*store.Run
	for ids := range slices.Chunk(m.unfinished, runsAtOnce) {
		runs, err := m.db.RunsAmong(ids)
		if err != nil {
			return err
		}
		earlier = append(earlier, runs...)
	}
	m.unfinished = nil
	m.count(earlier)
	for {
		runs, err := m.db.RunsAfter(m.last, runsAtOnce)
		if m.count(runs); err != nil || len(runs) < runsAtOnce {
			return err
		}
	}
}

func (m *meter) count(runs []*store.Run) {
	for _, r := range runs {
		if m.last = max(m.last, r.ID); r.EndedAt == 0 {
			m.unfinished = append(m.unfinished, r.ID)
			continue
		}
		labels := fmt.Sprintf("workspace=%q,agent=%q", r.Workspace, r.Agent)
		m.set.GetOrCreateCounter(fmt.Sprintf("baton_runs_total{%s,outcome=%q}", labels, r.State)).Inc()
		if r.CostUSD != nil {
			m.set.GetOrCreateFloatCounter("baton_cost_usd_total{" + labels + "}").Add(*r.CostUSD)
		}
		observe := func(name string, from, to store.Time) {
			m.set.GetOrCreatePrometheusHistogramExt(name+"{"+labels+"}", secondsBuckets).Update(max(to.Time().Sub(from.Time()).Seconds(), 0))
		}
		if r.StartedAt != 0 {
			observe("baton_run_wait_seconds", r.QueuedAt, r.StartedAt)
			observe("baton_run_seconds", r.StartedAt, r.EndedAt)
		}
	}
}

func (s *Server) metrics(w http.ResponseWriter, _ *http.Request) error {
	backlog, err := s.db.Backlog()
	if err == nil {
		err = s.meter.catchUp()
	}
	if err != nil {
		return err
	}
	var out bytes.Buffer
	gauge := func(name string, value float64) { metrics.WriteGaugeFloat64(&out, name, value) }
	gauge("go_goroutines", float64(runtime.NumGoroutine()))
	gauge("baton_runs_queued", float64(backlog.Queued))
	gauge("baton_runs_running", float64(backlog.Running))
	gauge("baton_outbox_posts", float64(backlog.Posts))
	age := 0.0
	if backlog.OldestPost != 0 {
		age = time.Since(backlog.OldestPost.Time()).Seconds()
	}
	gauge("baton_outbox_oldest_seconds", age)
	for _, c := range s.connections() {
		if name := fmt.Sprintf("baton_connected{platform=%q}", c.Platform); c.Problem != "" {
			gauge(name, 0)
		} else if c.On {
			gauge(name, 1)
		}
	}
	s.meter.set.WritePrometheus(&out)
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = out.WriteTo(w)
	return nil
}
