package core

import (
	"context"
	"io"
	"time"
)

// Chat is one chat platform. Its methods are safe for concurrent use, and all
// but Run work whether or not Run is connected. None of them retries or waits
// out a rate limit, except Missed, Reread and History between pages: they
// return a *ChatError, and the caller does the waiting.
type Chat interface {
	Platform() Platform

	// Verify checks the credentials once, at start-up. Refused stops baton;
	// any other error means that the platform is down for now.
	Verify(ctx context.Context) error

	// Run hands events to the inbox until ctx ends, and replaces a dead or
	// silent connection by itself. baton's own messages are never handed over.
	Run(ctx context.Context, inbox Inbox)

	// Split turns Markdown into the texts of one or more posts, each within the
	// platform's limit, shown properly there, and unable to ping anyone.
	Split(markdown string) []string

	// Post sends exactly one message.
	Post(ctx context.Context, p Post) (Receipt, error)

	// Edit replaces the text and the buttons of a post that had no Sender.
	Edit(ctx context.Context, id MessageID, p Post) error

	// Find looks for a post whose outcome is unknown, by its Key. It reports
	// false only after a complete read of all that was posted after p.Since.
	Find(ctx context.Context, p Post) (Receipt, bool, error)

	// History returns the messages of a thread, oldest first, the opening one
	// included and baton's own left out. A very long thread may lack its middle.
	History(ctx context.Context, t Thread) ([]Message, error)

	// Missed hands over every message of the gap, oldest first within a thread.
	// It may repeat messages. A channel that is gone or closed to baton is
	// logged and passed over; nil means that all the rest was read.
	Missed(ctx context.Context, gap Gap, receive func(Message) error) error

	// Reread says what has become of a thread's stored messages. What it
	// returns beside an error is true too.
	Reread(ctx context.Context, r Rereading) (Revisions, error)

	// Who says whether someone is still a Member where the channel is, and in which Groups.
	Who(ctx context.Context, in ChannelID, id UserID) (Author, error)

	// Download writes an attachment to w, which may refuse more at any point.
	Download(ctx context.Context, a Attachment, w io.Writer) error

	// Link returns the address at which a person can open the thread, without
	// a network call, or "" if it is not known yet.
	Link(t Thread) string
}

// Post is one message from baton.
type Post struct {
	Key     string    // unique to this post: at most 20 ASCII letters and digits
	Since   time.Time // no attempt to send it was made before this time
	Thread  Thread    // an empty ID opens a new thread in the channel, with this post
	Title   string    // the thread's name, where the platform has to make one
	Sender  string    // an agent's name, or "" for baton itself
	Text    string    // one of Split's results
	Buttons []Button  // at most 25
	File    *File
	Notify  UserID // the one person to ping, if any
}

// File is an upload. One that the platform finds too large is Refused.
type File struct {
	Name string
	Data []byte
}

// Button comes back as a Press with the same Action.
type Button struct {
	Label  string `json:"label"`  // at most 75 characters
	Action string `json:"action"` // at most 100 characters, unique in its message
}

// Receipt says where a post landed.
type Receipt struct {
	Thread  ThreadID
	Message MessageID
}

// Gap is a time during which baton may have missed messages.
type Gap struct {
	Since    time.Time
	Channels []ChannelID // read with all their threads; direct conversations are read too
	Threads  []Thread    // recently worked on: for those that the platform cannot list
	// Users are all the ids that the config lists, whatever they name, each with
	// its direct conversation if that is known: for a platform that cannot list those.
	Users map[UserID]ChannelID
}

// Rereading asks about messages that were stored before it began.
type Rereading struct {
	Thread Thread
	IDs    []MessageID          // the thread's, oldest first
	Stored map[MessageID]Stored // those, and the channel's others that a page may show in passing
	Pace   func() error         // called before each read, to leave room under the rate limits
}

// Stored is a message as baton last saw it.
type Stored struct {
	Author   UserID
	EditedAt time.Time // to the millisecond
}

// Outdated reports whether an edit at that time is news.
func (s Stored) Outdated(editedAt time.Time) bool {
	return editedAt.Truncate(time.Millisecond).After(s.EditedAt)
}

// Revisions answers a Rereading. A message in doubt is in none of the lists.
type Revisions struct {
	Present []MessageID
	Edited  []Message   // those of Present whose stored form is outdated
	Deleted []MessageID // proved to be, not merely hidden, expired or out of reach: they are erased
}

// Outcome says what became of a request that failed.
type Outcome int

const (
	Unknown Outcome = iota // it may have taken effect; any error but a *ChatError means this
	NotSent                // it had no effect, and may work later
	Refused                // it had no effect, and trying again cannot help
)

// ChatError is a failed request to a platform. Err is fit to show to people:
// it names the cause and, where there is one, the cure.
type ChatError struct {
	Outcome Outcome
	After   time.Duration // the wait that the platform asked for
	Err     error
}

func (e *ChatError) Error() string { return e.Err.Error() }
func (e *ChatError) Unwrap() error { return e.Err }
