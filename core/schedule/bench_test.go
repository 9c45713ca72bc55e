package schedule

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"
)

func eachSize(b *testing.B, bench func(*testing.B, *Clock)) {
	for _, n := range []int{10, 10_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			r := newRig(b)
			r.fillWith(n)
			bench(b, &Clock{Desk: r.Desk, Log: slog.New(slog.DiscardHandler)})
		})
	}
}

func BenchmarkNextDue(b *testing.B) {
	eachSize(b, func(b *testing.B, c *Clock) {
		for b.Loop() {
			if must(c.fireNext(b.Context(), time.Time{})).IsZero() {
				b.Fatal("nothing is due")
			}
		}
	})
}

// BenchmarkIdle reports the processor time of the whole process, for each second that the clock waits.
func BenchmarkIdle(b *testing.B) {
	eachSize(b, func(b *testing.B, c *Clock) {
		ctx, cancel := context.WithCancel(b.Context())
		var wg sync.WaitGroup
		defer wg.Wait()
		defer cancel()
		wg.Go(func() { c.Run(ctx) })
		time.Sleep(2 * time.Second) // it looks them all over once, at the start
		runtime.GC()

		before := processorTime(b)
		for b.Loop() {
			time.Sleep(time.Second)
		}
		b.ReportMetric(float64((processorTime(b)-before).Microseconds())/float64(b.N), "cpu-µs/s")
	})
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
