// Package fakechat is what the fake chat services have in common, so that one
// test can run against each of them.
package fakechat

import (
	"time"

	"baton/core"
)

// Service is a fake chat platform on loopback, seen from the people's side.
// It is safe for concurrent use. What people do while baton is not connected
// is kept as the real service would keep it.
//
// Text is given as a person types it, and the fake encodes it as the real
// client does: "@baton" becomes a mention of the bot, and so on.
type Service interface {
	Platform() core.Platform
	APIURL() string
	Env() []string // the tokens, as NAME=value
	Close()

	NewChannel() core.ChannelID // with the bot in it
	NewPerson(name string) core.UserID
	NewGuest(name string) core.UserID // from outside the team, where the platform has that
	NewBot(name string) core.UserID
	NewGroup(name string, members ...core.UserID) core.UserID // a user group or a role

	Say(by core.UserID, in core.ChannelID, text string, files ...core.File) Sent
	SayRaw(by core.UserID, in core.ChannelID, wire string) Sent // as the platform delivers it
	SayDirect(by core.UserID, text string) Sent
	Reply(by core.UserID, in core.Thread, text string, files ...core.File) Sent
	Edit(m Sent, text string)
	Delete(m Sent)
	// Backdate makes the messages sent from now on that much older; 0 ends it.
	Backdate(age time.Duration)

	// Press and Command wait for baton's answer. They fail if baton does not
	// acknowledge within the platform's three seconds.
	Press(by core.UserID, in core.Thread, button core.Button) (Answer, error)
	// Command takes a name such as "schedule add". A platform that has only
	// text joins the options' values with spaces, with "@" before an agent.
	Command(by core.UserID, in core.ChannelID, name string, options ...core.Option) (Answer, error)

	// Posts returns what baton has posted in a thread, oldest first, as it reads now.
	Posts(in core.Thread) []Posted
	// Opened returns the threads whose first message is baton's, oldest first.
	Opened(in core.ChannelID) []core.Thread
	// Pings returns everyone whom baton has notified: ids, "everyone", "here" or "channel".
	Pings() []string
	// Violations returns baton's requests that the real service would have
	// refused as malformed, or silently mangled. A test expects none.
	Violations() []string
	// Changed is closed at the next change of anything that these methods report.
	Changed() <-chan struct{}

	Connections() int // sockets that are open and ready for events
	Connects() int    // sockets ever opened
	Unacked() int     // events sent and not yet acknowledged; 0 where there are no acknowledgements

	DropSockets()
	GoDeaf()                 // the open sockets stay open and send nothing more, not even pings
	Redeliver(m Sent)        // sends the event again, and its twin if the platform has one
	FailPosts(next ...Fault) // one fault for each of baton's next posts
	// Misbehave gives each later request and event, at that rate, a fault, a
	// repeat or a dropped socket. A rate of 0 ends it.
	Misbehave(seed uint64, rate float64)
	CloseThread(t core.Thread) // posts there are refused for good
	RevokeToken()
}

// Sent is a message by a person or another bot.
type Sent struct {
	Thread core.Thread
	ID     core.MessageID
}

// Posted is a message by baton.
type Posted struct {
	ID      core.MessageID
	Sender  string // the name that people see: an agent's, or "baton"
	Text    string // as people read it: no escapes, invisible characters or read-back markers
	Buttons []core.Button
	File    *core.File
	Edits   int
}

// Answer is baton's reply to a command or a press. Text is empty if none is shown.
type Answer struct {
	Text    string
	Public  bool
	Buttons []core.Button
}

// Fault is one way for a request to go wrong.
type Fault int

const (
	NoFault     Fault = iota
	RateLimited       // 429, with the shortest wait that the platform can ask for
	ServerError       // a 5xx, and nothing is stored
	LandedError       // stored, then a 5xx
	LandedLost        // stored, then the connection drops without an answer
)
