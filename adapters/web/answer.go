package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"baton/adapters/web/api"
	"baton/core"
	"baton/core/intake"
	"baton/core/schedule"
)

// handler answers a request, unless it returns an error.
type handler func(http.ResponseWriter, *http.Request) error

var errNotFound = api.Errorf(http.StatusNotFound, "There is nothing at this address.")

// mostJSON leaves room for a message whose every byte is escaped.
const mostJSON = 6*core.MaxMessageBytes + 4096

// answer makes a handler that answers in JSON.
func answer[T any](get func(*http.Request) (T, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if isMultipart(r) || r.URL.Query().Has("q") {
			allowSlow(w)
		}
		result, err := get(r)
		if err == nil {
			writeJSON(w, http.StatusOK, result)
		}
		return err
	}
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}

// allowSlow gives a request transferTime.
func allowSlow(w http.ResponseWriter) {
	connection, deadline := http.NewResponseController(w), time.Now().Add(transferTime)
	_ = errors.Join(connection.SetReadDeadline(deadline), connection.SetWriteDeadline(deadline)) // the usual ones stay
}

// decode reads a JSON body. An empty one is the zero value.
func decode[T any](r *http.Request) (body T, err error) {
	decoder := json.NewDecoder(transform.NewReader(http.MaxBytesReader(nil, r.Body, mostJSON), unicode.BOMOverride(transform.Nop)))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&body); err == nil && decoder.More() {
		err = errors.New("more follows the first object")
	}
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		return body, intake.ErrTooLong
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return body, api.Errorf(http.StatusBadRequest, "The body is not the JSON that this call takes: %s.", strings.TrimPrefix(err.Error(), "json: "))
	}
	return body, nil
}

// number reads a positive number from the path, or gives -1, which nothing has.
func number(r *http.Request, name string) int {
	n, err := strconv.Atoi(r.PathValue(name))
	if err != nil || n < 1 {
		return -1
	}
	return n
}

// found turns a row that is not there into errNotFound.
func found[T any](row *T, err error) (*T, error) {
	if row == nil {
		return nil, cmp.Or(err, errNotFound)
	}
	return row, err
}

func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	refusal := refusalOf(err)
	if refusal == nil {
		if r.Context().Err() != nil {
			panic(http.ErrAbortHandler) // the client has gone, or baton is stopping
		}
		s.Log.Error("a request failed", "route", r.Pattern, "error", err)
		refusal = &api.Error{Status: http.StatusInternalServerError, Text: "baton could not do that. Its log says why."}
	}
	if strings.Contains(r.Header.Get("Accept"), "text/html") {
		_ = s.render(w, refusal.Status, "error", refusal)
		return
	}
	writeJSON(w, refusal.Status, refusal)
}

// refusalOf returns nil if err is not the client's doing.
func refusalOf(err error) *api.Error {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal
	}
	if rejection, ok := errors.AsType[intake.Rejection](err); ok {
		status := map[intake.Rejection]int{intake.ErrTooLong: http.StatusRequestEntityTooLarge, intake.ErrKeyReused: http.StatusConflict}
		return &api.Error{Status: cmp.Or(status[rejection], http.StatusBadRequest), Text: string(rejection)}
	}
	if refusal, ok := errors.AsType[*schedule.Error](err); ok {
		status := map[schedule.ErrorKind]int{schedule.NotFound: http.StatusNotFound, schedule.Conflict: http.StatusConflict}
		return &api.Error{Status: cmp.Or(status[refusal.Kind], http.StatusBadRequest), Text: refusal.Text}
	}
	return nil
}
