package when

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	day     = 24 * time.Hour
	week    = 7 * day
	longest = 100 * 365 * day
)

var (
	amount = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([a-z]+),? ?(?:and )?`)
	units  = map[string]time.Duration{
		"ms": time.Millisecond,
		"s":  time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
		"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hrs": time.Hour, "hour": time.Hour, "hours": time.Hour,
		"d": day, "day": day, "days": day,
		"w": week, "wk": week, "week": week, "weeks": week,
	}
)

// ParseDuration reads a length of time such as "90s", "1h30m", "7d" or
// "2 hours 30 minutes", of at most a hundred years.
func ParseDuration(text string) (time.Duration, bool) {
	d, rest := cutDuration(strings.Join(strings.Fields(strings.ToLower(text)), " "))
	return d, rest == "" && strings.TrimSpace(text) != ""
}

// cutDuration reads as many amounts as text starts with.
func cutDuration(text string) (total time.Duration, rest string) {
	for {
		m := amount.FindStringSubmatch(text)
		if m == nil || units[m[2]] == 0 {
			return total, text
		}
		n, _ := strconv.ParseFloat(m[1], 64) // too many digits give infinity, which is too long
		part := n * float64(units[m[2]])
		if part > float64(longest-total) {
			return total, text
		}
		total += time.Duration(part).Round(time.Millisecond)
		text = text[len(m[0]):]
	}
}
