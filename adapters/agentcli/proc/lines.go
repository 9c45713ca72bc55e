package proc

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"baton/core"
)

const (
	// longText is what the strings of one line may hold together: enough to see that an answer is too long.
	longText = core.MaxAnswerBytes + 64<<10
	// shortText is what each string may hold after that, so that ids and types survive.
	shortText = 1 << 10
	// longLine is where a line is given up, however it is made.
	longLine = longText + 2<<20
)

// Lines reads one JSON object a line, in bounded memory: it shortens
// overlong strings and keeps the object around them whole.
type Lines struct {
	in    *bufio.Reader
	noise io.Writer
}

// NewLines reads from r. Lines that are no JSON object go to noise.
func NewLines(r io.Reader, noise io.Writer) *Lines {
	return &Lines{bufio.NewReaderSize(r, 32<<10), noise}
}

// Next returns the next object, or false when the output has ended.
func (l *Lines) Next() ([]byte, bool) {
	for {
		var line clipper
		err := bufio.ErrBufferFull
		for errors.Is(err, bufio.ErrBufferFull) {
			var piece []byte
			piece, err = l.in.ReadSlice('\n')
			line.add(piece)
		}
		text := bytes.TrimSpace(line.kept)
		if bytes.HasPrefix(text, []byte("{")) && json.Valid(text) {
			return text, true
		}
		if len(text) > 0 {
			_, _ = l.noise.Write(append(text[:min(len(text), shortText)], '\n'))
		}
		if err != nil {
			return nil, false
		}
	}
}

// Decode fills in what it can of v. A CLI uses one name for fields of different
// types in different events, so a field that does not fit is no reason to lose the rest.
func Decode(object []byte, v any) { _ = json.Unmarshal(object, v) }

// clipper collects a line. An escape counts as one byte, the least that it stands for.
type clipper struct {
	kept     []byte
	size     int // of kept
	inString bool
	length   int  // of the present string
	escape   int  // bytes of an escape still to come; -1 just after the backslash
	skipping bool // the rest of the present string
}

func (c *clipper) add(piece []byte) {
	if need := len(c.kept) + len(piece); need > cap(c.kept) && c.size < longText {
		c.kept = append(make([]byte, 0, max(need, 2*len(c.kept))), c.kept...)
	}
	for len(piece) > 0 && c.size <= longLine {
		if plain := c.plainRun(piece); plain > 0 {
			keep := min(plain, max(longText-c.size, shortText-c.length, 0))
			c.kept = append(c.kept, piece[:keep]...)
			c.size, c.length, piece = c.size+keep, c.length+plain, piece[plain:]
			continue
		}
		b := piece[0]
		piece = piece[1:]
		weight := 1
		switch {
		case c.escape != 0:
			weight = 0
			if c.escape == -1 && b == 'u' {
				c.escape = 4
			} else {
				c.escape = max(c.escape-1, 0)
			}
		case b == '"':
			c.inString, c.length, c.skipping = !c.inString, 0, false
		case c.inString:
			c.length++
			c.skipping = c.size >= longText && c.length > shortText
			if b == '\\' {
				c.escape = -1
			}
		}
		if !c.skipping {
			c.kept = append(c.kept, b)
			c.size += weight
		}
	}
}

// plainRun returns how many bytes at the start of piece are a string's own text, with no escape.
func (c *clipper) plainRun(piece []byte) int {
	if !c.inString || c.escape != 0 {
		return 0
	}
	if end := bytes.IndexAny(piece, `"\`); end >= 0 {
		return end
	}
	return len(piece)
}
