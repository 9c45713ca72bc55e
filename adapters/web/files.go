package web

import (
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"baton/adapters/web/api"
	"baton/core"
	"baton/core/markdown"
	"baton/store"
)

const (
	shownLog  = 128 << 10
	plainText = "text/plain; charset=utf-8"
)

var errGone = api.Errorf(http.StatusNotFound, "That file is not kept: nothing has been written to it yet, or it is older than `keep_files_for`.")

// imageType is "" for all but the images that can carry no script.
func imageType(name string) string {
	return map[string]string{
		".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif", ".webp": "image/webp",
	}[strings.ToLower(filepath.Ext(name))]
}

func serveText(w http.ResponseWriter, r *http.Request, text io.ReadSeeker) error {
	allowSlow(w)
	w.Header().Set("Content-Type", plainText)
	http.ServeContent(w, r, "", time.Time{}, text)
	return nil
}

// serveFile shows an image, and has anything else saved: it must not run as a page of ours.
func serveFile(w http.ResponseWriter, r *http.Request, name string, open func() (io.ReadSeekCloser, error)) error {
	file, err := open()
	if err != nil {
		return errGone
	}
	defer file.Close()
	if local, ok := file.(*os.File); ok {
		if info, err := local.Stat(); err != nil || !info.Mode().IsRegular() {
			return errGone
		}
	}
	kind, disposition := imageType(name), "inline"
	if kind == "" {
		kind, disposition = "application/octet-stream", "attachment"
	}
	allowSlow(w)
	w.Header().Set("Content-Type", kind)
	w.Header().Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": name}))
	http.ServeContent(w, r, "", time.Time{}, file)
	return nil
}

func (s *Server) attachment(w http.ResponseWriter, r *http.Request) error {
	a, err := found(s.db.Attachment(int64(number(r, "id"))))
	if err != nil {
		return err
	}
	row, err := found(s.db.Issue(a.IssueID))
	if err != nil {
		return err
	}
	return serveFile(w, r, a.Name, func() (io.ReadSeekCloser, error) {
		if a.Platform == core.Web {
			return Chat{s.Data, s.db}.open(a.Ref)
		}
		if s.db.Shared() {
			return s.db.OpenCopy(s.Data.Attachment(row.Workspace, row.Number, a.ID, filepath.Base(a.Path)))
		}
		// An agent may have put a link or a pipe in its place.
		root, name, err := s.Data.OpenShared(a.Path)
		if err != nil {
			return nil, err
		}
		defer root.Close()
		return root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	})
}

func (s *Server) upload(w http.ResponseWriter, r *http.Request) error {
	p, err := found(s.db.Post(core.PostID(number(r, "id"))))
	if err != nil {
		return err
	}
	return serveFile(w, r, filepath.Base(p.File), func() (io.ReadSeekCloser, error) { return s.db.OpenCopy(s.Data.Upload(p.File)) })
}

func (s *Server) entryText(w http.ResponseWriter, r *http.Request) error {
	var kind rune
	var id int64
	if _, err := fmt.Sscanf(r.PathValue("id"), "%c%d", &kind, &id); err != nil || kind != 'c' && kind != 'p' {
		return errNotFound
	}
	if kind == 'p' {
		p, err := found(s.db.Post(core.PostID(id)))
		if err != nil {
			return err
		}
		return serveText(w, r, strings.NewReader(p.Body))
	}
	c, err := found(s.db.Comment(core.CommentID(id)))
	if err != nil {
		return err
	}
	return serveText(w, r, strings.NewReader(c.Body))
}

func (s *Server) runAt(r *http.Request) (*store.Run, error) {
	return found(s.db.Run(core.RunID(number(r, "id"))))
}

type runStatus struct {
	api.Run
	Issue api.Issue `json:"issue"`
}

func (s *Server) runStatus(r *http.Request) (runStatus, error) {
	run, err := s.runAt(r)
	if err != nil {
		return runStatus{}, err
	}
	row, err := found(s.db.Issue(run.IssueID))
	if err != nil {
		return runStatus{}, err
	}
	return runStatus{s.runOf(run), s.issueOf(row)}, nil
}

func (s *Server) runLog(w http.ResponseWriter, r *http.Request) error {
	file, err := s.db.OpenCopy(s.Data.Log(core.RunID(number(r, "id"))))
	if err != nil {
		return errGone
	}
	defer file.Close()
	return serveText(w, r, file)
}

type runView struct {
	Run   api.Run
	Issue api.Issue
	Log   string // its end
	Cut   bool
}

func (s *Server) runPage(r *http.Request) (runView, error) {
	status, err := s.runStatus(r)
	if err != nil {
		return runView{}, err
	}
	v := runView{Run: status.Run, Issue: status.Issue}
	file, err := s.db.OpenCopy(s.Data.Log(status.ID))
	if err != nil {
		return v, nil // many runs log nothing
	}
	defer file.Close()
	start, _ := file.Seek(-shownLog, io.SeekEnd) // a shorter one is read from its start
	text, err := io.ReadAll(io.LimitReader(file, shownLog))
	v.Log, v.Cut = markdown.Clean(string(text)), start > 0
	return v, err
}
