package when

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // zones work on a machine that has no database of them
)

var (
	zones    sync.Map // name → *time.Location: thousands of rules share a few zones
	zoneWord = regexp.MustCompile(`[a-z]+`)
	// oddWords are the words of IANA names that are not simply capitalised.
	oddWords = map[string]string{
		"utc": "UTC", "gmt": "GMT", "us": "US", "of": "of", "es": "es", "au": "au", "mcmurdo": "McMurdo",
		"dumontdurville": "DumontDUrville", "denoronha": "DeNoronha", "easterisland": "EasterIsland",
	}
)

// LoadZone finds an IANA zone by its name in any letter case. It refuses
// abbreviations: EST, say, would not follow New York into summer time.
func LoadZone(name string) (*time.Location, error) {
	spelled := zoneWord.ReplaceAllStringFunc(strings.ToLower(name), func(word string) string {
		if odd, ok := oddWords[word]; ok {
			return odd
		}
		return strings.ToUpper(word[:1]) + word[1:]
	})
	if strings.Contains(name, "/") || spelled == "UTC" || spelled == "GMT" {
		for _, candidate := range []string{spelled, name} {
			if zone, err := zoneNamed(candidate); err == nil {
				return zone, nil
			}
		}
	}
	return nil, fmt.Errorf("%q is not a time zone's IANA name, such as Asia/Seoul or America/New_York", name)
}

func zoneNamed(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err == nil {
		zones.Store(name, zone)
	}
	return zone, err
}
