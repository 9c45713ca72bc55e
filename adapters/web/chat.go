package web

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"baton/core"
	"baton/core/intake"
	"baton/store"
)

// Chat is the dashboard as a chat platform. Its pages read the outbox itself,
// so a post is shown once it is stored, and sending it again shows nothing twice.
type Chat struct {
	Data  core.DataDir
	Store *store.Store
}

func (Chat) Platform() core.Platform      { return core.Web }
func (Chat) Verify(context.Context) error { return nil }

// Run hands nothing over: comments come in by intake's Submit.
func (Chat) Run(ctx context.Context, inbox core.Inbox) {
	inbox.Connected(core.Web)
	<-ctx.Done()
}

func (Chat) Split(markdown string) []string {
	if strings.TrimSpace(markdown) == "" {
		return nil
	}
	return []string{markdown}
}

func (Chat) Post(_ context.Context, p core.Post) (core.Receipt, error) {
	return core.Receipt{Thread: cmp.Or(p.Thread.ID, core.ThreadID(p.Key)), Message: core.MessageID(p.Key)}, nil
}

func (c Chat) Find(ctx context.Context, p core.Post) (core.Receipt, bool, error) {
	receipt, err := c.Post(ctx, p)
	return receipt, true, err
}

func (Chat) Edit(context.Context, core.MessageID, core.Post) error            { return nil }
func (Chat) History(context.Context, core.Thread) ([]core.Message, error)     { return nil, nil }
func (Chat) Missed(context.Context, core.Gap, func(core.Message) error) error { return nil }
func (Chat) Link(core.Thread) string                                          { return "" }

func (Chat) Reread(context.Context, core.Rereading) (core.Revisions, error) {
	return core.Revisions{}, nil
}

// Who knows nobody: the dashboard's one user is baton's owner.
func (Chat) Who(_ context.Context, _ core.ChannelID, id core.UserID) (core.Author, error) {
	return core.Author{ID: id}, nil
}

func (c Chat) Download(_ context.Context, a core.Attachment, w io.Writer) error {
	file, err := c.open(a.Ref)
	if errors.Is(err, os.ErrNotExist) {
		return &core.ChatError{Outcome: core.Refused, Err: errors.New("it is no longer kept, so attach it again")}
	} else if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

func (c Chat) open(ref string) (io.ReadSeekCloser, error) {
	return c.Store.OpenCopy(filepath.Join(intake.Spool(c.Data), filepath.Join("/", ref))) // from the root, ".." leads nowhere
}

// keep puts a file into the spool, for good: its comment is about to be acknowledged.
func (c Chat) keep(name string, from io.Reader) (a core.Attachment, err error) {
	a = core.Attachment{Name: name, Ref: intake.SpoolRef(name)}
	path := filepath.Join(intake.Spool(c.Data), a.Ref)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return a, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return a, err
	}
	a.Size, err = io.Copy(file, io.LimitReader(from, core.MaxAttachmentBytes+1))
	return a, errors.Join(err, file.Sync(), file.Close(), c.Store.Copy(file.Name()))
}

func (c Chat) discard(files []core.Attachment) {
	for _, a := range files {
		path := filepath.Join(intake.Spool(c.Data), a.Ref)
		os.Remove(path)
		os.Remove(filepath.Dir(path))
	}
}
