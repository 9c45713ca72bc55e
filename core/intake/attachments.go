package intake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"baton/core"
	"baton/core/issue"
	"baton/core/markdown"
	"baton/store"
)

const (
	mostAttachments = 20 // fetched for one call
	longestFileName = 120
)

var (
	errTooLarge = &core.ChatError{Outcome: core.Refused, Err: fmt.Errorf("it is over the limit of %d MB", core.MaxAttachmentBytes>>20)}
	errTooMany  = fmt.Errorf("only %d files are fetched for a call", mostAttachments)
)

func (in *Intake) fetchFiles(ctx context.Context, row *store.Issue) error {
	files, err := in.desk.Store.UnfetchedAttachments(row.ID)
	if err != nil {
		return err
	}
	var problems []string
	for n, a := range files {
		err := errTooMany
		if n < mostAttachments {
			err = fetch(ctx, func() error { return in.download(ctx, row, a) })
		}
		if err == nil {
			continue
		}
		if a.Problem = err.Error(); n <= mostAttachments {
			problems = append(problems, fmt.Sprintf("The agents will not get %s: %s.", markdown.Code(markdown.Line(a.Name, longestFileName)),
				markdown.Escape(strings.TrimSuffix(a.Problem, "."))))
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return in.desk.On(row.ID, func(i *issue.Issue) error {
		for _, a := range files {
			i.Tx().SaveAttachment(a)
		}
		if len(problems) > 0 {
			i.Say(strings.Join(problems, "\n"))
		}
		left, err := i.Tx().UnfetchedAttachments(i.ID)
		i.NeedsFiles = len(left) > 0
		return err
	})
}

// download saves an attachment and sets its Path.
func (in *Intake) download(ctx context.Context, row *store.Issue, a *store.Attachment) error {
	chat := in.chats[a.Platform]
	switch {
	case chat == nil:
		return &core.ChatError{Outcome: core.Refused, Err: fmt.Errorf("baton is not connected to %s", a.Platform)}
	case a.Size > core.MaxAttachmentBytes:
		return errTooLarge
	}
	path := in.data.Attachment(row.Workspace, row.Number, a.ID, fileName(a.Name))
	file, err := in.data.CreateShared(path)
	if err != nil {
		return err
	}
	out := &cappedWriter{w: file, left: core.MaxAttachmentBytes}
	if err = chat.Download(ctx, core.Attachment{Name: a.Name, Size: a.Size, Ref: a.Ref}, out); err == nil {
		err = in.desk.Store.PutCopy(path, io.NewSectionReader(file, 0, core.MaxAttachmentBytes))
	}
	if err = errors.Join(err, file.Close()); out.left < 0 {
		err = errTooLarge
	}
	if err != nil {
		os.Remove(path)
		return err
	}
	a.Path = path
	return nil
}

// fileName makes a sender's name for a file into one plain element of a path.
func fileName(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.L, unicode.M, unicode.N) || strings.ContainsRune("._- ", r) {
			return r
		}
		return '_'
	}, name)
	if extension := filepath.Ext(name); len(name) > longestFileName {
		name = markdown.Head(name, longestFileName) + markdown.Head(extension, 16)
	}
	if strings.Trim(name, ". ") == "" {
		return "file"
	}
	return name
}

type cappedWriter struct {
	w    io.Writer
	left int
}

func (c *cappedWriter) Write(p []byte) (int, error) {
	if c.left -= len(p); c.left < 0 {
		return 0, errTooLarge
	}
	return c.w.Write(p)
}
