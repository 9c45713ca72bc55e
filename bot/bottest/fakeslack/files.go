package fakeslack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"baton/core"
)

func (s *Server) newFile(name string, size int) *file {
	f := &file{ID: s.newID("F"), Name: name, Title: name, Size: size}
	f.URL = s.url + "/files-pri/" + f.ID + "/" + url.PathEscape("file-"+name)
	s.files[f.ID] = f
	return f
}

func (s *Server) fileInfo(c *call) (Object, string) {
	f := s.files[c.Get("file")]
	if f == nil {
		return nil, "file_not_found"
	}
	return Object{"file": *f}, ""
}

func (s *Server) serveDownload(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	allowed := bearer(r) == BotToken && !s.trouble.revoked && s.allows("files:read")
	f := s.files[r.PathValue("file")]
	s.mu.Unlock()
	switch {
	case !allowed:
		http.Redirect(w, r, "/?redir="+url.QueryEscape(r.URL.Path), http.StatusFound)
	case f == nil:
		http.NotFound(w, r)
	default:
		_, _ = w.Write(read(s, func() []byte { return f.data }))
	}
}

func (s *Server) beginUpload(c *call) (Object, string) {
	size, _ := strconv.Atoi(c.Get("length"))
	if size < 1 || c.Get("filename") == "" {
		return nil, s.violation("invalid_arguments", "an upload named %q of %d bytes", c.Get("filename"), size)
	}
	f := s.newFile(c.Get("filename"), size)
	f.staged = true
	return Object{"upload_url": s.url + "/upload/" + f.ID, "file_id": f.ID}, ""
}

func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	var data []byte
	part, _, err := r.FormFile("file")
	if err == nil {
		defer part.Close()
		data, err = io.ReadAll(part)
	}
	defer s.change()()
	f := s.files[r.PathValue("file")]
	if err != nil || f == nil || !f.staged || len(data) != f.Size {
		http.Error(w, "bad upload", http.StatusBadRequest)
		return
	}
	f.data = data
	fmt.Fprint(w, "OK - ", len(data))
}

// completeUpload takes one file, and does not say which message it made.
func (s *Server) completeUpload(c *call) (Object, string) {
	var named []file
	if json.Unmarshal([]byte(c.Get("files")), &named) != nil || len(named) != 1 {
		return nil, s.violation("invalid_arguments", "files is %.100s", c.Get("files"))
	}
	f := s.files[named[0].ID]
	if f == nil || !f.staged || f.data == nil {
		return nil, s.violation("file_not_found", "%s was not uploaded, or is complete already", named[0].ID)
	}
	ch, code := s.writable(c.Get("channel_id"), c.Get("thread_ts"))
	switch code { // this method has its own codes
	case "":
	case "is_archived":
		return nil, "invalid_channel"
	case "restricted_action_thread_locked":
		return nil, "posting_to_channel_denied"
	default:
		return nil, code
	}
	m := &message{ThreadTS: c.Get("thread_ts"), Text: c.Get("initial_comment")}
	if m.Text == "" {
		m.Blocks = []byte(c.Get("blocks"))
	}
	v, code := s.render(m.Text, m.Blocks, true)
	if code != "" {
		return nil, code
	}
	f.staged, f.Title = false, cmp.Or(named[0].Title, f.Title)
	m.Subtype, m.Files = "file_share", []file{*f}
	s.publish(ch, m, v)
	m.shown.File = &core.File{Name: f.Name, Data: f.data}
	return Object{"files": []Object{{"id": f.ID, "title": f.Title}}}, ""
}
