// Package core holds baton's words as types, and the four interfaces that
// join it to the outside: Chat, Inbox, Runtime and Workspaces.
// It imports nothing of ours.
package core

// Limits on input. Anything larger is refused, or for an answer cut, with a note.
const (
	MaxMessageBytes    = 1 << 20
	MaxAnswerBytes     = 10 << 20
	MaxAttachmentBytes = 50 << 20
	MaxQueuedRuns      = 1000 // per workspace
)
