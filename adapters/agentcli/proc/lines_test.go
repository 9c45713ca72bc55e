package proc

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
)

func TestLongLinesStayWholeAndBounded(t *testing.T) {
	t.Parallel()
	// Shifting moves the cut to each of its four characters.
	const piece = `a\"\\\u00e9`
	for shift := range 4 {
		long := strings.Repeat("x", longText-100+shift) + strings.Repeat(piece, 5000)
		lines := NewLines(strings.NewReader(`{"a":"`+long+`","b":"`+strings.Repeat(piece, 5000)+`","type":"kept"}`), io.Discard)
		line, _ := lines.Next()
		var got struct{ Type string }
		if err := json.Unmarshal(line, &got); err != nil || got.Type != "kept" || len(line) > longText+8*shortText {
			t.Errorf("shift %d: %d bytes, type %q, %v", shift, len(line), got.Type, err)
		}
	}
}

func TestOtherLinesAreNoise(t *testing.T) {
	t.Parallel()
	var noise Tail
	lines := NewLines(strings.NewReader("Welcome \"you\r\n\n{"+strings.Repeat("[", longLine+9)+"\n {\"a\":1}\r\n"), &noise)
	line, _ := lines.Next()
	if _, more := lines.Next(); string(line) != `{"a":1}` || more || !strings.HasPrefix(noise.String(), "Welcome \"you\n{[[") {
		t.Errorf("line %.20q, more %t, noise %.20q", line, more, noise.String())
	}
}
