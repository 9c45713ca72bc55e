package schedule

import (
	"context"
	"slices"
	"time"

	"baton/core"
	"baton/store"
)

// lookUpFor is the longest that a due schedule, and those behind it, wait for a platform.
const lookUpFor = 5 * time.Second

// standing returns s's owner as the platform knows them now. That matters for
// one who is allowed as a member or through a group, and may have left either.
// If the platform cannot say, they are as they were.
func (c *Clock) standing(ctx context.Context, s *store.Schedule) core.Author {
	owner, chat, w := s.Owner, c.Chats[s.OwnerPlatform], c.Desk.Team().Workspace(s.Workspace)
	if chat == nil || w == nil || owner.Owner || slices.Contains(w.Users, owner.ID) {
		return owner
	}
	in := s.Channel
	if s.Direct || s.Platform != s.OwnerPlatform {
		at := slices.IndexFunc(w.Channels, func(c core.Channel) bool { return c.Platform == s.OwnerPlatform })
		if at < 0 {
			return owner
		}
		in = w.Channels[at].ID
	}
	ctx, cancel := context.WithTimeout(ctx, lookUpFor)
	defer cancel()
	now, err := chat.Who(ctx, in, owner.ID)
	if err != nil {
		c.Log.Warn("a schedule's owner could not be looked up", "workspace", s.Workspace, "schedule", s.Number, "cause", err)
		return owner
	}
	owner.Member, owner.Groups = now.Member, now.Groups
	return owner
}
