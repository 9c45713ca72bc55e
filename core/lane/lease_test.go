package lane

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestALeaseStopsItsWorkAndNeverComesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		lease := NewLease(began.Add(time.Minute))
		time.Sleep(59 * time.Second)
		if !lease.Extend(began.Add(2 * time.Minute)) {
			t.Error("it could not be extended in time")
		}
		lease.During(t.Context(), func(ctx context.Context) { <-ctx.Done() })
		if worked := time.Since(began); worked != 2*time.Minute {
			t.Errorf("its work was stopped after %v", worked)
		}
		if lease.Extend(began.Add(time.Hour)) || lease.Held() {
			t.Error("it came back")
		}
	})
}
