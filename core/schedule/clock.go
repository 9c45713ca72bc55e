// Package schedule opens issues when they are due.
package schedule

import (
	"context"
	"log/slog"

	"baton/core/issue"
)

// Clock fires schedules.
type Clock struct {
	Desk *issue.Desk
	Log  *slog.Logger
}

// Run fires schedules until ctx ends.
func (c *Clock) Run(ctx context.Context) { <-ctx.Done() }
