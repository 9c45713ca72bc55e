package outbox

import (
	"testing"
	"time"

	"baton/core"
	"baton/store"
)

func TestStatus(t *testing.T) {
	now := time.Date(2027, 3, 1, 14, 10, 0, 0, time.UTC)
	ago := func(d time.Duration) store.Time { return store.At(now.Add(-d)) }
	done := func(agent string, took time.Duration, cost *float64, tokens int64) *store.Run {
		return &store.Run{Agent: agent, State: core.Succeeded, StartedAt: ago(took), EndedAt: ago(0), CostUSD: cost, OutputTokens: tokens}
	}
	for _, tt := range []struct {
		name  string
		runs  []*store.Run
		want  string
		final bool
	}{
		{"finished", []*store.Run{done("Backend", 72*time.Second, new(0.2), 1), done("QA", 40*time.Second, new(0.11), 1)}, "#42 · Backend ✓ 1m12s → QA ✓ 40s · $0.31", true},
		{"unknown is not free", []*store.Run{done("QA", time.Minute, nil, 9)}, "#42 · QA ✓ 1m · cost unknown", true},
		{"partly unknown", []*store.Run{done("A", time.Hour, new(0.001), 1), done("B", 0, nil, 9)}, "#42 · A ✓ 1h → B ✓ 0s · <$0.01 + unknown", true},
		{"ten silent minutes", []*store.Run{{Agent: "QA", State: core.Running, StartedAt: ago(10 * time.Minute)}}, "#42 · QA ⏳ working 10m", false},
		{"usage limit", []*store.Run{{Agent: "QA", State: core.Queued, Failure: core.UsageLimit, NotBefore: ago(-170 * time.Minute)}}, "#42 · QA ⏸ waiting until 17:00 UTC (usage limit)", false},
		{"in the queue", []*store.Run{{Agent: "A", State: core.Queued, Ready: true}, {Agent: "B", State: core.Queued}}, "#42 · A queued (place 3) → B queued", false},
		{"held", []*store.Run{{Agent: "A", State: core.Held}}, "#42 · A ⏸ waits for a person", true},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got := writeStatus(42, tt.runs, 3, now); got.text != tt.want || got.final() != tt.final {
				t.Errorf("got %q (final: %t), want %q", got.text, got.final(), tt.want)
			}
		})
	}
}
