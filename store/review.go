package store

import "baton/core"

// ChatComment is a comment that has its original in a chat, without its text.
type ChatComment struct {
	Place
	Message  core.MessageID
	AuthorID core.UserID
	EditedAt Time
}

// ChatComments returns the standing comments of the workspaces' issues on a platform that were
// worked on since a time: the latest issue first, and within each the oldest comment.
func (q Queries) ChatComments(workspaces []string, p core.Platform, since Time) ([]ChatComment, error) {
	return value[[]ChatComment](q.db.Raw(`SELECT i.platform, i.channel, i.thread, i.direct, c.message, c.author_id, c.edited_at
		FROM issues i JOIN comments c ON c.issue_id = i.id AND c.platform = i.platform AND c.channel = i.channel
		WHERE i.workspace IN ? AND i.status IN ('working', 'waiting', 'open', 'done') AND i.active_at >= ?
		AND i.platform = ? AND i.thread <> '' AND c.message <> '' AND NOT c.deleted
		ORDER BY i.active_at DESC, i.id DESC, c.sent_at, c.id`, workspaces, since, p))
}

// DirectChannels returns, for each person who has ever opened an issue in a direct conversation, its channel.
func (q Queries) DirectChannels(p core.Platform) (map[core.UserID]core.ChannelID, error) {
	rows, err := value[[]ChatComment](q.db.Raw(`SELECT DISTINCT i.channel, c.author_id FROM issues i
		JOIN comments c ON c.id = (SELECT MIN(id + 0) FROM comments WHERE issue_id = i.id) AND c.platform = i.platform
		WHERE i.direct AND i.platform = ?`, p))
	channels := map[core.UserID]core.ChannelID{}
	for _, row := range rows {
		channels[row.AuthorID] = row.Channel
	}
	return channels, err
}
