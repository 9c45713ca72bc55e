package slack

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestOldValueStandsInUnlessItIsKnownToBeWrong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var names cache[string]
		expect := func(answer, want string) {
			t.Helper()
			got, err := names.get(t.Context(), "U1", func(context.Context) (string, error) {
				if answer == "" {
					return "", errors.New("down")
				}
				return answer, nil
			})
			if got != want || (err != nil) != (want == "") {
				t.Errorf("got %q and %v, want %q", got, err, want)
			}
		}
		expect("", "")
		expect("ines", "ines")
		expect("inês", "ines")
		time.Sleep(cacheFor)
		expect("", "ines")
		time.Sleep(staleFor)
		expect("inês", "inês")
		names.forget("U1")
		expect("", "")
	})
}
