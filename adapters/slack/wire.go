package slack

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// These types hold the little that baton reads of a message. slack-go's own
// fail on a block element that they do not know, and take a whole page with them.

type message struct {
	Subtype     string       `json:"subtype"`
	TS          stamp        `json:"ts"`
	ThreadTS    stamp        `json:"thread_ts"`
	LatestReply stamp        `json:"latest_reply"`
	User        string       `json:"user"`
	BotID       string       `json:"bot_id"`
	Username    string       `json:"username"`
	Text        string       `json:"text"`
	Blocks      []node       `json:"blocks"`
	Attachments []attachment `json:"attachments"`
	Files       []file       `json:"files"`
	Edited      struct {
		TS stamp `json:"ts"`
	} `json:"edited"`
	Metadata struct {
		Payload struct {
			Key string `json:"key"`
		} `json:"event_payload"`
	} `json:"metadata"`
}

func (m message) thread() stamp { return cmp.Or(m.ThreadTS, m.TS) }

type attachment struct {
	Author    string `json:"author_name"`
	Pretext   string `json:"pretext"`
	Title     string `json:"title"`
	TitleLink string `json:"title_link"`
	Text      string `json:"text"`
	Fallback  string `json:"fallback"`
	Blocks    []node `json:"blocks"`
	Fields    []struct {
		Title string `json:"title"`
		Value string `json:"value"`
	} `json:"fields"`
}

type file struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Title string `json:"title"`
	Size  int64  `json:"size"`
	Mode  string `json:"mode"`
	URL   string `json:"url_private"`
}

// node is a block or any part of one.
type node struct {
	Type     string          `json:"type"`
	Text     json.RawMessage `json:"text"` // a string or another node
	URL      string          `json:"url"`
	UserID   string          `json:"user_id"`
	Elements []node          `json:"elements"`
	Fields   []node          `json:"fields"`
	Rows     [][]node        `json:"rows"`
}

// unmarshal passes over fields of an unexpected type and keeps the rest.
func unmarshal[T any](data []byte, into *T) error {
	err := json.Unmarshal(data, into)
	if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil
	}
	return err
}

// stamp is a message's id and its time: seconds, a dot and six digits.
type stamp string

func stampOf(t time.Time) stamp {
	micros := max(t.UnixMicro(), 0)
	return stamp(fmt.Sprintf("%d.%06d", micros/1e6, micros%1e6))
}

func (s stamp) time() time.Time {
	whole, fraction, _ := strings.Cut(string(s), ".")
	seconds, err := strconv.ParseInt(whole, 10, 64)
	if err != nil {
		return time.Time{}
	}
	micros, _ := strconv.ParseInt(fraction, 10, 64)
	return time.Unix(seconds, micros*1e3)
}

func (s stamp) since(t time.Time) bool {
	return s != "" && !s.time().Before(t.Truncate(time.Microsecond))
}
