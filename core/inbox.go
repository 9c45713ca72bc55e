package core

import "context"

// Inbox takes what happens on a platform. It is safe for concurrent use and
// never waits for a chat API.
type Inbox interface {
	// Receive takes a new or edited message, and returns nil once it is stored
	// or found to be of no concern. Only then may the event be acknowledged.
	// A repeat is harmless.
	Receive(ctx context.Context, m Message) error

	// Delete takes the deletion of a message, on the same terms as Receive.
	Delete(ctx context.Context, channel Channel, id MessageID) error

	// Press and Command answer at once; a failure is put into the reply's words.
	Press(ctx context.Context, p Press) Reply
	Command(ctx context.Context, c Command) Reply

	// Complete suggests at most 25 values for the named option of a command
	// that is still being typed.
	Complete(ctx context.Context, c Command, option string) []Suggestion

	// Connected says that events may have been missed until now. The adapter
	// calls it on each new connection, before the first event, and whenever it
	// had to let an event go.
	Connected(p Platform)

	// Disconnected says why there is no connection, in words fit for the operator.
	Disconnected(p Platform, cause error)
}

// Origin is who acted, and where.
type Origin struct {
	Channel Channel
	Direct  bool
	Author  Author
}

// Press is a click on a Button.
type Press struct {
	Origin
	Action string
}

// Command is one use of /baton. A platform that has only text sends Line;
// one that has native options sends Name and Options.
type Command struct {
	Origin
	Line    Text   // all that follows "/baton"
	Name    string // "schedule add"
	Options []Option
}

// Option is one named argument of a command.
type Option struct{ Name, Value string }

// Suggestion is one row of an autocomplete list.
type Suggestion struct{ Label, Value string }

// Reply answers a command or a press. One without Text shows nothing.
type Reply struct {
	Text    string     // Markdown; the adapter splits it if need be
	Public  bool       // for the whole channel, not only the person who asked
	Replace bool       // takes the place of the private reply whose button was pressed
	Rows    [][]Button // at most five rows of five
}

// CommandSpec describes a command to a platform that registers them.
type CommandSpec struct {
	Name    string // one word, or a group and a word: "schedule add"
	Help    string
	Options []OptionSpec
}

// OptionSpec describes one string option of a command.
type OptionSpec struct {
	Name     string
	Help     string
	Required bool
	Complete bool     // values come from Inbox.Complete
	Choices  []string // or are fixed
}
