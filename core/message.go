package core

import "time"

// Platform names a chat service.
type Platform string

const (
	Slack   Platform = "slack"
	Discord Platform = "discord"
	Web     Platform = "web"
)

// Ids are the platform's own. Only adapters parse them.
type (
	ChannelID string
	ThreadID  string
	MessageID string
	UserID    string
)

// Channel is a place that holds threads. On Discord it is the thread's parent.
type Channel struct {
	Platform Platform
	ID       ChannelID
}

// Thread is one conversation. A message at channel level belongs to the thread
// that it would open. Where a direct conversation has no threads, all of it is one.
type Thread struct {
	Channel Channel
	ID      ThreadID
	Direct  bool // a one-to-one conversation with baton
}

// Author is whoever wrote a message, gave a command or pressed a button.
type Author struct {
	ID     UserID
	Name   string
	Bot    bool     // another bot or a webhook
	Member bool     // known to be one of the team's own people, not a guest or an outsider
	Groups []UserID // user groups or roles that the author is in
	Owner  bool     // proved access to baton's own machine, so is allowed everywhere
}

// Message is one chat message by anyone but baton.
type Message struct {
	Thread   Thread
	ID       MessageID // unique within Thread.Channel; those of one millisecond sort in the order sent
	Opens    bool      // nothing in the thread comes before it
	Author   Author
	Text     Text
	Files    []Attachment
	SentAt   time.Time
	EditedAt time.Time // zero unless the author changed it
}

// Attachment is a file on a message.
type Attachment struct {
	Name string // as the sender chose it: not safe as a path
	Size int64
	Ref  string // whatever Chat.Download needs to fetch it, days later too
}
