package web

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"baton/adapters/web/api"
	"baton/core"
	"baton/core/intake"
	"baton/core/issue"
	"baton/core/markdown"
	"baton/core/route"
)

const (
	longestKey = 255
	mostFiles  = 10
	mostFields = 10
)

var controls = []core.Control{core.Stop, core.Retry, core.Continue, core.Finish, core.Why, core.Diff, core.Reset}

func isMultipart(r *http.Request) bool {
	return strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/form-data")
}

// submission reads a comment. With an error too, its files may need discarding.
func (s *Server) submission(r *http.Request) (sub intake.Submission, err error) {
	w, err := s.workspaceNamed(r.PathValue("workspace"))
	if err != nil {
		return sub, err
	}
	if r.PathValue("number") != "" {
		row, err := s.issueAt(r)
		if err != nil {
			return sub, err
		}
		sub.Number = row.Number
	}
	if sub.Key = r.Header.Get("Idempotency-Key"); len(sub.Key) > longestKey {
		return sub, api.Errorf(http.StatusBadRequest, "An idempotency key has at most %d bytes.", longestKey)
	}
	var m api.Message
	if isMultipart(r) {
		m, sub.Files, err = s.readForm(r)
	} else {
		m, err = decode[api.Message](r)
	}
	sub.Workspace, sub.Body, sub.Direct = w.Name, m.Body, m.Direct
	sub.Channel, sub.Author = core.ChannelID(strings.TrimSpace(string(m.Channel))), cmp.Or(strings.TrimSpace(m.Author), s.Owner)
	return sub, err
}

func (s *Server) readForm(r *http.Request) (m api.Message, files []core.Attachment, _ error) {
	broken := api.Errorf(http.StatusBadRequest, "The form is broken or was cut short. Send it again.")
	parts, err := r.MultipartReader()
	for n := 0; err == nil; n++ {
		part, err := parts.NextPart()
		switch {
		case err == io.EOF: //nolint:errorlint // a wrapped EOF is a form that was cut short
			return m, files, nil
		case err != nil:
			return m, files, broken
		case n == mostFiles+mostFields || part.FileName() != "" && len(files) == mostFiles:
			return m, files, api.Errorf(http.StatusRequestEntityTooLarge, "A comment takes at most %d files. Attach an archive instead.", mostFiles)
		case part.FileName() != "":
			file, err := Chat{s.Data, s.db}.keep(part.FileName(), part)
			files = append(files, file)
			if errors.Is(err, io.ErrUnexpectedEOF) {
				err = broken
			} else if file.Size > core.MaxAttachmentBytes {
				err = api.Errorf(http.StatusRequestEntityTooLarge, "%s is over the limit of %d MB.", markdown.Code(file.Name), core.MaxAttachmentBytes>>20)
			}
			if err != nil {
				return m, files, err
			}
			continue
		}
		value, err := io.ReadAll(io.LimitReader(part, core.MaxMessageBytes+1))
		if err != nil {
			return m, files, broken
		}
		if len(value) > core.MaxMessageBytes {
			return m, files, intake.ErrTooLong
		}
		switch text := string(value); part.FormName() {
		case "body":
			m.Body = strings.ReplaceAll(text, "\r\n", "\n") // browsers send each line break so
		case "author":
			m.Author = text
		case "channel":
			m.Channel = core.ChannelID(text)
		case "direct":
			m.Direct = strings.EqualFold(text, "true")
		default:
			return m, files, api.Errorf(http.StatusBadRequest, "The form takes body, author, channel, direct and files, not %s.", markdown.Code(part.FormName()))
		}
	}
	return m, files, broken
}

func (s *Server) submit(r *http.Request) (api.Accepted, error) {
	sub, err := s.submission(r)
	var done intake.Submitted
	if err == nil {
		done, err = s.Intake.Submit(sub)
	}
	if err != nil || done.Repeated {
		Chat{s.Data, s.db}.discard(sub.Files)
	}
	if err != nil {
		return api.Accepted{}, err
	}
	entry, err := s.commentEntry(done.Comment, nil)
	return api.Accepted{Issue: s.issueOf(done.Issue), Entry: entry, Repeated: done.Repeated}, err
}

type preview struct {
	Decision    core.Decision `json:"decision"`
	Explanation string        `json:"explanation"`
}

func (s *Server) preview(r *http.Request) (preview, error) {
	sub, err := s.submission(r)
	Chat{s.Data, s.db}.discard(sub.Files)
	if err != nil {
		return preview{}, err
	}
	text, d, err := s.Intake.Preview(sub)
	return preview{d, route.Explain(text.Body, d)}, err
}

// act presses a button or carries out a control. If there is nothing to do, that is a conflict.
func (s *Server) act(r *http.Request) (api.Issue, error) {
	row, err := s.issueAt(r)
	if err != nil {
		return api.Issue{}, err
	}
	act, err := decode[api.Act](r)
	if err != nil {
		return api.Issue{}, err
	}
	var whyNot string
	control := core.Control(strings.ToLower(string(act.Control)))
	switch action, ok := issue.ParseAction(act.Action); {
	case ok && action.Issue == row.ID:
		whyNot = s.Commands.Press(r.Context(), core.Press{Origin: s.origin(row.Workspace), Action: act.Action}).Text
	case slices.Contains(controls, control):
		err = s.Desk.On(row.ID, func(i *issue.Issue) (err error) {
			if whyNot = "This issue's workspace is no longer in the config."; i.Config != nil {
				whyNot, err = i.Steer(control, intake.Owner(s.Owner))
			}
			return err
		})
	default:
		err = api.Errorf(http.StatusBadRequest, "Give the action of one of this issue's buttons, or a control: stop, retry, continue, done, why, diff or reset.")
	}
	if whyNot != "" {
		err = api.Errorf(http.StatusConflict, "%s", whyNot)
	}
	if err == nil {
		row, err = s.issueAt(r)
	}
	if err != nil {
		return api.Issue{}, err
	}
	return s.issueOf(row), nil
}

func (s *Server) origin(workspace string) core.Origin {
	return core.Origin{Channel: core.Channel{Platform: core.Web, ID: core.ChannelID(workspace)}, Author: intake.Owner(s.Owner)}
}
