package worker

import (
	"bufio"
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"baton/core"
	"baton/core/markdown"
	"baton/core/prompt"
	"baton/store"
)

const transcriptPage = 20 // comments in memory at a time

// prompt gathers what the agent has not seen in its conversation, and writes its prompt.
func (j *job) prompt(in store.Conversation) (string, error) {
	t := prompt.Turn{
		Workspace: j.workspace, Agent: j.agent, Issue: j.issue.Ref(),
		Resumed: in.CLIID != "", Again: j.run.Starts > 1, Quiet: j.issue.Quiet,
	}
	if writes(j.agent) {
		t.OutDir = j.outDir()
	}
	unseen, whole, err := j.unseen(in)
	if err != nil {
		return "", err
	}
	// Calls from before this run's own were answered by earlier runs.
	call := slices.IndexFunc(unseen, func(c *store.Comment) bool { return c.ID == j.run.CommentID })
	for _, c := range unseen {
		comment, err := j.promptComment(c)
		if err != nil {
			return "", err
		}
		open := t.Resumed || c.ID >= j.run.CommentID || call >= 0 && c.Follows(unseen[call])
		comment.Calls = open && slices.Contains(c.Called, j.agent.Name)
		t.Comments = append(t.Comments, comment)
	}
	if !whole {
		if t.Transcript, t.Opening, err = j.writeTranscript(); err != nil {
			return "", err
		}
		if t.Resumed || t.Opening.SentAt.Equal(t.Comments[0].SentAt) && t.Opening.Author == t.Comments[0].Author {
			t.Opening = nil
		}
	}
	return prompt.Write(t), nil
}

// unseen returns as many of the newest unseen comments as a prompt holds, oldest first.
func (j *job) unseen(in store.Conversation) (comments []*store.Comment, whole bool, err error) {
	db := j.pool.Desk.Store
	room, whole, hasCall := prompt.MaxThreadBytes, true, false
	err = db.EachChange(j.issue.ID, in.SeenSeq, j.run.SeenSeq, func(c *store.Comment) bool {
		if in.CLIID != "" && c.Kind == core.ByAgent && c.Author == j.agent.Name {
			return true // it remembers its own words
		}
		room -= c.Size
		if whole = room >= 0 && len(comments) < prompt.MaxComments; whole || len(comments) == 0 {
			comments, hasCall = append(comments, c), hasCall || c.ID == j.run.CommentID
		}
		return whole
	})
	// However much came after the call, the call is what the agent must read.
	if err == nil && !whole && !hasCall {
		var call *store.Comment
		if call, err = db.Comment(j.run.CommentID); call != nil {
			call.Body = markdown.Head(call.Body, prompt.MaxThreadBytes/2)
			comments = append(comments, call)
		}
	}
	slices.SortFunc(comments, asWritten)
	return comments, whole, err
}

// asWritten orders comments, which may have been stored in any order.
func asWritten(a, b *store.Comment) int {
	if a.SentAt == b.SentAt && a.Platform == b.Platform && a.Platform != core.Web && a.Message != b.Message {
		return cmp.Compare(a.Message, b.Message)
	}
	return cmp.Or(cmp.Compare(a.SentAt, b.SentAt), cmp.Compare(a.ID, b.ID))
}

func (j *job) promptComment(c *store.Comment) (prompt.Comment, error) {
	comment := prompt.Comment{Author: c.Author, Kind: c.Kind, SentAt: c.SentAt.Time().In(j.zone), Edited: c.EditedAt != 0, Body: c.Body}
	attachments, err := j.pool.Desk.Store.Attachments(c)
	for _, a := range attachments {
		path, err := j.bring(a)
		if err != nil {
			return comment, err
		}
		comment.Files = append(comment.Files, prompt.File{Name: a.Name, Path: path, Problem: a.Problem})
	}
	return comment, err
}

func (j *job) transcript() string {
	return filepath.Join(j.pool.Data.IssueFiles(j.workspace.Name, j.issue.Number), "transcript.txt")
}

// writeTranscript saves the whole thread where the agent can read it, and returns that path and the opening comment.
func (j *job) writeTranscript() (path string, opening *prompt.Comment, err error) {
	defer j.pool.folders.lock(j.issue.ID)()
	path = j.transcript()
	file, err := j.pool.Data.CreateShared(path)
	if err != nil {
		return "", nil, err
	}
	out := bufio.NewWriter(file)
	defer func() { err = errors.Join(err, out.Flush(), file.Close()) }()

	opening = &prompt.Comment{}
	for last := (*store.Comment)(nil); ; {
		page, err := j.pool.Desk.Store.CommentsAfter(j.issue.ID, last, transcriptPage)
		if err != nil || len(page) == 0 {
			return path, opening, err
		}
		for _, c := range page {
			comment, err := j.promptComment(c)
			if err != nil {
				return "", nil, err
			}
			if last == nil {
				*opening = comment
			}
			last = c
			if _, err := out.WriteString(prompt.Render(comment) + "\n\n"); err != nil {
				return "", nil, err
			}
		}
	}
}
