// Package when reads the WHEN of a schedule, and says when it is next due.
// It reads a phrase whole or refuses it: no word is guessed at or passed over.
// A time of day that daylight saving skips is due once, at the end of the gap,
// and one that it repeats is due once, the first time.
package when

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Rule is a set of moments. The zero Rule is never due.
type Rule struct {
	zone    *time.Location
	pattern pattern
}

// pattern is one kind of rule.
type pattern interface {
	next(after time.Time, zone *time.Location) time.Time
	words(zone *time.Location) string
	encode() string
}

// Next returns the first moment later than after, in the rule's zone, or the zero time if there is none.
func (r Rule) Next(after time.Time) time.Time {
	if r.pattern == nil {
		return time.Time{}
	}
	next := r.pattern.next(after, r.zone)
	if next.IsZero() {
		return time.Time{}
	}
	return next.In(r.zone)
}

// String is the rule in words, without its zone: "every weekday at 09:00".
func (r Rule) String() string {
	if r.pattern == nil {
		return "never"
	}
	return r.pattern.words(r.zone)
}

// Zone is where the rule's times of day are read.
func (r Rule) Zone() *time.Location { return r.zone }

// Once reports whether the rule is a single moment.
func (r Rule) Once() bool {
	_, ok := r.pattern.(once)
	return ok
}

// Encode returns the form to store. It means the same whenever it is decoded.
func (r Rule) Encode() string {
	if r.pattern == nil {
		return ""
	}
	return r.zone.String() + " " + r.pattern.encode()
}

// Decode reads what Encode wrote.
func Decode(stored string) (Rule, error) {
	name, rest, _ := strings.Cut(stored, " ")
	zone, err := zoneNamed(name)
	var p pattern
	if err == nil {
		p, err = decodePattern(strings.Fields(rest))
	}
	if err != nil {
		return Rule{}, fmt.Errorf("the stored rule %q cannot be read (%w); give the schedule its time again", stored, err)
	}
	return Rule{zone, p}, nil
}

const wallLayout = "2006-01-02T15:04:05"

func decodePattern(f []string) (pattern, error) {
	switch {
	case len(f) == 2 && f[0] == "once":
		at, err := time.Parse(time.RFC3339Nano, f[1])
		return once{at}, err
	case len(f) == 3 && f[0] == "every":
		anchor, err := time.Parse(time.RFC3339, f[2])
		if gap, bad := time.ParseDuration(f[1]); bad == nil && gap >= time.Minute {
			return interval{anchor, gap}, err
		}
	case len(f) == 3 && f[0] == "days":
		first, err := time.Parse(wallLayout, f[2])
		if n, bad := strconv.Atoi(f[1]); bad == nil && n > 0 && n <= int(longest/day) {
			return dayStep{first, n}, err
		}
	case len(f) == 6 && f[0] == "cron":
		return parseCalendar(f[1:])
	case len(f) == 5 && f[0] == "at":
		var times []clock
		for text := range strings.SplitSeq(f[1], ",") {
			t, err := time.Parse("15:04", text)
			if err != nil {
				return nil, err
			}
			times = append(times, clock(t.Hour()*60+t.Minute()))
		}
		return calendarAt(times, f[2], f[3], f[4])
	}
	return nil, strconv.ErrSyntax
}

// once is a single moment.
type once struct{ at time.Time }

func (o once) next(after time.Time, _ *time.Location) time.Time {
	if o.at.After(after) {
		return o.at
	}
	return time.Time{}
}

func (o once) encode() string { return "once " + o.at.UTC().Format(time.RFC3339Nano) }

// interval is every gap of real time after its anchor, so lateness does not add up.
type interval struct {
	anchor time.Time
	gap    time.Duration
}

func (i interval) next(after time.Time, _ *time.Location) time.Time {
	return i.anchor.Add(max(after.Sub(i.anchor), 0) / i.gap * i.gap).Add(i.gap)
}

func (i interval) encode() string {
	return fmt.Sprintf("every %s %s", i.gap, i.anchor.UTC().Format(time.RFC3339))
}

// dayStep is the same time on the wall every few days.
type dayStep struct {
	first time.Time // a wall time
	days  int
}

func (d dayStep) next(after time.Time, zone *time.Location) time.Time {
	return nextOnWall(after, zone, true, func(from time.Time) time.Time {
		if !from.After(d.first) {
			return d.first
		}
		return interval{d.first, time.Duration(d.days) * day}.next(from.Add(-1), zone)
	})
}

func (d dayStep) encode() string {
	return fmt.Sprintf("days %d %s", d.days, d.first.Format(wallLayout))
}

// wall is what a clock in the zone shows at t, written as UTC. Such times have no gaps or repeats.
func wall(t time.Time, zone *time.Location) time.Time {
	return t.UTC().Add(offset(t, zone))
}

func offset(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// nextOnWall returns the first moment past after at which the zone's clocks
// show a due time. firstDue gives the first due wall time at or past its
// argument. With exactlyOnce, skipped times are made up for and repeated ones
// count once; without it the clock is followed as it runs.
//
// It walks the zone's stretches of one offset, because time.Date settles gaps
// and repeats differently from zone to zone.
func nextOnWall(after time.Time, zone *time.Location, exactlyOnce bool, firstDue func(time.Time) time.Time) time.Time {
	for from := after.Add(1); ; {
		start, end := from.In(zone).ZoneBounds()
		if !end.IsZero() && !end.After(from) { // Go ends a leap year a day early where it extends a zone's rules
			end = from.Add(day)
		}
		earliest := wall(from, zone)
		if exactlyOnce && !start.IsZero() {
			if reached := wall(start.Add(-1), zone).Add(1); from.Equal(start) || reached.After(earliest) {
				earliest = reached
			}
		}
		due := firstDue(earliest)
		if due.IsZero() {
			return due
		}
		at := due.Add(-offset(from, zone))
		if at.Before(from) {
			return from
		}
		if end.IsZero() || at.Before(end) {
			return at
		}
		from = end
	}
}

// moment is when the zone's clocks first reach a wall time.
func moment(w time.Time, zone *time.Location) time.Time {
	return nextOnWall(w.Add(-2*day), zone, true, func(time.Time) time.Time { return w })
}
