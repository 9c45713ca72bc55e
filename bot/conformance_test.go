package bot_test

import (
	"testing"

	"baton/bot/bottest"
	"baton/bot/bottest/chatsuite"
)

func TestChatConformance(t *testing.T) {
	t.Parallel()
	for _, platform := range bottest.Platforms {
		t.Run(string(platform), func(t *testing.T) {
			t.Parallel()
			chatsuite.Run(t, platform, chatsuite.Fake)
		})
	}
}
